"""Ranking, for two classes: the answers are levels of risk, and a row pays its log-likelihood at each."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import log_expit

from antrules.kernels.arrays import Floats
from antrules.model.decisions.needs import Need
from antrules.model.rules import Rule
from antrules.search.engine.lists.optimiser import Optimiser
from antrules.search.engine.lists.search import ListSearch, Plan
from antrules.search.engine.objectives.classes import ClassObjective
from antrules.search.engine.objectives.losses import Logistic, Loss
from antrules.search.engine.objectives.prices import FLATTERY, Prices, term_nats
from antrules.search.engine.table import Bins
from antrules.search.engine.teacher.boosted import LEAST_SKILL, Teaching
from antrules.search.engine.teacher.risks import focused, taught_risks

# Log-odds, from the base rate's.
_OFFSETS = np.array([-6, -4, -2.8, -1.9, -1.3, -0.85, -0.5, -0.2, 0.2, 0.5, 0.85, 1.3, 1.9, 2.8, 4, 6])
_DIRECTIONS = np.sign(_OFFSETS).astype(np.int64)
# These were chosen on the field tables, for the best AUC within 14 conditions. A condition costs a share of what the
# teacher gains, and the list pays a further share each time that it grows by a factor of e.
_PRICE_SHARE = 0.0046
_TAPER_SHARE = 0.03
_LEAST_PROOF = 1.5
_N_PARTS = 12  # finer cuts gave no more AUC, and lists that varied more
_RAREST_SHARE = 1e-3
_PILOT_ROUNDS = 3
# A condition costs at least this many nats over the square of the teacher's skill. Chosen on the stress cases.
_DOUBT = 14.0
_DOUBT_IF_ASKED = 0.1  # in nats, whatever the skill
# On a small table, a group near even odds often gets the wrong class. So the right one also pays up to this many nats
# a row, which fades out at this many rows. Chosen on the suite.
_CLASS_BONUS = 1.5
_SMALL_TABLE = 1300
# For a user who asks for risk groups, the teacher need only beat nine in ten of those that learn from random labels.
_LEAST_SKILL_IF_ASKED = 1.28


@dataclass
class Ranking(ClassObjective):
    score = "auc"
    keeps_alike = True

    need: Need | None = None
    is_asked: bool = False  # by a user who would rather have doubtful risk groups than none
    _taught: tuple[Teaching, Loss] | None = field(default=None, init=False)
    _is_taught: bool = field(default=False, init=False)

    def taught(self, search: ListSearch) -> tuple[Teaching, Loss]:
        """The teacher, and the loss on its rows."""
        if self._taught is None:
            self._taught = taught_risks(search.bins, search.columns, search.sample, self._real_loss(search))
        return self._taught

    def plan(self, search: ListSearch, teacher_size: int) -> Plan | None:
        if self._problem(search) is None:
            return None
        search.coarsen(_N_PARTS)
        rounds = self._rounds(search, decay=0.5)
        teaching, loss = self.taught(search)
        real = self._real_loss(search)
        luck = term_nats(search.columns)
        strict = self._optimiser(search, search.bins, real)
        least_skill = _LEAST_SKILL_IF_ASKED if self.is_asked else LEAST_SKILL
        if teaching.skill < least_skill or not search.method.teacher:
            return Plan(strict, strict, Prices(luck), rounds)
        scores = teaching.scores
        if self.need:
            loss, scores = focused(loss, scores, self.need)
        information = loss.total(loss.constant_scores()) - loss.total(scores)
        price = _PRICE_SHARE * information
        taper = _TAPER_SHARE * information
        # If the rules that beat luck unaided do as well as the teacher, others would only copy its noise.
        strict.run(luck, 0.0, _PILOT_ROUNDS)
        strict_loss = -_likelihoods(real).min(axis=0).sum() - strict.payoff
        # Weights are evidence, so a patient's visits count once. On few rows the teacher's own score is partly luck.
        smallness = max(0.0, 1 - float(search.sample.weights.sum()) / _SMALL_TABLE)
        slack = 0.0 if self.is_asked else smallness * luck
        if strict.size and strict_loss + FLATTERY * strict.size <= real.total(teaching.held_out) + slack:
            return Plan(strict, strict, Prices(luck, price, taper), rounds)
        self._is_taught = True
        bonus = 0.0 if self.is_asked or self.need else _CLASS_BONUS * smallness
        taught = self._optimiser(search, teaching.bins, loss, bonus)
        doubt = _DOUBT_IF_ASKED if self.is_asked else _DOUBT / teaching.skill**2
        return Plan(taught, taught, Prices(doubt, price, taper), rounds)

    def settled(self, search: ListSearch, plan: Plan, optimiser: Optimiser) -> list[Rule]:
        """The classes follow from the counts."""
        return [Rule(rule.conditions, 0) for rule in search.rules(optimiser)]

    def least_proof(self, search: ListSearch) -> float:
        """The levels of risk are coarse, so a rule can pay in the search and yet split rows that are alike."""
        return _LEAST_PROOF if self._is_taught else term_nats(search.columns) / max(1.0, search.complexity)

    def prior_rows(self, search: ListSearch) -> float:
        """As many rows as hold one event."""
        totals = self.dataset.class_totals()
        return max(2.0, totals.sum() / max(totals.min(), _RAREST_SHARE * totals.sum()))

    def _optimiser(self, search: ListSearch, bins: Bins, loss: Loss, class_bonus: float = 0.0) -> Optimiser:
        """Every row's worst level pays 0."""
        names_event = loss.start()[0] + _OFFSETS[:, None] > 0
        amounts = _likelihoods(loss) + class_bonus * names_event * loss.weights * (2 * loss.targets - 1)
        payoffs = self._payoffs(search, amounts - amounts.min(axis=0), _DIRECTIONS, are_levels=True)
        return search.optimiser(bins, payoffs)

    def _real_loss(self, search: ListSearch) -> Loss:
        return Logistic((search.sample.labels == self.event)[None].astype(np.float64), search.sample.weights)


def _likelihoods(loss: Loss) -> Floats:
    """For each level and row, in nats."""
    log_odds = loss.start()[0] + _OFFSETS[:, None]
    return loss.weights * (loss.targets * log_odds + log_expit(-log_odds))
