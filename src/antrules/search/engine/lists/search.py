"""One fit of a list, whatever its objective: bin the rows, let the objective plan, run the colony, and finish."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from antrules.kernels.arrays import Floats, Ints
from antrules.model.rule_model import RuleModel
from antrules.model.rules import Rule
from antrules.search.engine.binning import bin_columns, describe
from antrules.search.engine.limits import Limits
from antrules.search.engine.lists.decoding import best_rules
from antrules.search.engine.lists.optimiser import Optimiser
from antrules.search.engine.lists.state import ColonySettings
from antrules.search.engine.objectives.prices import Prices
from antrules.search.engine.table import Bins
from antrules.search.shared.crew import Crew
from antrules.search.shared.screening import best_single_tests

if TYPE_CHECKING:
    from antrules.search.engine.objectives.base import Objective

# Each step costs time for every column. On generated wide tables, more columns than this found nothing more.
_MOST_COLUMNS = 250
# A long list needs a teacher this many times as large, or it learns that teacher's own noise.
_LARGE_TEACHER = 3


@dataclass(frozen=True)
class Method:
    """How hard to search, and with which parts. The parts can be switched off to measure what each is worth."""

    effort: float = 1.0
    pheromone: float = 1.0
    polishing: bool = True
    entropy_cuts: bool = True
    refining: bool = True
    round_cuts: bool = True
    teacher: bool = True
    linear_teacher: bool = True
    n_ants: int = 2


class Payoffs(NamedTuple):
    """What each row pays for each answer that a rule can give.

    Attributes:
        directions: For each answer: 1 if it means a high risk, or else -1.
        are_levels: The answers are in order, so that a rule may move to a neighbouring one.
        risk: For monotone columns: the weight of each real row in the safe class and in the risky one.
        prior: What is added to those two weights when a rule's risk is worked out.
    """

    amounts: Floats
    directions: Ints
    are_levels: bool = False
    risk: Floats = np.empty((2, 0))
    prior: tuple[float, float] = (1.0, 1.0)


class Plan(NamedTuple):
    """The main search. It goes on from the best list of `start`, or without one, where `optimiser` left off."""

    optimiser: Optimiser
    start: Optimiser | None
    prices: Prices
    rounds: float
    is_taught: bool = False


class ListSearch:
    """What does not depend on the complexity is prepared once, so that `run` can be called for several."""

    def __init__(
        self,
        objective: "Objective",
        limits: Limits,
        method: Method,
        seed: int,
        crew: Crew,
        histories: list[Floats] | None = None,
    ) -> None:
        self.objective = objective
        self.limits = limits
        self.method = method
        self.seed = seed
        self.crew = crew
        self.histories = [] if histories is None else histories
        self.sample = objective.sample()
        self.binned, self.bins = bin_columns(objective.dataset, self.sample, method.entropy_cuts)
        self.columns = describe(self.binned, limits.directions)
        # Only the search is narrowed. Prices and the teacher see every column, or the choice would pass for skill.
        self._searched = self._promising_columns()
        self.searched_columns = [self.binned[position] for position in self._searched]
        self._coarse_bins: list[Bins] = []
        self.complexity = 1.0  # of the latest run
        self._plans: dict[int, Plan | None] = {}

    def plan(self, complexity: float) -> Plan | None:
        teacher_size = _LARGE_TEACHER if complexity > _LARGE_TEACHER else 1
        has_room = self.binned and self.limits.max_size and self.limits.max_rules > 1
        if teacher_size not in self._plans:
            self._plans[teacher_size] = self.objective.plan(self, teacher_size) if has_room else None
        return self._plans[teacher_size]

    def run(self, complexity: float = 1.0) -> RuleModel:
        self.complexity = complexity
        if (plan := self.plan(complexity)) is None:
            return self.objective.model(self, None)
        optimiser = plan.optimiser if plan.start is None else plan.optimiser.continuing(plan.start)
        optimiser.run(*plan.prices.at(complexity), max(1, round(self.method.effort * plan.rounds)))
        self.histories.append(optimiser.history)
        return self.objective.model(self, self.objective.settled(self, plan, optimiser))

    def rules(self, optimiser: Optimiser) -> list[Rule]:
        """Its best list, default included. Each rule's `prediction` is its answer."""
        return best_rules(optimiser.search.lists, self.searched_columns)

    def coarsen(self, n_parts: int) -> None:
        """From now on, let colonies cut a column in only about so many places."""
        self.searched_columns = []
        self._coarse_bins = []
        memberships = self.sample.memberships(self.objective.dataset.n_classes)
        for position in self._searched:
            binned = self.binned[position]
            own = self.bins[:, position]
            counts = np.column_stack([np.bincount(own, weights, len(binned.spans)) for weights in memberships])
            coarse, numbers = binned.coarsened(counts, n_parts)
            self.searched_columns.append(coarse)
            self._coarse_bins.append(numbers)

    def optimiser(self, bins: Bins, payoffs: Payoffs) -> Optimiser:
        """A colony on these rows, which start with the sample's."""
        n_real = len(self.sample.rows)
        settings = ColonySettings(
            max_rules=min(self.limits.max_rules - 1, n_real),
            max_conditions=self.limits.max_conditions,
            max_size=self.limits.max_size,
            min_cases=math.ceil(self.limits.min_cases * n_real / self.sample.n_cases),
            seed=self.seed,
            safe_prior=payoffs.prior[0],
            risky_prior=payoffs.prior[1],
            n_ants=self.method.n_ants,
            trail_strength=self.method.pheromone,
            polishes=self.method.polishing,
            relabels=payoffs.are_levels,
            negates=self.limits.negation,
            brackets=self.limits.intervals,
        )
        if len(self._searched) < len(self.columns):
            bins = bins.take(self._searched, axis=1)
        if self._coarse_bins:
            bins = np.column_stack([numbers[column] for numbers, column in zip(self._coarse_bins, bins.T, strict=True)])
        columns = describe(self.searched_columns, self.limits.directions)
        return Optimiser(bins, columns, payoffs.amounts, n_real, payoffs.directions, payoffs.risk, settings, self.crew)

    def _promising_columns(self) -> Ints:
        if len(self.columns) <= _MOST_COLUMNS:
            return np.arange(len(self.columns))
        by_column = np.ascontiguousarray(self.bins.T)
        is_ordered = self.columns["is_ordered"]
        return best_single_tests(by_column, is_ordered, self.sample.labels, self.sample.weights, _MOST_COLUMNS)
