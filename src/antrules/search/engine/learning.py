"""One fit of the default learner: bin, run a pilot, consult the teacher, search, and finish on all the rows."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from antrules.data.dataset import Dataset
from antrules.kernels.arrays import Floats, Ints
from antrules.model.rule_model import RuleClassifier
from antrules.model.rules import Rule
from antrules.search.engine import prices
from antrules.search.engine.binning import bin_columns, describe
from antrules.search.engine.decoding import best_rules
from antrules.search.engine.limits import Limits, finished_list
from antrules.search.engine.optimiser import Optimiser
from antrules.search.engine.prices import Prices
from antrules.search.engine.risk_levels import LEVEL_DIRECTIONS, level_payoffs
from antrules.search.engine.sample import draw_sample
from antrules.search.engine.screening import promising_columns
from antrules.search.engine.state import Settings
from antrules.search.engine.table import Bins
from antrules.search.engine.teacher import N_INVENTED, Lesson, teach
from antrules.search.shared.class_weights import class_weighted
from antrules.search.shared.crew import Crew
from antrules.search.shared.refining import drop_idle, refine_cuts

_SAMPLE_ROWS, _SAMPLE_CELLS, _FEWEST_SAMPLE_ROWS = 50_000, 10_000_000, 4_000
_ROUNDS, _FEWEST_ROUNDS, _PILOT_ROUNDS = 40, 4, 8
_PILOT_PRICE = 1.5
_LARGE_TEACHER = 3
# By how many standard errors the teacher must beat chance.
_LEAST_SKILL, _LEAST_RANKING_SKILL = 2.5, 1.0
# Each rule's probabilities are smoothed towards the base rates by this many rows.
_PRIOR_ROWS = 2.0


@dataclass(frozen=True)
class Method:
    """How hard to search, and with which parts. The parts can be switched off to measure what each is worth."""

    effort: float = 1.0
    pheromone: float = 1.0
    polishing: bool = True
    entropy_cuts: bool = True
    refining: bool = True
    teacher: bool = True
    linear_teacher: bool = True
    n_ants: int = 2


class _Plan(NamedTuple):
    optimiser: Optimiser
    start: Optimiser  # holds the list to start from
    prices: Prices
    is_taught: bool = False


@dataclass
class ListSearch:
    """What does not depend on the complexity is prepared once, so that `run` can be called for several."""

    dataset: Dataset
    class_weights: tuple[float, ...] | None
    groups: Ints | None
    limits: Limits
    ranks: bool
    method: Method
    seed: int
    crew: Crew

    def __post_init__(self) -> None:
        dataset = self.dataset
        self.histories: list[Floats] = []
        n_rows = max(_FEWEST_SAMPLE_ROWS, min(_SAMPLE_ROWS, _SAMPLE_CELLS // max(1, len(dataset.schema.columns))))
        class_weights = np.array(self.class_weights or [1.0] * dataset.n_classes)
        self.sample = draw_sample(dataset, class_weights, self.groups, n_rows, N_INVENTED)
        self.binned, self.bins = bin_columns(dataset, self.sample, self.method.entropy_cuts)
        self.columns = describe(self.binned, self.limits.directions)
        self.memberships = self.sample.memberships(dataset.n_classes)
        totals, nats = self.memberships.sum(axis=1), prices.term_nats(self.columns)
        self.problem = prices.Problem(totals.sum(), dataset.n_classes, nats, totals.sum() - totals.max())
        # Only the search is narrowed. Prices and the teacher see every column, or the choice would pass for skill.
        self._searched = promising_columns(self.bins, self.columns, self.sample, dataset.n_classes)
        self._searched_binned = [self.binned[position] for position in self._searched]
        self._plans: dict[int, _Plan] = {}

    def plan(self, complexity: float) -> _Plan:
        """A long list needs a larger teacher, or it learns that teacher's own noise."""
        size = _LARGE_TEACHER if complexity > _LARGE_TEACHER else 1
        if size not in self._plans:
            self._plans[size] = (
                self._plan_ranking(self.bins, size) if self.ranks else self._plan_accuracy(self.bins, size)
            )
        return self._plans[size]

    def run(self, complexity: float) -> RuleClassifier:
        rules = [Rule((), int(self.memberships.sum(axis=1).argmax()))]
        if self.binned and np.count_nonzero(self.memberships.any(axis=1)) > 1:
            plan = self.plan(complexity)
            optimiser = plan.optimiser.continuing(plan.start)
            optimiser.run(*plan.prices.at(complexity), self._rounds())
            self.histories.append(optimiser.history)
            rules = best_rules(optimiser.search.lists, self._searched_binned)
            if self.ranks:  # the classes follow from the counts
                rules = [Rule(rule.conditions, 0) for rule in rules]
            elif self.method.refining:
                rules = self._refined(rules, plan.is_taught)
        shares = self.dataset.class_totals() + self.sample.row_weight
        prior = tuple(float(f"{rows:.2g}") for rows in shares * (_PRIOR_ROWS * self.sample.row_weight / shares.sum()))
        return finished_list(self.dataset, rules, prior, self.class_weights, self.limits, self.ranks)

    def _plan_accuracy(self, bins: Bins, size: int) -> _Plan:
        """A quick pilot list shows how noisy the labels are, and is the main search's start."""
        problem, pilot, is_small = self.problem, self._optimiser(bins, self.memberships), len(bins) <= N_INVENTED
        pilot.run(max(_PILOT_PRICE, prices.reading_price(problem, 1.0)), 0.0, _PILOT_ROUNDS if is_small else 1)
        training_error = max(0.0, 1 - pilot.payoff / problem.n_rows)
        error = prices.error_bound(problem, training_error, pilot.size)
        if not is_small:
            return _Plan(
                pilot, pilot, Prices(prices.noise_price(problem, error), prices.reading_price(problem, training_error))
            )
        # A short list that makes no error is the concept itself, and a teacher could only blur it.
        is_exact = training_error < 1e-6 and error < 0.2 * problem.minority_rows / problem.n_rows
        lesson = None if is_exact else self._lesson(bins, size)
        if lesson is None or lesson.skill < _LEAST_SKILL or lesson.error >= error:
            return _Plan(pilot, pilot, Prices(prices.noise_price(problem, error)))
        if not self.method.teacher:
            return _Plan(pilot, pilot, Prices(prices.noise_price(problem, lesson.error)))
        optimiser = self._optimiser(lesson.bins, lesson.memberships)
        return _Plan(optimiser, pilot, prices.taught_prices(problem, lesson.error), is_taught=True)

    def _plan_ranking(self, bins: Bins, size: int) -> _Plan:
        lesson = self._lesson(bins, size)
        rows, asked = (lesson.bins, lesson.memberships), prices.ranking_prices(self.problem, lesson.information)
        if lesson.skill < _LEAST_RANKING_SKILL:
            rows, asked = (bins, self.memberships), Prices(self.problem.term_nats)
        optimiser = self._optimiser(*rows)
        return _Plan(optimiser, optimiser, asked)

    def _lesson(self, bins: Bins, size: int) -> Lesson:
        n_classes, uses_linear = self.dataset.n_classes, self.method.linear_teacher
        return teach(bins, self.columns, self.sample, n_classes, self.seed, uses_linear, self.ranks, size)

    def _optimiser(self, bins: Bins, memberships: Floats) -> Optimiser:
        limits, method, n_real = self.limits, self.method, len(self.sample.rows)
        safe_then_risky = [1 - limits.risky, limits.risky]
        safe_prior, risky_prior = _PRIOR_ROWS * memberships.sum(axis=1)[safe_then_risky] / memberships.sum() + 1e-9
        settings = Settings(
            max_rules=min(limits.max_rules - 1, n_real),
            max_conditions=limits.max_conditions,
            min_cases=math.ceil(limits.min_cases * n_real / self.dataset.n_rows),
            seed=self.seed,
            safe_prior=float(safe_prior),
            risky_prior=float(risky_prior),
            n_ants=method.n_ants,
            trail_strength=method.pheromone,
            polishes=method.polishing,
            relabels=self.ranks,
        )
        payoffs, directions = memberships, np.where(np.arange(len(memberships)) == limits.risky, 1, -1)
        if self.ranks:
            payoffs, directions = level_payoffs(memberships, limits.risky), LEVEL_DIRECTIONS
        risk = self.memberships[safe_then_risky] if limits.directions else np.empty((2, 0))
        if len(self._searched) < len(self.columns):
            bins = bins.take(self._searched, axis=1)
        return Optimiser(
            bins,
            describe(self._searched_binned, limits.directions),
            payoffs,
            n_real,
            directions,
            risk,
            settings,
            self.crew,
        )

    def _rounds(self) -> int:
        """A large table pins the best list down in a few rounds, and each costs more."""
        share = min(1.0, N_INVENTED / len(self.sample.rows)) ** (0.5 if self.ranks else 2)
        return max(1, round(self.method.effort * max(_FEWEST_ROUNDS, _ROUNDS * share)))

    def _refined(self, rules: list[Rule], is_taught: bool) -> list[Rule]:
        is_sampled, used = (
            len(self.sample.rows) < self.dataset.n_rows,
            {test.column for rule in rules for test in rule.conditions},
        )
        numeric = (each for each in self.binned if each.column.name in used and each.column.is_continuous)
        coarse = {each.column.name: each for each in numeric if is_sampled or each.is_coarse}
        if not coarse:
            return rules
        # The teacher's cuts are steadier than the real rows' own, and give way only to clear evidence.
        least_gain = self.sample.row_weight * min(self.class_weights or [1.0]) * (1.5 if is_taught else 1e-9)
        weighted = class_weighted(self.dataset, self.class_weights)
        refined = refine_cuts(
            weighted,
            rules,
            lambda test: coarse[test.column].around(test.cut) if test.column in coarse else None,
            least_gain,
        )
        return refined if is_taught or refined == rules else drop_idle(weighted, refined)
