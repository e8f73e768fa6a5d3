"""The fast routines against slow, obvious versions, on generated rows."""

import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from mixed_tables import mixed_table
from scipy.stats import chi2_contingency, entropy

from antrules import AntMinerClassifier
from antrules.data.dataset import make_dataset
from antrules.kernels.bitsets import unpack
from antrules.kernels.streams import seed_stream
from antrules.search.ant_miner import miner, schemes
from antrules.search.ant_miner.recipes.modules import Pruner
from antrules.search.ant_miner.recipes.variants import VARIANTS
from antrules.search.ant_miner.rules.drafting import draft_rule
from antrules.search.ant_miner.rules.pruning import prune
from antrules.search.ant_miner.table.ranks import rows_between
from antrules.search.ant_miner.tasks.classes import classes_task
from antrules.search.ant_miner.tasks.outputs import outputs_task
from antrules.search.shared.crew import Crew


def bits_of(labels):
    return entropy(list(Counter(labels).values()), base=2)


def naive_intervals(values, labels, least, is_first, recurses):
    """The final intervals of Fayyad and Irani's method, as (entropy, -size, lowest value, highest value)."""
    distinct, size, best = np.unique(values), len(values), None
    for low, high in pairwise(distinct):
        left, right = labels[values <= low], labels[values > low]
        is_boundary = len(set(labels[(values == low) | (values == high)])) > 1
        gain = bits_of(labels) - (len(left) * bits_of(left) + len(right) * bits_of(right)) / size
        if is_boundary and min(len(left), len(right)) >= least and gain > (best[0] if best else 0) + 1e-12:
            best = gain, low, left, right
    if best and (is_first or recurses):
        gain, low, left, right = best
        whole, *sides = (len(set(part)) * bits_of(part) for part in (labels, left, right))
        if is_first or gain * size > math.log2(size - 1) + math.log2(3 ** len(set(labels)) - 2) - whole + sum(sides):
            halves = (values <= low, values > low)
            return [
                each for half in halves for each in naive_intervals(values[half], labels[half], least, False, recurses)
            ]
    return [(round(bits_of(labels), 11), -size, distinct[0], distinct[-1])]


@pytest.mark.parametrize("seed", range(24))
def test_intervals(bench, seed):
    chance = np.random.default_rng(seed)
    values = chance.integers([6, 40, 500][seed % 3], size=120).astype(float)
    labels = np.where(
        chance.random(120) < 0.15, chance.integers(3, size=120), (5 * values / values.max()).astype(int) % 3
    )
    values[chance.random(120) < 0.1] = np.nan
    covered, repeats = chance.random(120) < chance.uniform(0.3, 1), chance.integers(1, 1 + [1, 3][seed % 2], size=120)
    method = "entropy" if seed % 4 == 3 else "mdl"
    at = bench(pd.DataFrame({"x": values}), labels, weights=repeats, continuous=method, min_cases=3)
    at.restrict(covered)
    rows = np.repeat(np.arange(120), repeats * (covered & ~np.isnan(values)))
    expected = naive_intervals(values[rows], labels[rows], max(3, 0.1 * len(rows) / 3), True, method == "mdl")
    low, high = at.interval() or (-np.inf, np.inf)
    inside = values[rows][(low < values[rows]) & (values[rows] <= high)]
    assert (inside.min(), inside.max()) == min(expected)[2:]


@pytest.mark.parametrize("is_regression", [True, False])
@pytest.mark.parametrize("seed", range(5))
def test_cuts_for_numbers(bench, seed, is_regression):
    chance = np.random.default_rng(seed)
    values = chance.integers(25, size=60).astype(float)
    answers = chance.normal(size=(60, 1 if is_regression else 4)) * (values[:, None] > 9) + chance.normal(size=(60, 1))
    at = bench(
        pd.DataFrame({"x": values}),
        [0] * 59 + [1],
        task=outputs_task(answers, is_regression),
        continuous="entropy",
        min_cases=5,
    )

    def spread(rows):
        return answers[rows].var(axis=0).sum() ** (0.5 if is_regression else 1)

    splits = [values <= cut for cut in np.unique(values) if 6 <= (values <= cut).sum() <= 54]
    lower = min(splits, key=lambda rows: rows.sum() * spread(rows) + (~rows).sum() * spread(~rows))
    low, high = at.interval()
    assert (((low < values) & (values <= high)) == min(lower, ~lower, key=spread)).all()


