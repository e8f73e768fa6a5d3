"""The rows of one fit with their answers, and how a model does on some of them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from antrules.data.dataset import Dataset
from antrules.data.metrics import auc_pairs, concordant_pairs
from antrules.data.splits import Dealer, Fold, Part
from antrules.kernels.arrays import Floats
from antrules.model.matching import Matcher
from antrules.model.rule_model import RuleModel

# The scores of each task, its usual one first.
SCORES = {"classes": ("accuracy", "auc", "log_loss"), "amount": ("r2",), "survival": ("concordance",)}
LOSSES = ("log_loss",)
_LEAST_PROBABILITY = 1e-12


class Problem(NamedTuple):
    """`numbers` are amounts, or times and events. For classes there are none, and the data set has the labels."""

    dataset: Dataset
    numbers: Floats | None = None

    @property
    def answers(self) -> NDArray[Any]:
        return self.dataset.labels if self.numbers is None else self.numbers

    def part(self, part: Part) -> "Problem":
        return Problem(part.of(self.dataset), None if self.numbers is None else self.numbers[part.rows])

    def folds(self, seed: int, order: Floats | None = None) -> list[Fold]:
        """Five, or on a large table one."""
        dealer = Dealer(self.dataset, self.numbers, order)
        return dealer.deal(seed=seed)[-1 if dealer.is_large else 0 :]


class HeldOut(NamedTuple):
    """A model's results on rows that it did not see, or several models' joined."""

    answers: NDArray[Any]
    weights: Floats
    predictions: NDArray[Any]  # a class is a position
    probabilities: Floats

    @classmethod
    def of(cls, model: RuleModel, rows: Problem) -> "HeldOut":
        decisions = model.decide(Matcher.for_dataset(rows.dataset))
        says = decisions.says
        if says.choices is None:
            predictions = decisions.by_row(model.outcome.predictions(says))
            return cls(rows.answers, rows.dataset.all_weights, predictions, np.empty((len(predictions), 0)))
        probabilities = decisions.by_row(model.outcome.probabilities(says))
        return cls(rows.answers, rows.dataset.all_weights, decisions.by_row(says.choices), probabilities)

    def score(self, name: str) -> float:
        answers, weights, predictions, probabilities = self
        if name == "accuracy":
            return float(np.average(predictions == answers, weights=weights))
        if name == "log_loss":
            own = probabilities[np.arange(len(answers)), answers]
            return float(np.average(-np.log(np.maximum(own, _LEAST_PROBABILITY)), weights=weights))
        if name == "auc":
            each = (auc_pairs(answers == at, probabilities[:, at], weights) for at in np.unique(answers).tolist())
            return float(np.mean([pairs.share for pairs in each]))
        if name == "concordance":
            return concordant_pairs(answers[:, 0], answers[:, 1] == 1, predictions, weights).share
        variance = np.average(np.square(answers - np.average(answers, weights=weights)), weights=weights)
        return float(1 - np.average(np.square(answers - predictions), weights=weights) / (variance or np.nan))


def mean_score(folds: list[HeldOut], name: str) -> float:
    """Over the folds that have one, by their weight. Two folds' models may not score on the same scale."""
    scores = np.array([fold.score(name) for fold in folds])
    is_known = ~np.isnan(scores)
    weights = np.array([fold.weights.sum() for fold in folds])
    return float(np.average(scores[is_known], weights=weights[is_known])) if is_known.any() else np.nan
