"""Polishing, growth and repair against brute force. The routines run as plain Python, on tiny tables."""

from itertools import product

import numpy as np
import pytest

from antrules.kernels.bitsets import pack, unpack
from antrules.kernels.streams import seed_stream
from antrules.search.engine.limits import NO_LIMIT
from antrules.search.engine.lists import growth
from antrules.search.engine.lists.optimiser import Optimiser
from antrules.search.engine.lists.polish import polish, set_test, update_cover
from antrules.search.engine.lists.repair import enforce_limits
from antrules.search.engine.lists.slots import BEST, head_of
from antrules.search.engine.lists.state import ColonySettings
from antrules.search.engine.table import COLUMN, MISSING_BIN, OTHER_BIN
from antrules.search.shared.crew import Crew

N_ROWS = 90
N_REAL = 70
N_BINS = 5
N_COLUMNS = 4
CATEGORY = 3
SAFE = 0
RISKY = 1

# The random stream wraps around on purpose.
pytestmark = pytest.mark.filterwarnings("ignore:overflow encountered in scalar")


def size_of(column, accepted):
    """The conditions that it takes to write a set of bins as a test, or None if no test accepts just those."""
    known = np.flatnonzero(accepted[1:]) + 1
    if accepted[MISSING_BIN] or not len(known):
        return 1 if accepted.sum() == 1 else None
    if column == CATEGORY:
        return max(1, N_BINS - 1 - len(known)) if accepted[OTHER_BIN] else len(known)
    if np.ptp(known) >= len(known):
        return None
    return max(1, int(known[0] > 1) + int(known[-1] < N_BINS - 1))


def every_test(column):
    subsets = map(np.array, product([False, True], repeat=N_BINS))
    return [accepted for accepted in subsets if size_of(column, accepted)]


TESTS = [every_test(column) for column in range(N_COLUMNS)]


def rule_size(tests):
    return sum(size_of(column, accepted) for column, accepted in tests.items())


def neighbours(tests):
    """Every rule that has one test more, one fewer or one replaced. A rule maps columns to their accepted bins."""
    for dropped in [None, *tests]:
        rest = {column: accepted for column, accepted in tests.items() if column != dropped}
        if rest:
            yield rest
        for column in set(range(N_COLUMNS)) - set(rest):
            for accepted in TESTS[column]:
                yield rest | {column: accepted}


