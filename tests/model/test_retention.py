"""A saved model names nobody: it holds no value of an unused column, and no rare value that its rules do not name."""

import numpy as np
import pandas as pd
import pytest

from antrules import load, make_learner
from antrules.learners.registry import LEARNERS

pytestmark = pytest.mark.filterwarnings("ignore")

N_ROWS = 120
RARE = [f"rare{number}@example.org" for number in range(3)]
QUICK = {"iterations": 2, "generations": 2, "n_ants": 3}


def table_and_answers(task):
    """The owner decides the answer. Each row has its own contact, and three owners have a row each."""
    is_high = np.arange(N_ROWS) % 5 < 2
    owners = np.where(is_high, "north@example.org", "south@example.org").astype(object)
    owners[[2, 3, 4]] = RARE
    table = pd.DataFrame({"owner": owners, "contact": [f"person{row}@example.org" for row in range(N_ROWS)]})
    table["clerk"] = "person@example.org"  # common, and not an identifier, but of no use to a rule
    answers = {
        "amount": is_high * 10.0,
        "survival": pd.DataFrame({"time": np.where(is_high, 1.0, 9.0) + np.arange(N_ROWS) % 3, "event": True}),
        "labels": pd.DataFrame({"high": is_high * 1, "low": ~is_high * 1}),
        "hierarchy": np.where(is_high, "a/b", "c"),
    }
    return table, answers.get(task, np.where(is_high, "high", "low"))


def assert_names_nobody(model, folder):
    rules = " ".join(entry.text for entry in model.listing.entries)
    assert set(model.used_columns) <= {"owner"}
    for name in ("m.json", "m.txt"):
        model.save(folder / name)
        saved = (folder / name).read_text(encoding="utf-8")
        assert "person" not in saved
        assert [value for value in RARE if value in saved and value not in rules] == []
        assert load(folder / name) == model


@pytest.mark.parametrize("name", LEARNERS)
def test_a_saved_model_names_nobody(name, tmp_path):
    learner = make_learner(name, random_state=0)
    learner.set_params(**{setting: QUICK[setting] for setting in QUICK.keys() & learner.get_params().keys()})
    assert_names_nobody(learner.fit(*table_and_answers(learner.task)).model_, tmp_path)


def test_nor_does_another_strategy_of_evolved_rules(tmp_path):
    learner = make_learner("genetic", generations=2, random_state=0).fit(*table_and_answers("classes"))
    assert_names_nobody(learner.use_strategy("vote").model_, tmp_path)
