"""A list or a scorecard, whichever does better on unseen rows."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from antrules.data.dataset import Dataset
from antrules.kernels.arrays import Floats
from antrules.learners.priced.base import Builder
from antrules.learners.priced.lists import AntRulesClassifier
from antrules.learners.priced.problem import HeldOut, Problem, mean_score
from antrules.learners.priced.scorecards import AntScoreClassifier
from antrules.model.origin import AIM, CHOICE
from antrules.model.rule_model import RuleModel
from antrules.search.shared.crew import Crew

# By how many standard errors a scorecard must be the more accurate, if it is the longer. Chosen on the suite.
_MARGIN = 0.5


class AntAutoClassifier(AntScoreClassifier):
    """Cross-validate a list and a scorecard on the same folds, and learn the better of the two from all the rows.

    They are compared by AUC where the list separates risk groups, and otherwise by accuracy. The parameters are
    `AntScoreClassifier`'s, and both shapes take them.

    Attributes:
        choice_: Which shape was chosen and why, in a sentence. The model's `origin` keeps it too.
    """

    @property
    def choice_(self) -> str:
        return str(self.model_.origin[CHOICE])

    def _class_builder(
        self, dataset: Dataset, event: int | None, seed: int, crew: Crew, histories: list[Floats]
    ) -> Builder:
        settings = self.get_params()
        shapes = (AntRulesClassifier(**settings), AntScoreClassifier(**settings))
        problem = Problem(dataset)
        folds = [(fold.training.of(dataset), problem.part(fold.test)) for fold in problem.folds(seed)]
        trials = [[shape._class_builder(seen, event, seed, crew, []) for seen, _ in folds] for shape in shapes]
        tests = [test for _, test in folds]

        def build(complexity: float) -> RuleModel:
            lists, cards = ([each(complexity) for each in builders] for builders in trials)
            takes_card, reason = _choose(lists, cards, tests)
            model = shapes[takes_card]._class_builder(dataset, event, seed, crew, histories)(complexity)
            return replace(model, origin={**model.origin, CHOICE: reason})

        return build


def _choose(lists: list[RuleModel], cards: list[RuleModel], tests: list[Problem]) -> tuple[bool, str]:
    """Whether the scorecard wins, and why."""
    if not tests:
        return False, "Chose a list: there are too few rows to test it against a scorecard."
    of_list, of_card = (list(map(HeldOut.of, models, tests)) for models in (lists, cards))
    ranks = 2 * sum(model.origin[AIM] == "ranking" for model in lists) > len(lists)
    name = "auc" if ranks and not math.isnan(mean_score(of_list, "auc")) else "accuracy"
    list_score = mean_score(of_list, name)
    card_score = mean_score(of_card, name)
    is_longer = sum(model.n_conditions for model in cards) >= sum(model.n_conditions for model in lists)
    margin = _MARGIN * _error_of_gap(of_list, of_card) if name == "accuracy" and is_longer else 0.0
    takes_card = card_score > list_score + margin
    shown: Any = "{:.3f}".format if name == "auc" else "{:.1%}".format
    figures = f"{'AUC' if name == 'auc' else 'accuracy'} on unseen rows is"
    if takes_card:
        return True, f"Chose a scorecard: its {figures} {shown(card_score)}, and a list's is {shown(list_score)}."
    gap = " That gap is too small to be worth the longer model." if card_score > list_score else ""
    return False, f"Chose a list: its {figures} {shown(list_score)}, and a scorecard's is {shown(card_score)}.{gap}"


def _error_of_gap(first: list[HeldOut], second: list[HeldOut]) -> float:
    """The standard error of the difference in accuracy, which comes from the rows that only one gets right."""
    weights = np.concatenate([fold.weights for fold in first])
    pairs = zip(first, second, strict=True)
    differs = np.concatenate(
        [(one.predictions == one.answers) != (two.predictions == two.answers) for one, two in pairs]
    )
    return math.sqrt(np.square(weights[differs]).sum()) / weights.sum()
