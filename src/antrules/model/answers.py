"""The right answers that a model is recounted against, encoded as the model knows them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.dataset import row_weights
from antrules.data.encoding import MISSING, Values, category_text, encode, encode_table, refuse_first
from antrules.data.frames import as_frame, as_series
from antrules.data.schema import Column, Kind, Schema, Target
from antrules.errors import InputError, listing

Weights = NDArray[np.float64] | None


def answer_columns(labels: Any, names: Sequence[str], n_rows: int) -> list[pd.Series]:
    """The named columns of a frame, the columns of an array, or a single series."""
    if np.ndim(labels) == 1:
        columns = [as_series(labels)]
    else:
        frame = as_frame(labels)
        by_name = frame.named and len(frame.names) > 1
        if absent := [name for name in names if by_name and name not in frame.names]:
            raise InputError(f"the labels have no column {listing(absent)}")
        columns = [frame.series(at) for at in (map(frame.names.index, names) if by_name else range(len(frame.names)))]
    if len(columns) != len(names):
        raise InputError(f"expected {len(names)} column(s) of labels, found {len(columns)}")
    if len(columns[0]) != n_rows:
        raise InputError(f"the table has {n_rows} rows, but there are {len(columns[0])} labels")
    if n_rows == 0:
        raise InputError("the table has no rows to count")
    return columns


def class_positions(target: Target, series: pd.Series) -> NDArray[np.intp]:
    codes = encode(Column(target.name, Kind.CATEGORY, tuple(map(category_text, target.classes))), series)
    refuse_first(target.name, series, codes == MISSING, "is not a label; drop the row or fill it in")
    refuse_first(target.name, series, codes == len(target.classes), f"is not a class ({listing(target.classes)})")
    return codes.astype(np.intp)


class LabelledRows(NamedTuple):
    """Encoded columns, with each row's class as a position, and its weight."""

    values: Mapping[str, Values]
    classes: NDArray[np.intp]
    weights: NDArray[np.float64]


def labelled_rows(
    schema: Schema, names: Sequence[str], target: Target, table: Any, labels: Any, sample_weight: Any
) -> LabelledRows:
    frame = as_frame(table)
    values = encode_table(schema, frame, names)
    (series,) = answer_columns(labels, [target.name], frame.n_rows)
    weights = row_weights(sample_weight, frame.n_rows)
    return LabelledRows(values, class_positions(target, series), np.ones(frame.n_rows) if weights is None else weights)
