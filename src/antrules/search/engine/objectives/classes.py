"""What the objectives for classes share: their sample, their teacher, and the counts of the finished list."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from antrules.data.dataset import Dataset
from antrules.kernels.arrays import Floats, Ints
from antrules.model.outcomes.classes import Classes
from antrules.model.rule_model import RuleClassifier
from antrules.model.rules import Rule, to_digits
from antrules.search.engine.lists.finishing import Finisher
from antrules.search.engine.lists.search import ListSearch, Payoffs
from antrules.search.engine.objectives.base import Objective
from antrules.search.engine.objectives.prices import Problem, term_nats
from antrules.search.engine.sample import Sample, draw_sample, sample_limit
from antrules.search.engine.teacher.lesson import N_INVENTED

# On the small suite tables, more rounds than this gain under a tenth of a point.
_ROUNDS = 40
_FEWEST_ROUNDS = 4


@dataclass
class ClassObjective(Objective):
    """An objective whose rules name classes.

    Attributes:
        event: For two classes, the one whose rate is printed, and which monotone columns are about.
    """

    keeps_alike: ClassVar[bool] = False
    """Whether a rule is worth printing even if it names the same class as the default."""

    dataset: Dataset
    class_weights: tuple[float, ...] | None = None
    event: int | None = None

    @property
    def search_weights(self) -> tuple[float, ...] | None:
        """What a row of each class is worth to the search."""
        return self.class_weights

    def merits(self, evidence: Floats) -> Floats:
        """From each rule's evidence for each class, how good it would be to name each class."""
        return evidence

    def prior_rows(self, search: ListSearch) -> float:
        """By how many rows each rule's probabilities are smoothed towards the base rates."""
        return 2.0

    def least_proof(self, search: ListSearch) -> float:
        """The nats that the real rows must lose without a rule, if the prices do not see to that."""
        return 0.0

    def sample(self) -> Sample:
        weights = np.array(self.search_weights or [1.0] * self.dataset.n_classes)
        return draw_sample(self.dataset, weights, sample_limit(self.dataset), N_INVENTED)

    def model(self, search: ListSearch, rules: list[Rule] | None) -> RuleClassifier:
        row_weight = search.sample.row_weight
        shares = self.dataset.class_totals() + row_weight
        prior = shares * (self.prior_rows(search) * row_weight / shares.sum())
        outcome = Classes(
            self.dataset.target, tuple(to_digits(rows, 2) for rows in prior), self.class_weights, self.event
        )
        rules = rules or [Rule((), int(self._memberships(search).sum(axis=1).argmax()))]
        finisher = Finisher(self.dataset, outcome, search.limits, self.merits, self.keeps_alike, row_weight)
        model = finisher.proven(finisher.finished(rules), self.least_proof(search))
        return finisher.with_round_cuts(model, search.searched_columns) if search.method.round_cuts else model

    def _memberships(self, search: ListSearch) -> Floats:
        return search.sample.memberships(self.dataset.n_classes)

    def _problem(self, search: ListSearch) -> Problem | None:
        """None if the sample has only one class."""
        totals = self._memberships(search).sum(axis=1)
        if np.count_nonzero(totals) < 2:
            return None
        return Problem(totals.sum(), len(totals), term_nats(search.columns), totals.sum() - totals.max())

    def _payoffs(self, search: ListSearch, amounts: Floats, directions: Ints, are_levels: bool = False) -> Payoffs:
        if not search.limits.directions:
            return Payoffs(amounts, directions, are_levels)
        assert self.event is not None
        risk = self._memberships(search)[[1 - self.event, self.event]]
        safe, risky = (self.prior_rows(search) * risk.sum(axis=1) / risk.sum() + 1e-9).tolist()
        return Payoffs(amounts, directions, are_levels, risk, (safe, risky))

    def _rounds(self, search: ListSearch, decay: float) -> float:
        """A large table pins the best list down in a few rounds, and each costs more."""
        share = min(1.0, N_INVENTED / len(search.sample.rows)) ** decay
        return max(_FEWEST_ROUNDS, _ROUNDS * share)