@pytest.mark.parametrize("n_rows", [5, 64, 2000])
def test_rows_between_ranks(bench, n_rows):
    chance = np.random.default_rng(n_rows)
    values = np.where(chance.random(n_rows) < 0.1, np.nan, chance.integers(n_rows, size=n_rows))
    at = bench(pd.DataFrame({"x": values}), np.arange(n_rows) % 2, continuous="mdl")
    distinct, out = np.unique(values[~np.isnan(values)]), at.ant.spare[0]
    for low, high in np.sort(chance.integers(len(distinct) + 1, size=(30, 2))):
        rows_between(at.search.ranks, 0, low, high, out)
        assert (unpack(out, n_rows) == np.isin(values, distinct[low:high])[at.order]).all()


@pytest.mark.parametrize("seed", range(12))
def test_heuristic_and_greedy_pruning(bench, seed):
    chance = np.random.default_rng(seed)
    flags, labels, weights = (
        chance.random((150, 5)) < 0.7,
        chance.integers(3, size=150),
        chance.integers(1, 1 + [1, 9][seed % 2], size=150),
    )
    labels[flags[:, 1] & flags[:, 3] & (chance.random(150) < 0.6)] = 0
    remaining = chance.random(150) < 0.8
    at = bench(flags, labels, weights=weights)
    at.restrict(remaining)

    def totals(columns):
        return np.bincount(labels, weights * remaining * flags[:, columns].all(axis=1), 3)

    def quality(columns):
        covered, whole = totals(columns), totals([])
        label = covered.argmax()
        return covered[label] / whole[label] * (1 - (covered.sum() - covered[label]) / (whole.sum() - whole[label]))

    assert at.heuristic()[1::2] == pytest.approx(
        [math.log2(3) - entropy(totals([column]), base=2) for column in range(5)]
    )
    kept = list(range(5))
    while len(kept) > 1:
        shorter = max(([column for column in kept if column != gone] for gone in reversed(kept)), key=quality)
        if quality(shorter) < quality(kept):
            break
        kept = shorter
    at.load([2 * column + 1 for column in range(5)])
    prune(at.search, at.ant, Pruner.GREEDY)
    assert (list(at.ant.terms["column"][: at.draft.n_terms]), at.draft.quality) == (kept, pytest.approx(quality(kept)))


def test_deferring_the_heuristic_keeps_the_odds(bench):
    table, labels = mixed_table(0, 120, 6)

    def first_terms(is_deferred):
        at = bench(table, labels, covering="pittsburgh", continuous="mdl", min_cases=28, pruner="none")
        at.search.deferred[:] = is_deferred
        for ticket in range(500):
            seed_stream(at.ant.stream, int(is_deferred), ticket)
            draft_rule(at.search, at.ant, 0, -1)
            yield at.ant.terms[0].vertex

    counts = pd.DataFrame([Counter(first_terms(False)), Counter(first_terms(True))]).fillna(0)
    assert counts.shape[1] > 4
    assert chi2_contingency(counts).pvalue > 0.01


@pytest.mark.parametrize(
    "variant", ["cant-miner-pb", "cant-miner-pb-unordered", "mu-ant-miner", "ant-miner-plus", "ant-miner-pb-ma"]
)
def test_compiled_code_does_what_its_python_does(variant, monkeypatch):
    table, labels = mixed_table(1, 70)
    learner = AntMinerClassifier(variant, n_ants=3, iterations=3, min_cases=8, random_state=5)
    compiled = learner.fit(table, labels).model_
    monkeypatch.setattr(miner, "run_colony", np.errstate(over="ignore")(schemes.run_colony.py_func))
    assert learner.fit(table, labels).model_ == compiled


def test_the_memos_do_not_change_the_result():
    dataset, recipe = make_dataset(*mixed_table(2, 300)), VARIANTS["cant-miner-pb"].recipe.changed({"iterations": 40})

    def rules(forgetful):
        with Crew() as crew:
            found = miner.Miner(dataset, recipe, classes_task(3), 0, crew)
            if forgetful:
                found.search = found.search._replace(memo=np.zeros((1, 3), np.uint64))
                found.ants[0] = found.ants[0]._replace(vectors=miner.new_vector_memo(len(found.search.deferred), 1))
            return [rule.conditions for rule in found.run()], found.histories[0].tolist()

    assert rules(True) == rules(False)
