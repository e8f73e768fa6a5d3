"""The rows that each rule counts in its brackets."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from antrules.model.answers import Weights


class Coverage(ABC):
    @abstractmethod
    def __iter__(self) -> Iterator[NDArray[np.bool_]]:
        """Each rule's rows."""

    def counts(self, classes: NDArray[Any], n_classes: int, weights: Weights) -> NDArray[np.float64]:
        """The weight of each rule's rows in each class."""
        found = [np.bincount(classes[rows], None if weights is None else weights[rows], n_classes) for rows in self]
        return np.array(found, np.float64).reshape(-1, n_classes)

    def sums(self, amounts: NDArray[np.float64]) -> NDArray[np.float64]:
        return self.counts(np.zeros(len(amounts), np.intp), 1, amounts)[:, 0]


class Partition(Coverage):
    """Each row belongs to the one rule that decides it."""

    def __init__(self, deciding: NDArray[np.intp], n_rules: int) -> None:
        self.deciding = deciding
        self._n_rules = n_rules

    def __iter__(self) -> Iterator[NDArray[np.bool_]]:
        return (self.deciding == position for position in range(self._n_rules))

    def counts(self, classes: NDArray[Any], n_classes: int, weights: Weights) -> NDArray[np.float64]:
        cells = self.deciding * n_classes + classes
        return np.bincount(cells, weights, self._n_rules * n_classes).astype(np.float64).reshape(-1, n_classes)


class Overlap(Coverage):
    """A row belongs to every rule that it matches. The rows are worked out when needed, one rule at a time."""

    def __init__(self, covers: Callable[[], Iterable[NDArray[np.bool_]]]) -> None:
        self._covers = covers

    def __iter__(self) -> Iterator[NDArray[np.bool_]]:
        return iter(self._covers())