class Workbench:
    """One ant and its list, on random rows whose risk rises with column 0. Rows pay for a right answer by weight."""

    def __init__(self, seed, is_monotone=False, **settings):
        self.chance = np.random.default_rng(seed)
        self.bins = self.chance.integers(1, N_BINS, size=(N_ROWS, N_COLUMNS)).astype(np.uint16)
        self.bins[self.chance.random(N_ROWS) < 0.15, 1] = MISSING_BIN
        score = self.bins[:, 0] + 0.5 * self.bins[:, 1] + 2 * (self.bins[:, CATEGORY] == 2)
        self.labels = (score + self.chance.normal(size=N_ROWS) > 4.5).astype(int)
        self.weights = self.chance.uniform(1, 2, N_ROWS)
        payoffs = np.eye(2)[:, self.labels] * self.weights
        columns = np.zeros(N_COLUMNS, COLUMN)
        columns["start"] = N_BINS * np.arange(N_COLUMNS)
        columns["n_bins"] = N_BINS
        columns["is_ordered"] = np.arange(N_COLUMNS) != CATEGORY
        columns["direction"][0] = is_monotone
        risk = payoffs[:, : N_REAL if is_monotone else 0].copy()
        settings = ColonySettings(8, NO_LIMIT, NO_LIMIT, 0, seed)._replace(**settings)
        with Crew() as crew:
            optimiser = Optimiser(self.bins, columns, payoffs, N_REAL, np.array([-1, 1]), risk, settings, crew)
        self.search = optimiser.search
        self.lists = optimiser.search.lists
        self.ant = optimiser.ants[0]
        self.price = int(optimiser.scale * self.chance.uniform(0.3, 1.5))
        self.ant.draft[0].price = self.price
        self.ant.paid[:] = self.search.table.payoffs[SAFE]
        seed_stream(self.ant.stream, seed, 0)
        self.reach = self.chance.random(N_ROWS) < 0.85
        self.gains = (self.search.table.payoffs[RISKY] - self.ant.paid) * self.reach.astype(np.int64)

    def random_rule(self, n_tests):
        columns = self.chance.choice(N_COLUMNS, n_tests, replace=False)
        return {int(column): self.chance.choice(TESTS[column]) for column in columns}

    def append(self, tests, answer=RISKY):
        rule = int(head_of(self.lists, BEST).n_rules)
        head_of(self.lists, BEST).n_rules += 1
        self.lists.rules[BEST, rule] = (answer, 0, 0)
        for place, (column, accepted) in enumerate(tests.items()):
            set_test(self.search, self.ant, rule, place, column, pack(accepted))
        update_cover(self.search, self.ant, rule)
        return rule

    def read(self, rule):
        n_tests = self.lists.rules[BEST, rule].n_tests
        columns = self.lists.columns[BEST, rule, :n_tests].tolist()
        assert len(set(columns)) == n_tests
        tests = {column: unpack(self.lists.masks[BEST, rule, place], N_BINS) for place, column in enumerate(columns)}
        assert self.lists.rules[BEST, rule].n_conditions == rule_size(tests)
        return tests

    def cover(self, tests):
        covered = np.ones(N_ROWS, bool)
        for column, accepted in tests.items():
            covered &= accepted[self.bins[:, column]]
        return covered

    def worth(self, tests):
        return self.gains[self.cover(tests)].sum() - self.price * rule_size(tests)

    def polish(self, tests):
        rule = self.append(tests)
        gain = polish(self.search, self.ant, rule, pack(self.reach))
        polished = self.read(rule)
        assert gain == self.gains[self.cover(polished)].sum()
        assert (unpack(self.lists.covers[BEST, rule], N_ROWS) == self.cover(polished)).all()
        return polished

    def grow(self):
        """A seed row that would gain, and the rule grown around it."""
        row = int(self.chance.choice(np.flatnonzero(self.gains > 0)))
        rule = self.append({})
        growth.grow(self.search, self.ant, rule, row, pack(self.reach))
        return row, self.read(rule)

    def repair(self):
        enforce_limits(self.search, self.ant)
        return self.lists.order[BEST, : head_of(self.lists, BEST).n_rules].tolist()

    def decided(self, rules):
        """The real rows of each rule in turn, and last those of the default."""
        left = np.arange(N_ROWS) < N_REAL
        for rule in rules:
            covered = self.cover(self.read(rule))
            yield left & covered
            left = left & ~covered
        yield left


def obeys(tests, settings):
    """Whether a risky rule keeps to the limits, where column 0 may only raise the risk."""
    bounds_above = 0 in tests and not tests[0][MISSING_BIN] and not tests[0][-1]
    negates = CATEGORY in tests and tests[CATEGORY][OTHER_BIN] and not tests[CATEGORY][1:].all()
    brackets = any(size_of(column, accepted) > 1 for column, accepted in tests.items() if column != CATEGORY)
    return not (
        rule_size(tests) > min(settings.get("max_conditions", NO_LIMIT), settings.get("max_size", NO_LIMIT))
        or (bounds_above and settings.get("is_monotone", False))
        or (negates and not settings.get("negates", True))
        or (brackets and not settings.get("brackets", True))
    )


every_limit = pytest.mark.parametrize(
    "settings",
    [{}, {"max_conditions": 2}, {"max_size": 1}, {"is_monotone": True}, {"negates": False}, {"brackets": False}],
    ids=str,
)


@every_limit
def test_no_single_change_improves_a_polished_rule(settings):
    n_improved = 0
    for seed in range(12):
        bench = Workbench(seed, **settings)
        start = bench.random_rule(1 + seed % 3)
        while not obeys(start, settings):
            start = bench.random_rule(1)
        polished = bench.polish(start)
        assert obeys(polished, settings)
        best = max(bench.worth(other) for other in neighbours(polished) if obeys(other, settings))
        assert bench.worth(polished) == best >= bench.worth(start), seed
        n_improved += best > bench.worth(start)
    assert n_improved > 6


def test_polishing_leaves_room_for_the_other_rules_and_enough_real_rows():
    for seed in range(12):
        bench = Workbench(seed, max_size=5, min_cases=30)
        other = bench.random_rule(2)
        bench.append(other)
        polished = bench.polish({2: np.arange(N_BINS) != MISSING_BIN})
        assert rule_size(polished) <= max(1, 5 - rule_size(other))
        assert (bench.cover(polished) & bench.reach)[:N_REAL].sum() >= 30


