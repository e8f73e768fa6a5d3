"""The objectives of models that add up scores: likelihood, squared error and hazard.

Each is a negative log-likelihood in nats. Scores and targets have a row for each output and a column for each row.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from antrules.kernels.arrays import Floats

_WIDEST_SCORE = 30.0  # beyond this, a probability is 0 or 1 for every purpose


@dataclass(frozen=True)
class Loss(ABC):
    """`targets` are what the scores' `means` should match."""

    targets: Floats
    weights: Floats

    @abstractmethod
    def start(self) -> Floats:
        """The best score for each output, if every row must have the same."""

    @abstractmethod
    def means(self, scores: Floats) -> Floats: ...

    @abstractmethod
    def variances(self, means: Floats) -> Floats: ...

    @abstractmethod
    def by_row(self, scores: Floats) -> Floats:
        """Each row's weighted loss, but for a constant."""

    def total(self, scores: Floats) -> float:
        return float(self.by_row(scores).sum())

    def derivatives(self, scores: Floats) -> tuple[Floats, Floats]:
        """How much each score should rise (the residuals), and how firmly it is held (the curvatures)."""
        means = self.means(scores)
        return self.weights * (self.targets - means), self.weights * self.variances(means)

    def constant_scores(self) -> Floats:
        return np.repeat(self.start()[:, None], len(self.weights), axis=1)

    def taught(self, scores: Floats, share: float) -> Self:
        """The targets, moved by this share towards what a teacher's scores expect."""
        return replace(self, targets=self.targets + share * (self.means(scores) - self.targets))

    def _mean_targets(self) -> Floats:
        return self.targets @ self.weights / self.weights.sum()


class Logistic(Loss):
    """One output: the log-odds of the event."""

    def start(self) -> Floats:
        share = self._mean_targets().clip(1e-9, 1 - 1e-9)
        return np.log(share / (1 - share))

    def means(self, scores: Floats) -> Floats:
        return 1 / (1 + np.exp(-scores.clip(-_WIDEST_SCORE, _WIDEST_SCORE)))

    def variances(self, means: Floats) -> Floats:
        return means * (1 - means)

    def by_row(self, scores: Floats) -> Floats:
        softplus = np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores)))
        return self.weights * (softplus - self.targets * scores)[0]


class Softmax(Loss):
    """An output for each class."""

    def start(self) -> Floats:
        return np.log(self._mean_targets() + 1e-9)

    def means(self, scores: Floats) -> Floats:
        odds = np.exp(scores - scores.max(axis=0))
        return odds / odds.sum(axis=0)

    def variances(self, means: Floats) -> Floats:
        return means * (1 - means)

    def by_row(self, scores: Floats) -> Floats:
        below_top = scores - scores.max(axis=0)
        return self.weights * (np.log(np.exp(below_top).sum(axis=0)) - (self.targets * below_top).sum(axis=0))


class Squares(Loss):
    """One output: the amount. The weights are divided by the variance of the noise."""

    def start(self) -> Floats:
        return self._mean_targets()

    def means(self, scores: Floats) -> Floats:
        return scores

    def variances(self, means: Floats) -> Floats:
        return np.ones_like(means)

    def by_row(self, scores: Floats) -> Floats:
        return self.weights * np.square(self.targets - scores)[0] / 2


@dataclass(frozen=True)
class Hazard(Loss):
    """One output: the log of the relative hazard. The targets are 1 for an event and 0 if censored.

    `exposures` are the baseline's cumulative hazard at each row's time. Given those, Cox's model is a Poisson one.
    """

    exposures: Floats

    def start(self) -> Floats:
        return np.log((self.targets @ self.weights + 1e-9) / (self.exposures @ self.weights + 1e-9))

    def means(self, scores: Floats) -> Floats:
        return self.exposures * np.exp(scores.clip(-_WIDEST_SCORE, _WIDEST_SCORE))

    def variances(self, means: Floats) -> Floats:
        return means

    def by_row(self, scores: Floats) -> Floats:
        return self.weights * (self.means(scores) - self.targets * scores)[0]
