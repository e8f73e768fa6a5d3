"""What another model says of each row, in one form: from the model itself, or from columns of its predictions."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.dataset import encode_labels, sorted_classes
from antrules.data.encoding import refuse_first
from antrules.data.frames import as_series
from antrules.data.schema import Label
from antrules.data.targets import label_columns, numbers_of
from antrules.errors import InputError, unknown_name
from antrules.study.tasks import CLASSES, task_of

PROBABILITIES = "probabilities"
NUMBERS = "numbers"
KINDS = (CLASSES, PROBABILITIES, NUMBERS)

_NAME = "prediction"
_MOST_NUMBERED_CLASSES = 10
# Probabilities that were saved to two decimals need not add up exactly.
_ROUNDING = 0.03
_OWN_HEADING = re.compile(r"probability\((.*)\)")


class Original(NamedTuple):
    """`values` has, for each row: a position in `classes`, a probability of each of them, or a number."""

    kind: str
    name: str
    values: NDArray[Any]
    classes: tuple[Label, ...] = ()


def read_original(source: Any, table: Any, kind: str | None) -> Original:
    """`source` is a fitted estimator, a column of predictions, or a column of probabilities for each class."""
    if kind is not None and kind not in KINDS:
        raise unknown_name("kind", kind, KINDS)
    if hasattr(source, "predict"):
        return _ask(source, table, kind)
    if np.ndim(source) == 1:
        return _one_column(as_series(source), kind)
    if np.ndim(source) != 2:
        raise InputError(f"imitate needs a fitted estimator or its predictions, not a {type(source).__name__}")
    columns = label_columns(source)
    if len(columns) == 1:
        return _one_column(columns[0], kind)
    if kind not in (None, PROBABILITIES):
        raise InputError(f"several columns can only be the probabilities of classes, not {kind}")
    names = [str(column.name) for column in columns]
    classes = [found[1] if (found := _OWN_HEADING.fullmatch(name)) else name for name in names]
    return _probabilities(_NAME, columns, classes if hasattr(source, "columns") else list(range(len(columns))))


def _ask(estimator: Any, table: Any, kind: str | None) -> Original:
    task = task_of(estimator)
    has_probabilities = task in (CLASSES, None) and hasattr(estimator, "predict_proba")
    if kind in (None, PROBABILITIES) and has_probabilities:
        columns = label_columns(np.asarray(estimator.predict_proba(table)))
        classes = getattr(estimator, "classes_", getattr(estimator, "classes", range(len(columns))))
        return _probabilities(_NAME, columns, np.asarray(classes).tolist())
    predicted = np.asarray(estimator.predict(table))
    if predicted.ndim == 2 and predicted.shape[1] == 1:
        predicted = predicted[:, 0]
    if kind is None and task is not None:
        kind = CLASSES if task == CLASSES else NUMBERS
    if kind == PROBABILITIES and task == CLASSES:
        raise InputError(f"this {type(estimator).__name__} gives no probabilities; imitate its classes")
    return read_original(predicted, table, kind)


def _one_column(column: pd.Series, kind: str | None) -> Original:
    name = _NAME if column.name is None else str(column.name)
    if not len(column):
        raise InputError("there are no predictions to imitate")
    refuse_first(name, column, column.isna().to_numpy(), "is not a prediction; drop the row or fill it in")
    if column.nunique() < 2:
        raise InputError(f"{name!r} is the same in every row, so there is nothing to explain")
    kind = kind or _likely_kind(column)
    if kind == CLASSES:
        target, codes = encode_labels(column)
        return Original(kind, name, codes, target.classes)
    numbers = numbers_of(name, column)
    if kind == NUMBERS:
        return Original(kind, name, numbers)
    refuse_first(name, column, (numbers < 0) | (numbers > 1), "is not a probability")
    return Original(kind, name, np.column_stack([1 - numbers, numbers]), (0, 1))


def _likely_kind(column: pd.Series) -> str:
    if column.dtype.kind not in "iuf":
        return CLASSES
    if (column % 1 == 0).all():
        return CLASSES if column.nunique() <= _MOST_NUMBERED_CLASSES else NUMBERS
    return PROBABILITIES if column.between(0, 1).all() else NUMBERS


def _probabilities(name: str, columns: list[pd.Series], classes: list[Label]) -> Original:
    shares = np.column_stack([numbers_of(str(column.name), column) for column in columns])
    totals = shares.sum(axis=1, keepdims=True)
    if (wrong := (np.abs(totals[:, 0] - 1) > _ROUNDING) | (shares < 0).any(axis=1)).any():
        raise InputError(f"row {wrong.argmax() + 1}: the classes' probabilities must be 0 or more, and add up to 1")
    if not len(shares) or not np.ptp(shares, axis=0).any():
        raise InputError("the probabilities are the same in every row, so there is nothing to explain")
    ordered = sorted_classes(classes)
    if len(ordered) != len(columns):
        raise InputError("each column of probabilities needs a class of its own")
    return Original(PROBABILITIES, name, (shares / totals)[:, [classes.index(label) for label in ordered]], ordered)