@every_limit
def test_a_grown_rule_holds_for_its_seed_row_and_keeps_to_the_limits(settings):
    n_grown = 0
    for seed in range(20):
        bench = Workbench(seed, min_cases=4, **settings)
        row, grown = bench.grow()
        covered = bench.cover(grown) & bench.reach
        assert covered[row] and covered[:N_REAL].sum() >= 4 and obeys(grown, settings), seed
        n_grown += bool(grown)
    assert n_grown > 15


@pytest.mark.parametrize("seed", range(20))
def test_without_chance_growth_starts_with_the_test_of_highest_foil_gain(seed, monkeypatch):
    monkeypatch.setattr(growth, "_CHANCE", 0.0)
    monkeypatch.setattr(growth, "_MAX_STEPS", 1)
    bench = Workbench(seed)
    won = np.maximum(bench.gains, 0)
    at_stake = np.abs(bench.gains)

    def foil_gain(tests):
        covered = bench.cover(tests)
        gained = float(won[covered].sum())
        expected = at_stake[covered].sum() * won.sum() / at_stake.sum()
        return gained * (gained - expected) / (gained + expected)

    row, grown = bench.grow()
    singles = [rule for rule in neighbours({}) if rule_size(rule) == 1 and bench.cover(rule)[row]]
    assert foil_gain(grown) == pytest.approx(max(map(foil_gain, singles)))


@pytest.mark.parametrize("seed", range(10))
def test_growth_shuts_out_every_losing_row_that_it_can(seed):
    bench = Workbench(seed)
    is_risky = (bench.bins[:, 0] > 2) & (bench.bins[:, CATEGORY] != 2)
    bench.search.table.payoffs[:] = 1000 * np.eye(2, dtype=int)[:, is_risky.astype(int)]
    bench.ant.paid[:] = bench.search.table.payoffs[SAFE]
    bench.gains = np.where(is_risky, 1000, -1000) * bench.reach
    _, grown = bench.grow()
    assert is_risky[bench.cover(grown) & bench.reach].all()


@pytest.mark.parametrize("seed", range(15))
def test_repair_drops_just_the_rules_that_decide_too_few_real_rows(seed):
    bench = Workbench(seed, min_cases=6)
    rules = [bench.append(bench.random_rule(2)) for _ in range(8)]
    kept = []
    for rule in rules:
        *_, own_rows, _ = bench.decided([*kept, rule])
        if own_rows.sum() >= 6:
            kept.append(rule)
    assert bench.repair() == kept != rules


def test_after_repair_a_higher_value_of_a_monotone_column_never_lowers_the_risk():
    grid = np.array(list(product(range(1, N_BINS), *[range(N_BINS)] * (N_COLUMNS - 1))))

    def is_monotone(bench, rules):
        risks = []
        for rows in bench.decided(rules):
            risks.append((1 + bench.weights[rows & (bench.labels == RISKY)].sum()) / (2 + bench.weights[rows].sum()))
        answers = np.full(len(grid), risks[-1])
        for rule, risk in reversed(list(zip(rules, risks, strict=False))):
            holds = [accepted[grid[:, column]] for column, accepted in bench.read(rule).items()]
            answers[np.all(holds, axis=0)] = risk
        return (np.diff(answers.reshape(N_BINS - 1, -1), axis=0) >= -1e-12).all()

    n_mended = 0
    n_reordered = 0
    n_bounding = 0
    for seed in range(40):
        bench = Workbench(seed, is_monotone=True, min_cases=1)
        rules = []
        for answer in bench.chance.integers(2, size=5):
            is_above = np.arange(1, N_BINS) > bench.chance.integers(1, N_BINS - 1)
            bound = np.append(False, is_above == (answer == RISKY))
            rules.append(bench.append(bench.random_rule(1) | {0: bound}, answer))
        n_mended += not is_monotone(bench, rules)
        kept = bench.repair()
        assert is_monotone(bench, kept), seed
        n_reordered += kept != sorted(kept)
        n_bounding += len(kept) > 1
    assert n_mended > 10 and n_reordered > 0 and n_bounding > 20
