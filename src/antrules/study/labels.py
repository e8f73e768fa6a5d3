"""Reading the labels of a table that a model is applied to."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from antrules.data.encoding import category_text
from antrules.data.schema import Column, Kind, Notation, Schema, Target
from antrules.data.spellings import merge_spellings
from antrules.errors import InputError
from antrules.io.inference.measures import whole_if_possible
from antrules.model.base import Model
from antrules.study.tasks import HIERARCHY


def labelled_rows(table: pd.DataFrame, targets: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """The rows that have a label, and a notice if any had none."""
    is_labelled = table[targets].notna().all(axis=1)
    if not is_labelled.any():
        raise InputError(f"no row has a value of {targets[0]!r}" if len(table) else "the table has no rows")
    if is_labelled.all():
        return table, []
    table = table[is_labelled].reset_index(drop=True)
    for name in targets:
        if table[name].dtype.kind == "f":  # only the blanks made floats of 0 and 1
            table[name] = whole_if_possible(table[name].to_numpy())
    return table, [f"Dropped {(~is_labelled).sum()} row(s) without a label."]


def label_columns(model: Model, names: Sequence[str]) -> list[Column]:
    """The labels are read as in training, like the other columns, so that 007 stays a code and NA a region."""
    notations = [column.notation for column in model.schema.columns if column.notation]
    usual = Notation(missing=notations[0].missing if notations else ())
    if targets := model.class_targets:
        return [_class_column(name, target, usual) for name, target in zip(names, targets, strict=True)]
    if model.task == HIERARCHY:
        return [Column(name, Kind.CATEGORY, notation=usual) for name in names]
    # A model does not record how its target was written; it was most likely like the other numbers.
    marks = {notation.decimal for notation in notations} - {None}
    usual = replace(usual, decimal=marks.pop() if len(marks) == 1 else None)
    return [Column(name, Kind.NUMBER, notation=None if usual == Notation() else usual) for name in names[:1]]


def with_labels(schema: Schema, labels: Sequence[Column]) -> Schema:
    added = [column for column in labels if column.name not in schema.positions]
    return replace(schema, columns=(*schema.columns, *added))


def respelt(labels: pd.DataFrame, answers: Sequence[Column]) -> pd.DataFrame:
    return labels.assign(**{column.name: _respelt(labels[column.name], column) for column in answers})


def _class_column(name: str, target: Target, notation: Notation) -> Column:
    types = set(map(type, target.classes))
    kind = Kind.BOOLEAN if types == {bool} else Kind.CATEGORY
    return Column(name, kind, tuple(map(category_text, target.classes)), coded=types <= {int, float}, notation=notation)


def _respelt(labels: pd.Series, column: Column) -> pd.Series:
    """A class keeps no spellings of its own, so Yes is matched to yes as it would have been in training."""
    if column.kind is not Kind.CATEGORY or not column.categories:
        return labels
    merged = merge_spellings(dict.fromkeys(map(str, labels.unique()), 1) | dict.fromkeys(column.categories, 2))
    classes = {other: usual for usual, others in merged.items() for other in others if other not in column.codes}
    return labels.astype(object).replace(classes)
