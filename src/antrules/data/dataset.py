"""Training data, checked and encoded: what every learner starts from."""

from collections import UserDict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.encoding import Values, factorize, learn_column
from antrules.data.frames import Frame, as_array, as_frame, as_series
from antrules.data.schema import Kind, Label, Schema, Target
from antrules.errors import InputError

_MANY_ROWS = 200_000


@dataclass(frozen=True)
class Dataset:
    """Encoded training rows.

    Attributes:
        values: Each column's encoded values, by name.
        labels: Each row's class, as a position in `target.classes`.
        weights: Each row's positive weight, or None when all are 1.
        groups: Each row's patient, customer or the like, numbered from 0, or None when rows are independent.
    """

    schema: Schema
    values: dict[str, Values]
    target: Target
    labels: NDArray[np.int64]
    weights: NDArray[np.float64] | None = None
    groups: NDArray[np.int64] | None = None

    @property
    def n_rows(self) -> int:
        return len(self.labels)

    @property
    def n_classes(self) -> int:
        return len(self.target.classes)

    @property
    def all_weights(self) -> NDArray[np.float64]:
        """`weights`, spelt out even when all are 1."""
        return np.ones(self.n_rows) if self.weights is None else self.weights

    def class_totals(self) -> NDArray[np.float64]:
        return np.bincount(self.labels, self.weights, self.n_classes).astype(np.float64)


def make_dataset(table: Any, labels: Any, sample_weight: Any = None) -> Dataset:
    """Encode a table and its class labels. Rows that weigh nothing are left out before anything is learnt."""
    frame, (series,), weights = labelled_rows(as_frame(table), [label_series(labels)], sample_weight)
    target, codes = encode_labels(series)
    if len(target.classes) < 2:
        raise InputError(f"{target.name!r} has only one class, {target.classes[0]!r}, so there is nothing to learn")
    schema, values = learn_schema(frame)
    return Dataset(schema, values, target, codes, weights)


def labelled_rows(
    frame: Frame, answers: Sequence[pd.Series], sample_weight: Any
) -> tuple[Frame, list[pd.Series], NDArray[np.float64] | None]:
    """The rows that weigh something, with their answers and weights. Every one of them must have its answers."""
    _check_shape(frame, answers[0])
    weights = row_weights(sample_weight, frame.n_rows)
    for series in answers:
        if (unlabelled := pd.isna(series.array) & (True if weights is None else weights > 0)).any():
            first = unlabelled.argmax() + 1
            raise InputError(
                f"{unlabelled.sum()} row(s) have no label (NaN), first row {first}; drop them or fill it in"
            )
    if weights is None or weights.all():
        return frame, list(answers), weights
    kept = np.flatnonzero(weights)
    return frame_rows(frame, kept), [series.iloc[kept] for series in answers], weights[kept]


def learn_schema(frame: Frame) -> tuple[Schema, dict[str, Values]]:
    columns = []
    values = _OnDemand() if frame.n_rows >= _MANY_ROWS else {}
    for position, name in enumerate(frame.names):
        cells = frame.cells(position)
        column, values[name] = learn_column(name, cells, frame)
        columns.append(column)
        is_plain = column.kind is Kind.NUMBER and isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "iuf"
        if isinstance(values, _OnDemand) and is_plain and not column.missing_words:
            values[name] = partial(np.ascontiguousarray, np.asarray(cells), np.float64)
    return Schema(tuple(columns), frame.named), cast(dict[str, Values], values)


class _OnDemand(UserDict[str, Any]):
    """Numbers are widened to float64 each time they are read, so that a large table is never held twice."""

    def __getitem__(self, name: str) -> Values:
        return self.data[name]() if callable(self.data[name]) else self.data[name]


def row_weights(sample_weight: Any, n_rows: int) -> NDArray[np.float64] | None:
    if sample_weight is None:
        return None
    try:
        weights = np.array(as_array(sample_weight), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError("sample_weight must hold numbers") from error
    if weights.shape != (n_rows,):
        raise InputError(f"sample_weight has shape {weights.shape}, but the table has {n_rows} rows")
    if (wrong := ~np.isfinite(weights) | (weights < 0)).any():
        raise InputError(f"sample_weight, row {wrong.argmax() + 1}: a weight must be finite and not negative")
    if not weights.any():
        raise InputError("sample_weight is zero for every row")
    return None if (weights == 1).all() else weights


def group_numbers(keys: pd.Series) -> NDArray[np.int64]:
    """Numbers from 0. A row without a key is a group of its own."""
    positions = factorize(keys)[0]
    return pd.factorize(np.where(positions < 0, -1 - np.arange(len(keys)), positions))[0].astype(np.int64)


def row_values(name: str, values: Any, n_rows: int, sample_weight: Any = None) -> pd.Series:
    """A value for each row, such as its group or its time, for the rows that weigh something."""
    if np.ndim(values) != 1:
        raise InputError(f"{name} must have one value for each row")
    series = as_series(values)
    if len(series) != n_rows:
        raise InputError(f"the table has {n_rows} rows, but {name} has {len(series)}")
    if (is_missing := series.isna().to_numpy()).any():
        raise InputError(f"{name}, row {is_missing.argmax() + 1}: the value is missing")
    weights = row_weights(sample_weight, n_rows)
    return series if weights is None else series[weights > 0]


def label_series(labels: Any) -> pd.Series:
    if labels is None:
        raise InputError("fitting requires y to be passed, but the target y is None")
    shape = labels.shape if hasattr(labels, "shape") else as_array(labels).shape
    if len(shape) == 2 and shape[1] == 1:
        frame = as_frame(labels)
        return frame.series(0).rename(frame.names[0] if frame.named else None)
    if len(shape) != 1:
        raise InputError(f"y must be one column of labels, but has shape {shape}")
    return as_series(labels)


def _check_shape(frame: Frame, labels: pd.Series) -> None:
    if frame.n_rows == 0:
        raise InputError("the table has no rows to learn from")
    if not frame.names:
        raise InputError(
            f"the table has 0 feature(s) (shape=({frame.n_rows}, 0)) while a minimum of 1 is required: "
            "there is no column to learn from"
        )
    if len(labels) != frame.n_rows:
        raise InputError(f"the table has {frame.n_rows} rows, but there are {len(labels)} labels")


def frame_rows(frame: Frame, rows: NDArray[np.intp]) -> Frame:
    return replace(frame, n_rows=len(rows), index=None, cells=lambda position: frame.series(position).iloc[rows])


def encode_labels(series: pd.Series) -> tuple[Target, NDArray[np.int64]]:
    name = "class" if series.name is None else str(series.name)
    positions, distinct = factorize(series)
    labels = {at: _as_label(name, distinct[at]) for at in np.flatnonzero(np.bincount(positions)).tolist()}
    classes = sorted_classes(labels.values())
    code_of = {label: code for code, label in enumerate(classes)}
    codes = np.zeros(len(distinct), np.int64)
    codes[list(labels)] = [code_of[label] for label in labels.values()]
    return Target(name, classes), codes[positions]


def sorted_classes(labels: Iterable[Label]) -> tuple[Label, ...]:
    return tuple(sorted(set(labels), key=lambda label: (isinstance(label, str), label)))


def _as_label(name: str, value: Any) -> Label:
    value = value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value
    if isinstance(value, complex):
        raise InputError(f"Complex data not supported (target {name!r})")
    if isinstance(value, float) and not value.is_integer():
        raise InputError(
            f"Unknown label type: {name!r} holds continuous numbers such as {value}, but a classifier needs "
            "classes; group the numbers into bands, or give them as text"
        )
    return value if isinstance(value, Label) else str(value)
