"""The same rules come out when Numba is switched off, and when it is a release that was never tested."""

import os
import subprocess
import sys

import pytest

FIT = """
import numpy as np
from antrules import make_learner

table = np.random.default_rng(0).integers(4, size=(40, 2))
labels = (table[:, 0] > 1) & (table[:, 1] > 0)
for name, settings in {learners!r}.items():
    print(make_learner(name, **settings).fit(table, labels).model_)
"""
UNTESTED_NUMBA = """
import sys, numba
numba.version_info = numba.version_info._replace(short=(9, 9))
sys.modules["antrules.kernels.pipeline"] = None  # importing it would fail
"""


def printed(script, **switches):
    done = subprocess.run([sys.executable, "-W", "error", "-c", script], env=os.environ | switches, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("learners", "preamble", "switches"),
    [
        ({"antrules": {"effort": 0.01, "random_state": 0}, "c45": {}}, "", {"NUMBA_DISABLE_JIT": "1"}),
        ({"prism": {}}, UNTESTED_NUMBA, {}),
    ],
    ids=["as plain Python", "with an untested Numba"],
)
def test_the_rules_are_the_same(learners, preamble, switches, capsys):
    script = FIT.format(learners=learners)
    exec(script, {})
    usual = capsys.readouterr().out
    assert "IF" in usual
    assert printed(preamble + script, **switches) == usual
