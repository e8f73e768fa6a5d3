"""What the commands that apply a model to a table share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from antrules.data.blanks import NewBlanks, allow_blank
from antrules.data.encoding import category_text
from antrules.data.schema import Column, Kind, Notation, Schema, Target
from antrules.model.base import Model
from antrules.study.tasks import HIERARCHY


@contextmanager
def counting_blanks(model: Model, allowed: Sequence[str]) -> Iterator[NewBlanks]:
    """The command checks the whole table for blanks, so the model need not check each batch."""
    exempt = {model.schema[name].name for name in allowed}
    with allow_blank(*model.used_columns):
        yield NewBlanks(model.schema[name] for name in model.used_columns if name not in exempt)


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


def _class_column(name: str, target: Target, notation: Notation) -> Column:
    types = set(map(type, target.classes))
    kind = Kind.BOOLEAN if types == {bool} else Kind.CATEGORY
    return Column(name, kind, tuple(map(category_text, target.classes)), coded=types <= {int, float}, notation=notation)
