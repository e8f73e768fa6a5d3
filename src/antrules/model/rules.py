"""What every rule has, and the arithmetic that follows from counts."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from antrules.errors import InputError
from antrules.model.conditions import Conjunction

TIE_MARGIN = 1e-9
_POINT_DIGITS = 14


@dataclass(frozen=True)
class Antecedent:
    """The conditions that must all hold. In an evolved rule, the one condition may be a whole expression."""

    conditions: Conjunction

    @property
    def size(self) -> int:
        return sum(condition.size for condition in self.conditions)

    @property
    def measured_columns(self) -> tuple[str, ...]:
        """The columns whose values enter the rule's outcome."""
        return ()


@dataclass(frozen=True)
class Rule(Antecedent):
    """IF all the conditions hold THEN the class at position `prediction`.

    Attributes:
        counts: For each class, the weight of the training rows that the rule decides (in a set: covers).
        quality: The search's score, kept only by a set that settles conflicts with it.
        weight: The rule's say, kept only where rules vote.
        is_fixed: A person wrote the rule, so no cut-off changes its class.
    """

    prediction: int
    counts: tuple[float, ...] = ()
    quality: float | None = None
    weight: float | None = None
    is_fixed: bool = False


def probabilities(evidence: NDArray[np.float64], predictions: NDArray[np.intp]) -> NDArray[np.float64]:
    """Normalise each row of evidence. Where the predicted class ties for the lead, it leads by a hair."""
    shares = evidence / evidence.sum(axis=1, keepdims=True)
    own = (np.arange(len(shares)), predictions)
    leaders = shares >= shares.max(axis=1, keepdims=True) - TIE_MARGIN / 2
    leaders &= leaders[own][:, None]
    n_leaders = np.maximum(1, leaders.sum(axis=1, keepdims=True))
    hair = np.where(n_leaders > 1, TIE_MARGIN, 0.0)
    shares = np.where(leaders, ((shares * leaders).sum(axis=1, keepdims=True) - hair) / n_leaders, shares)
    shares[own] += hair[:, 0]
    return shares


def require_class_weights(weights: tuple[float, ...] | None, n_classes: int) -> None:
    if weights is not None and (len(weights) != n_classes or not all(1e-100 < weight < 1e100 for weight in weights)):
        raise InputError("the class weights need a positive number for each class")


def rarer_class(totals: NDArray[Any]) -> int:
    """The position of the rarer of two classes, or of the second if they are equally common."""
    return int(totals[1] <= totals[0])


def rounded(weights: NDArray[Any]) -> tuple[float, ...]:
    """Weights as they are stored and printed: whole numbers as they are, others to six digits."""
    return tuple(float(weight if weight % 1 == 0 else f"{weight:.6g}") for weight in weights.tolist())


def to_digits(number: float, n_digits: int) -> float:
    """The number to so many significant digits."""
    return float(f"{number:.{n_digits}g}") + 0.0


def as_points(amounts: NDArray[np.float64]) -> tuple[NDArray[np.float64], float]:
    """Amounts as whole numbers of points, and the points in one unit.

    Whole numbers add up exactly in any order, so Python and every database see the same ties.
    """
    total = amounts.sum()
    if total < 1e-250:
        return np.zeros_like(amounts), 1.0
    places = _POINT_DIGITS - math.ceil(math.log10(total))
    points = np.rint(amounts * 10.0**places)
    while not (points % 10).any():
        points /= 10
        places -= 1
    return points, 10.0**places
