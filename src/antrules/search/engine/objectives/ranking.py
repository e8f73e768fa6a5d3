"""Ranking, for two classes: the answers are levels of risk, and a row pays its log-likelihood at each."""

import numpy as np
from scipy.special import log_expit

from antrules.kernels.arrays import Floats
from antrules.model.rules import Rule
from antrules.search.engine.lists.optimiser import Optimiser
from antrules.search.engine.lists.search import ListSearch, Plan
from antrules.search.engine.objectives import prices
from antrules.search.engine.objectives.classes import ClassObjective
from antrules.search.engine.objectives.prices import Prices
from antrules.search.engine.teacher.lesson import teach

# Log-odds, from the base rate's.
_OFFSETS = np.array([-6, -4, -2.8, -1.9, -1.3, -0.85, -0.5, -0.2, 0.2, 0.5, 0.85, 1.3, 1.9, 2.8, 4, 6])
_DIRECTIONS = np.sign(_OFFSETS).astype(np.int64)


class Ranking(ClassObjective):
    score = "auc"
    keeps_alike = True

    def plan(self, search: ListSearch, teacher_size: int) -> Plan | None:
        if (problem := self._problem(search)) is None:
            return None
        lesson = teach(search.bins, search.columns, search.sample, 2, search.seed, True, True, teacher_size)
        bins = lesson.bins
        memberships = lesson.memberships
        asked = prices.ranking_prices(problem, lesson.information)
        if lesson.skill < 1.0:
            bins = search.bins
            memberships = self._memberships(search)
            asked = Prices(problem.term_nats)
        payoffs = self._payoffs(search, self._level_payoffs(memberships), _DIRECTIONS, are_levels=True)
        optimiser = search.optimiser(bins, payoffs)
        return Plan(optimiser, optimiser, asked, self._rounds(search, decay=0.5))

    def settled(self, search: ListSearch, plan: Plan, optimiser: Optimiser) -> list[Rule]:
        """The classes follow from the counts."""
        return [Rule(rule.conditions, 0) for rule in search.rules(optimiser)]

    def _level_payoffs(self, memberships: Floats) -> Floats:
        """From each row's weight in the two classes. Every row's worst level pays 0."""
        assert self.event is not None
        cases = memberships[self.event]
        others = memberships[1 - self.event]
        log_odds = np.log(cases.sum() / others.sum()) + _OFFSETS[:, None]
        payoffs = cases * log_expit(log_odds) + others * log_expit(-log_odds)
        return payoffs - payoffs.min(axis=0)
