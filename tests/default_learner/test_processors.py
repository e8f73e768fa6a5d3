"""How NumPy's sorting settles ties depends on the processor. The model must not."""

import os
import subprocess
import sys

import numpy as np

FIT = """
import numpy as np
from antrules import AntRulesClassifier

for seed in range(6):
    chance = np.random.default_rng(seed)
    table = chance.integers(3, size=(300, 7))
    labels = table[:, :4].sum(axis=1) + chance.integers(3, size=300) > 5
    print(AntRulesClassifier(random_state=0).fit(table, labels).model_)
"""


def test_a_table_full_of_ties_gives_the_same_rules_without_vector_instructions(capsys):
    extensions = " ".join(np.show_config("dicts")["SIMD Extensions"].get("found", ()))
    exec(FIT, {})
    usual = capsys.readouterr().out
    assert "IF" in usual
    switched = os.environ | {"NPY_DISABLE_CPU_FEATURES": extensions}
    assert subprocess.check_output([sys.executable, "-c", FIT], env=switched, text=True) == usual
