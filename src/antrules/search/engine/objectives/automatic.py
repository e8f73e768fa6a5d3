"""For two classes, the choice of exact rules where the classes can be told apart, and risk groups where not."""

import numpy as np

from antrules.model.rule_model import RuleModel
from antrules.model.rules import Rule
from antrules.search.engine.lists.optimiser import Optimiser
from antrules.search.engine.lists.search import ListSearch, Plan
from antrules.search.engine.objectives.accuracy import Accuracy
from antrules.search.engine.objectives.base import Objective
from antrules.search.engine.objectives.classes import ClassObjective
from antrules.search.engine.objectives.ranking import Ranking
from antrules.search.engine.sample import Sample

# These were chosen on the field and suite tables. A class with less than this share of the rows is rare.
_RARE_SHARE = 0.3
# Classes can be told apart if the errors are under this share of the smaller class, or under the second if it is rare.
_CLEAR = 0.45
_VERY_CLEAR = 0.2


class Automatic(Objective):
    """Acts as one of its two objectives, which it chooses on seeing the rows."""

    def __init__(self, accuracy: Accuracy, ranking: Ranking, prefers_ranking: bool = False) -> None:
        self.dataset = accuracy.dataset
        self.chosen: ClassObjective = accuracy
        self._accuracy = accuracy
        self._ranking = ranking
        self._prefers_ranking = prefers_ranking

    @property
    def score(self) -> str:  # type: ignore[override]
        return self.chosen.score

    def sample(self) -> Sample:
        return self._accuracy.sample()

    def plan(self, search: ListSearch, teacher_size: int) -> Plan | None:
        self.chosen = self._accuracy if self._can_tell_apart(search) else self._ranking
        return self.chosen.plan(search, teacher_size)

    def settled(self, search: ListSearch, plan: Plan, optimiser: Optimiser) -> list[Rule]:
        return self.chosen.settled(search, plan, optimiser)

    def model(self, search: ListSearch, rules: list[Rule] | None) -> RuleModel:
        return self.chosen.model(search, rules)

    def _can_tell_apart(self, search: ListSearch) -> bool:
        sample = search.sample
        minority = np.bincount(sample.labels, sample.weights, 2).min()
        if not minority:
            return True
        is_rare = self._prefers_ranking or minority < _RARE_SHARE * sample.weights.sum()
        pilot = self._accuracy.pilot(search)
        # On new rows, each of the pilot's conditions would cost about one more error.
        if sample.weights.sum() - pilot.payoff + pilot.size <= _VERY_CLEAR * minority:
            return True
        teaching = self._ranking.taught(search)[0]
        if not teaching.is_skilled:  # the answer may yet be a hidden one, such as parity, that only exact rules find
            return not is_rare
        is_wrong = (teaching.held_out[0] > 0) != (sample.labels == self._ranking.event)
        return bool(sample.weights @ is_wrong <= (_VERY_CLEAR if is_rare else _CLEAR) * minority)
