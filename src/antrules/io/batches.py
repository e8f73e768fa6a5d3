"""Encoding a stream batch by batch, as new categories and classes arrive."""

from dataclasses import replace
from typing import Any

import numpy as np

from antrules.data.dataset import Dataset, encode_labels, label_series, labelled_rows, learn_schema, sorted_classes
from antrules.data.encoding import MISSING, Values, category_text, encode, factorize, locate_columns
from antrules.data.frames import Cells, Frame, as_series
from antrules.data.schema import Column, Kind, Schema, Target

# Keeps memory bounded on a stream of identifiers. Later categories count as missing in training.
_MAX_CATEGORIES = 10_000


def encode_batch(frame: Frame, labels: Any, schema: Schema | None, known: Target | None) -> Dataset:
    """The first batch settles each column's kind. A category keeps its code for good, and classes stay sorted."""
    frame, (series,), _ = labelled_rows(frame, [label_series(labels)], None)
    target, codes = encode_labels(series)
    if known is not None and known.classes != target.classes:
        classes = sorted_classes((*known.classes, *target.classes))
        codes = np.array([classes.index(label) for label in target.classes])[codes]
        target = Target(known.name, classes)
    if schema is None:
        schema, values = learn_schema(frame)
        # One batch cannot show that the stream has no blanks.
        columns = tuple(replace(column, had_blanks=None) for column in schema.columns)
        return Dataset(replace(schema, columns=columns), values, target, codes)
    encoded = [
        _grown(schema[name], frame.cells(at)) for name, at in locate_columns(schema, frame, schema.positions).items()
    ]
    columns = tuple(column for column, _ in encoded)
    schema = schema if columns == schema.columns else replace(schema, columns=columns)
    return Dataset(schema, {column.name: values for column, values in encoded}, target, codes)


def _grown(column: Column, cells: Cells) -> tuple[Column, Values]:
    values = encode(column, cells)
    if column.is_continuous or not (is_new := values == len(column.categories)).any():
        return column, values
    if column.kind is Kind.CATEGORY:
        arrivals = dict.fromkeys(map(category_text, factorize(as_series(cells)[is_new].astype(object))[1]))
        column = replace(
            column, categories=(*column.categories, *arrivals)[: max(_MAX_CATEGORIES, len(column.categories))]
        )
        values = encode(column, cells)
    return column, np.where(values == len(column.categories), MISSING, values).astype(values.dtype)
