"""Accuracy: a row pays its weight if a rule names its class."""

import numpy as np

from antrules.kernels.arrays import Floats
from antrules.model.conditions import Condition
from antrules.model.rules import Rule
from antrules.search.engine.lists.optimiser import Optimiser
from antrules.search.engine.lists.search import ListSearch, Plan
from antrules.search.engine.objectives import prices
from antrules.search.engine.objectives.classes import ClassObjective
from antrules.search.engine.objectives.prices import Prices
from antrules.search.engine.table import Bins
from antrules.search.engine.teacher.lesson import LEAST_SKILL, N_INVENTED, teach
from antrules.search.shared.class_weights import class_weighted
from antrules.search.shared.refining import drop_idle, refine_cuts

# The numbers here were chosen on the small suite tables and the stress cases.
_PILOT_ROUNDS = 8
_UNPOLISHED_ROUNDS = 32
_PILOT_PRICE = 1.5  # rows
_EXACT_SHARE = 0.2  # of the minority: a pilot with no errors and a lower bound than this has found the concept
_LEAST_TAUGHT_GAIN = 1.5  # rows that moving a taught cut must gain


class Accuracy(ClassObjective):
    score = "accuracy"
    _pilot: Optimiser | None = None

    def rewards(self, memberships: Floats) -> Floats:
        """What each row pays for each class that a rule could name, from its weight in each class."""
        return memberships

    def pilot(self, search: ListSearch) -> Optimiser:
        """A quick list, which shows how noisy the labels are and is the main search's start."""
        if self._pilot is None:
            problem = self._problem(search)
            assert problem is not None
            self._pilot = self._optimiser(search, search.bins, self._memberships(search))
            rounds = _PILOT_ROUNDS if len(search.bins) <= N_INVENTED else 1
            price = max(_PILOT_PRICE, prices.reading_price(problem, 1.0))
            if search.limits.max_conditions == 1 or not search.limits.intervals:
                # A band then takes a rule on each side. Polishing would widen the first before the second is there.
                self._pilot.run_unpolished(price, _UNPOLISHED_ROUNDS)
            self._pilot.run(price, 0.0, rounds)
        return self._pilot

    def plan(self, search: ListSearch, teacher_size: int) -> Plan | None:
        if (problem := self._problem(search)) is None:
            return None
        rounds = self._rounds(search, decay=2)
        is_small = len(search.bins) <= N_INVENTED
        pilot = self.pilot(search)
        training_error = max(0.0, 1 - pilot.payoff / problem.n_rows)
        error = prices.error_bound(problem, training_error, pilot.size)
        if not is_small:
            asked = Prices(prices.noise_price(problem, error), prices.reading_price(problem, training_error))
            return Plan(pilot, pilot, asked, rounds)
        untaught = Plan(pilot, pilot, Prices(prices.noise_price(problem, error)), rounds)
        # A short list that makes no error is the concept itself, and a teacher could only blur it.
        if training_error < 1e-6 and error < _EXACT_SHARE * problem.minority_rows / problem.n_rows:
            return untaught
        uses_linear = search.method.linear_teacher
        lesson = teach(
            search.bins, search.columns, search.sample, problem.n_classes, search.seed, uses_linear, teacher_size
        )
        if lesson.skill < LEAST_SKILL or lesson.error >= error:
            return untaught
        if not search.method.teacher:
            return Plan(pilot, pilot, Prices(prices.noise_price(problem, lesson.error)), rounds)
        optimiser = self._optimiser(search, lesson.bins, lesson.memberships)
        return Plan(optimiser, pilot, prices.taught_prices(problem, lesson.error), rounds, is_taught=True)

    def settled(self, search: ListSearch, plan: Plan, optimiser: Optimiser) -> list[Rule]:
        """Each cut moves to its best place among all the rows, within the two bins beside it."""
        rules = search.rules(optimiser)
        is_sampled = len(search.sample.rows) < self.dataset.n_rows
        used = {test.column for rule in rules for test in rule.conditions}
        numeric = (each for each in search.binned if each.column.name in used and each.column.is_continuous)
        coarse = {each.column.name: each for each in numeric if is_sampled or each.is_coarse}
        if not coarse or not search.method.refining:
            return rules

        def leeway(test: Condition) -> tuple[float, float] | None:
            return coarse[test.column].around(test.cut) if test.column in coarse else None

        # The teacher's cuts are steadier than the real rows' own, and give way only to clear evidence.
        one_row = search.sample.row_weight * min(self.search_weights or [1.0])
        weighted = class_weighted(self.dataset, self.search_weights)
        refined = refine_cuts(weighted, rules, leeway, one_row * (_LEAST_TAUGHT_GAIN if plan.is_taught else 1e-9))
        return refined if plan.is_taught or refined == rules else drop_idle(weighted, refined)

    def _optimiser(self, search: ListSearch, bins: Bins, memberships: Floats) -> Optimiser:
        directions = np.where(np.arange(len(memberships)) == self.event, 1, -1)
        return search.optimiser(bins, self._payoffs(search, self.rewards(memberships), directions))
