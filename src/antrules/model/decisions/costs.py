"""The costs of errors, in the forms that users give them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.encoding import category_text
from antrules.data.schema import Target
from antrules.errors import InputError, unknown_name
from antrules.parameters import require_number

_FORMS = (
    "{class: the cost of missing it}, {true class: {answer: cost}}, or a square table with a row for each true class"
)


def cost_matrix(target: Target, costs: Any) -> NDArray[np.float64]:
    """A row for each true class and a column for each answer, less the cost of the right answer.

    An error that a mapping leaves out costs 1.
    """
    size = len(target.classes)
    if isinstance(costs, pd.DataFrame):
        costs = costs.to_numpy() if isinstance(costs.columns, pd.RangeIndex) else costs.to_dict("index")
    if isinstance(costs, pd.Series):
        costs = costs.to_dict()
    if isinstance(costs, Mapping):
        matrix = 1 - np.eye(size)
        for key, given in costs.items():
            for truth, answer, cost in _entries(target, key, given):
                require_number(f"the cost for {target.classes[truth]!r}", cost, -1e12, 1e12)
                matrix[truth, answer] = cost
    else:
        try:
            matrix = np.array(costs, np.float64)
        except (TypeError, ValueError):
            matrix = np.empty((0, 0))
        if matrix.shape != (size, size) or not np.isfinite(matrix).all():
            raise InputError(f"costs must be {_FORMS}, for the {size} classes")
    matrix -= matrix.diagonal()[:, None].copy()
    if (matrix < 0).any() or not matrix.any():
        raise InputError("costs: no wrong answer may cost less than the right one, and some must cost more")
    return matrix


def cutoff_costs(event: int, cutoff: float) -> NDArray[np.float64]:
    """The costs under which the event is the cheaper answer from this probability upwards."""
    costs = np.zeros((2, 2))
    costs[1 - event, event] = cutoff
    costs[event, 1 - event] = 1 - cutoff
    return costs


def class_position(target: Target, label: Any, what: str) -> int:
    """A label also matches as text, which is all that JSON keys and the command line can give."""
    for position, own in enumerate(target.classes):
        if label in (own, str(own), category_text(own)) or category_text(label) == own:
            return position
    raise unknown_name(what, label, map(str, target.classes))


def _entries(target: Target, key: Any, given: Any) -> list[tuple[int, int, Any]]:
    def position(label: Any) -> int:
        return class_position(target, label, "class in costs,")

    if isinstance(key, tuple) and len(key) == 2:
        return [(position(key[0]), position(key[1]), given)]
    truth = position(key)
    if isinstance(given, Mapping):
        return [(truth, position(answer), cost) for answer, cost in given.items()]
    return [(truth, answer, given) for answer in range(len(target.classes)) if answer != truth]
