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
from antrules.search.engine.objectives.prices import Prices, term_nats
from antrules.search.engine.teacher.boosted import Teaching
from antrules.search.engine.teacher.risks import focused, taught_risks

# Log-odds, from the base rate's.
_OFFSETS = np.array([-6, -4, -2.8, -1.9, -1.3, -0.85, -0.5, -0.2, 0.2, 0.5, 0.85, 1.3, 1.9, 2.8, 4, 6])
_DIRECTIONS = np.sign(_OFFSETS).astype(np.int64)
# These were chosen on the field tables, for the best AUC within 14 conditions. A condition costs some nats and a share
# of what the teacher gains, and the list pays a further share each time that it grows by a factor of e.
_PRICE = 0.1
_PRICE_SHARE = 0.0034
_TAPER_SHARE = 0.04
_LEAST_PROOF = 1.5
_N_PARTS = 12  # finer cuts gave no more AUC, and lists that varied more
_RAREST_SHARE = 1e-3


@dataclass
class Ranking(ClassObjective):
    score = "auc"
    keeps_alike = True
    least_proof = _LEAST_PROOF

    need: Need | None = None
    _taught: tuple[Teaching, Loss] | None = field(default=None, init=False)

    def taught(self, search: ListSearch) -> tuple[Teaching, Loss]:
        """The teacher, and the loss on its rows."""
        if self._taught is None:
            self._taught = taught_risks(search.bins, search.columns, search.sample, self._real_loss(search))
        return self._taught

    def plan(self, search: ListSearch, teacher_size: int) -> Plan | None:
        if self._problem(search) is None:
            return None
        teaching, loss = self.taught(search)
        bins = teaching.bins
        scores = teaching.scores
        if self.need:
            loss, scores = focused(loss, scores, self.need)
        information = loss.total(loss.constant_scores()) - loss.total(scores)
        asked = Prices(_PRICE + _PRICE_SHARE * information, taper=_TAPER_SHARE * information)
        if not (teaching.is_skilled and search.method.teacher):
            bins = search.bins
            loss = self._real_loss(search)
            asked = Prices(term_nats(search.columns))
        search.coarsen(_N_PARTS)
        optimiser = search.optimiser(bins, self._payoffs(search, _level_payoffs(loss), _DIRECTIONS, are_levels=True))
        return Plan(optimiser, optimiser, asked, self._rounds(search, decay=0.5))

    def settled(self, search: ListSearch, plan: Plan, optimiser: Optimiser) -> list[Rule]:
        """The classes follow from the counts."""
        return [Rule(rule.conditions, 0) for rule in search.rules(optimiser)]

    def prior_rows(self, search: ListSearch) -> float:
        """As many rows as hold one event."""
        totals = self.dataset.class_totals()
        return max(2.0, totals.sum() / max(totals.min(), _RAREST_SHARE * totals.sum()))

    def _real_loss(self, search: ListSearch) -> Loss:
        return Logistic((search.sample.labels == self.event)[None].astype(np.float64), search.sample.weights)


def _level_payoffs(loss: Loss) -> Floats:
    """Every row's worst level pays 0."""
    log_odds = loss.start()[0] + _OFFSETS[:, None]
    payoffs = loss.weights * (loss.targets * log_odds + log_expit(-log_odds))
    return payoffs - payoffs.min(axis=0)
