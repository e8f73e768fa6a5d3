"""Every classifier that takes weights follows the one policy for weights and repeated rows."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_classifier
from sklearn.utils.validation import has_fit_parameter

from antrules import make_learner
from antrules.learners.registry import LEARNERS

CLASSIFIERS = [
    name
    for name in LEARNERS
    if is_classifier(learner := make_learner(name)) and has_fit_parameter(learner, "sample_weight")
]
BRIEF = {"iterations": 10, "generations": 10, "n_trees": 4, "n_fuzzy": 1}

pytestmark = pytest.mark.parametrize("name", CLASSIFIERS)


def fitted(name, table, labels, weights=None):
    learner = make_learner(name, random_state=0)
    learner.set_params(**{setting: value for setting, value in BRIEF.items() if setting in learner.get_params()})
    return learner.fit(table, labels, sample_weight=weights)


def rules(learner):
    frame = learner.model_.to_frame()
    return frame[["conditions", "points" if "points" in frame else "prediction"]].to_numpy().tolist()


def by_sign(n_rows, seed=0):
    """Three numbers, of which the first decides the class."""
    table = pd.DataFrame(np.random.default_rng(seed).normal(size=(n_rows, 3)).round(3), columns=list("abc"))
    return table, np.where(table["a"] > 0, "up", "down")


def test_a_table_of_counts_is_worth_the_table_that_it_sums_up(name):
    counted = pd.DataFrame(product(["basic", "gold"], ["north", "south"], ["churn", "stay"]), columns=list("ary"))
    counts = np.where((counted["a"] == "basic") == (counted["y"] == "churn"), 900, 100)
    expanded = counted.loc[counted.index.repeat(counts)].sample(frac=1, random_state=0)
    short = fitted(name, counted[["a", "r"]], counted["y"], counts)
    long = fitted(name, expanded[["a", "r"]], expanded["y"])
    assert short.score(expanded[["a", "r"]], expanded["y"]) == 0.9
    assert long.score(expanded[["a", "r"]], expanded["y"]) == 0.9
    if name != "ant-miner-mbc":  # its voters draw their samples row by row
        assert rules(short) == rules(long)


def test_the_scale_of_equal_weights_changes_no_rule(name):
    table, labels = by_sign(150)
    labels[::6] = "up"
    plain, *scaled = (fitted(name, table, labels, np.full(150, weight)) for weight in (1, 10, 10.5, 0.001))
    for learner in scaled:
        assert rules(learner) == rules(plain)
        assert learner.predict(table).tolist() == plain.predict(table).tolist()


@pytest.mark.parametrize("spread", ["one heavy row", "log-normal"])
def test_no_weight_erases_a_signal(name, spread):
    weights = np.append(10_000, np.ones(1999))
    if spread == "log-normal":
        weights = np.random.default_rng(1).lognormal(sigma=3, size=2000)
    assert fitted(name, *by_sign(2000), weights).score(*by_sign(1000, seed=2)) > 0.95
