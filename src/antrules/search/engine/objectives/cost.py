"""Expected cost: accuracy, where each kind of error has its own price."""

from dataclasses import dataclass, field

import numpy as np

from antrules.kernels.arrays import Floats
from antrules.search.engine.objectives.accuracy import Accuracy


@dataclass
class ExpectedCost(Accuracy):
    """`costs` has a row for each true class and a column for each answer. A right answer costs nothing."""

    score = "cost"

    costs: Floats = field(kw_only=True)

    @property
    def search_weights(self) -> tuple[float, ...]:
        """A row weighs as much as its worst answer would cost."""
        return tuple((self._worst * (self.class_weights or 1.0)).tolist())

    def rewards(self, memberships: Floats) -> Floats:
        return (1 - self.costs / self._worst[:, None]).T @ memberships

    def merits(self, evidence: Floats) -> Floats:
        return -evidence @ self.costs

    @property
    def _worst(self) -> Floats:
        return np.maximum(self.costs.max(axis=1), 1e-6 * self.costs.max())
