"""The search's routines against brute force."""

from itertools import product

import numpy as np
import pytest
from mixed_tables import mixed_table

from antrules.data.dataset import make_dataset
from antrules.kernels.bitsets import pack, unpack
from antrules.model.matching import Matcher
from antrules.search.engine.limits import Limits
from antrules.search.engine.lists.best_test import best_gain, best_test
from antrules.search.engine.lists.decoding import best_rules
from antrules.search.engine.lists.search import ListSearch, Method
from antrules.search.engine.lists.state import ColonySettings
from antrules.search.engine.objectives.accuracy import Accuracy
from antrules.search.engine.sample import Sample
from antrules.search.engine.table import COLUMN, rows_of_test, size_of_test
from antrules.search.engine.teacher.forest import forest_votes
from antrules.search.shared.crew import Crew


def is_test(accepted, is_ordered):
    known = np.flatnonzero(accepted[1:])
    if accepted[0] or not len(known):
        return accepted[0] and not len(known)
    return not is_ordered or np.ptp(known) == len(known) - 1


@pytest.mark.parametrize("is_ordered", [True, False])
@pytest.mark.parametrize("seed", range(15))
def test_the_best_test_of_a_column(is_ordered, seed):
    chance, column = np.random.default_rng(seed), np.array([(0, 7, is_ordered, 0)], COLUMN)[0]
    gains, price, room = (
        chance.integers(-30, 30, size=7) * (chance.random(7) < 0.8),
        int(chance.integers(1, 8)),
        int(chance.choice([1, 2, 9])),
    )

    def worth(accepted):
        return gains[accepted].sum() - price * size_of_test(column, pack(accepted))

    tests = [accepted for accepted in map(np.array, product([False, True], repeat=7)) if is_test(accepted, is_ordered)]
    best, mask = max(worth(test) for test in tests if size_of_test(column, pack(test)) <= room), np.zeros(1, np.uint64)
    found = best_test(column, gains, price, room, 0, ColonySettings(1, 1, 1, 1, 0), mask)
    assert found == worth(unpack(mask, 7))
    if best > max(0, gains[1:].sum()):  # a test that gains less than no test at all is never used
        assert found == best <= best_gain(column, gains, price)


@pytest.fixture(params=[150, 3500])
def search(request):
    with Crew() as crew:
        dataset = make_dataset(*mixed_table(0, request.param))
        yield ListSearch(Accuracy(dataset), Limits(50, 9, 1), Method(effort=0.2, teacher=False), 0, crew)


def test_the_rows_of_any_set_of_bins(search):
    table, chance = search.plan(1.0).optimiser.search.table, np.random.default_rng(0)
    out = np.empty_like(table.all_rows)
    for position, column in enumerate(table.columns):
        accepted = chance.random(column.n_bins) < 0.5
        rows_of_test(table, position, pack(accepted), out)
        assert (unpack(out, len(table.bins)) == accepted[table.bins[:, position]]).all()


def test_the_decoded_list_pays_what_the_search_counted(search):
    optimiser, dataset = search.plan(1.0).start, search.objective.dataset
    rules = best_rules(optimiser.search.lists, search.binned)
    deciding = Matcher(dataset.schema, dataset.values, dataset.n_rows).first_match([rule.conditions for rule in rules])
    correct = np.array([rule.prediction for rule in rules])[deciding] == dataset.labels
    assert optimiser.payoff == pytest.approx(correct.sum(), rel=1e-4)
    assert optimiser.size == sum(rule.size for rule in rules) > 0


def test_the_forest_judges_a_row_only_with_trees_that_lack_its_group():
    chance = np.random.default_rng(1)
    bins = np.repeat(chance.integers(1, 30, size=(150, 5)), 2, axis=0).astype(np.uint16)

    def accuracy(labels, groups):
        sample = Sample(np.arange(300), labels, np.ones(300), groups, 1.0, 300)
        return (forest_votes(bins, np.ones(5, bool), sample, 2, 0.0, 60, 0).argmax(axis=1) == labels).mean()

    random_labels, pairs = np.repeat(chance.integers(2, size=150), 2), np.arange(300) // 2
    assert accuracy(random_labels, np.arange(300)) > 0.9
    assert accuracy(random_labels, pairs) < 0.62
    assert accuracy((bins[:, 2] > 12).astype(np.int64), pairs) > 0.9
