"""Squared error: the answers are levels of the target, and a row pays less the further it is from each."""

from collections.abc import Sequence

import numpy as np

from antrules.data.dataset import Dataset
from antrules.data.weights import rows_behind
from antrules.kernels.arrays import Floats
from antrules.model.building import regression_list
from antrules.model.conditions import Conjunction
from antrules.model.matching import Matcher
from antrules.model.rule_model import RuleModel
from antrules.model.rules import Rule
from antrules.search.engine.lists.decoding import load_rules
from antrules.search.engine.lists.optimiser import Optimiser
from antrules.search.engine.lists.search import ListSearch, Payoffs, Plan
from antrules.search.engine.objectives.base import Objective
from antrules.search.engine.objectives.prices import Prices, term_nats
from antrules.search.engine.sample import Sample, draw_sample, stratified
from antrules.search.engine.teacher.forest import forest_estimates

# The numbers here were chosen on the six regression tables.
_N_LEVELS = 24
_SAMPLE_ROWS = 20_000
_PILOT_ROUNDS = 4
_ROUNDS = 120
_STRICT_ROUNDS = 30
# A condition must remove this many times ln(terms) times the noise variance, and this share of all the variance.
_LENIENT = 1.0
_STRICT = 3.0
_VISIBLE_SHARE = 0.001
# The share by which each answer moves towards the forest's estimate, so that no rule chases a lucky row.
_SMOOTHING = 0.4
# A list whose squared error is within this factor of the forest's counts as its equal.
_SLACK = 1.1


class SquaredError(Objective):
    """Improves the list `start`, which ends with its default."""

    score = "r2"

    def __init__(self, inputs: Dataset, answers: Floats, start: Sequence[Conjunction]) -> None:
        self.dataset = stratified(inputs, answers)
        self._inputs = inputs
        self._answers = answers
        self._scaled = unit_range(answers)
        self._start = start

    def sample(self) -> Sample:
        return draw_sample(self.dataset, np.ones(self.dataset.n_classes), _SAMPLE_ROWS, answers=self._scaled)

    def plan(self, search: ListSearch, teacher_size: int) -> Plan | None:
        values = self._scaled[search.sample.rows]
        weights = search.sample.weights
        self._total = float(weights @ (values - np.average(values, weights=weights)) ** 2)
        if self._total == 0:
            return None
        expected = forest_estimates(values, search.bins, search.columns, search.sample, search.seed)
        values = values + _SMOOTHING * (expected - values)
        self._forest_noise = np.average((values - expected) ** 2, weights=weights)
        shares = np.linspace(0, 1, _N_LEVELS)
        levels = np.unique([np.quantile(values, shares), values.min() + shares * np.ptp(values)])
        errors = weights * (values - levels[:, None]) ** 2
        worst = errors.max(axis=0)
        self._worst_total = worst.sum()
        optimiser = search.optimiser(search.bins, Payoffs(worst - errors, np.ones(len(levels), np.int64), True))
        load_rules(optimiser.search.lists, search.searched_columns, self._start_at(levels))
        first_guess = self._total / weights.sum() / 4
        optimiser.run(self._price(search, _LENIENT, first_guess), 0.0, _PILOT_ROUNDS)
        return Plan(optimiser, None, Prices(self._price(search, _LENIENT, self._noise(search, optimiser))), _ROUNDS)

    def settled(self, search: ListSearch, plan: Plan, optimiser: Optimiser) -> list[Rule]:
        """A shorter list that does as well as the forest has nothing left to find, and further rules would be luck."""
        lenient = search.rules(optimiser)
        optimiser.run(self._price(search, _STRICT, self._noise(search, optimiser)), 0.0, _STRICT_ROUNDS)
        return search.rules(optimiser) if self._noise(search, optimiser) <= _SLACK * self._forest_noise else lenient

    def model(self, search: ListSearch, rules: list[Rule] | None) -> RuleModel:
        min_cases = search.limits.min_cases
        conjunctions = list(self._start) if rules is None else with_full_default(self.dataset, rules, min_cases)
        return regression_list(self._inputs, self._answers, conjunctions)

    def _price(self, search: ListSearch, strictness: float, noise: float) -> float:
        return max(strictness * term_nats(search.columns) * noise, _VISIBLE_SHARE * self._total)

    def _noise(self, search: ListSearch, optimiser: Optimiser) -> float:
        """The variance that the best list leaves."""
        freedom = max(search.sample.weights.sum() - 2 * optimiser.size, 1.0)
        return max(0.0, self._worst_total - optimiser.payoff) / freedom

    def _start_at(self, levels: Floats) -> list[Rule]:
        """The starting list, each rule with the level nearest to its mean."""
        deciding = Matcher.for_dataset(self.dataset).first_match(self._start)
        weights = self.dataset.all_weights
        sums = np.bincount(deciding, weights * self._scaled, len(self._start))
        sizes = np.bincount(deciding, weights, len(self._start))
        nearest = np.abs(sums / np.where(sizes > 0, sizes, 1) - levels[:, None]).argmin(axis=0)
        return [Rule(conditions, level) for conditions, level in zip(self._start, nearest.tolist(), strict=True)]


def with_full_default(dataset: Dataset, rules: list[Rule], min_cases: int) -> list[Conjunction]:
    """The search may leave the default a few outliers. It takes over the last rules until it has enough rows."""
    conjunctions = [rule.conditions for rule in rules]
    deciding = Matcher.for_dataset(dataset).first_match(conjunctions)
    reaching = np.bincount(deciding, rows_behind(dataset), len(conjunctions))[::-1].cumsum()[::-1]
    return [*conjunctions[: max(0, int((reaching >= min_cases).sum()) - 1)], ()]


def unit_range(answers: Floats) -> Floats:
    """The answers from 0 to 1. Halving first keeps the widest range finite."""
    span = answers.max() / 2 - answers.min() / 2
    return (answers / 2 - answers.min() / 2) / (span or 1.0)
