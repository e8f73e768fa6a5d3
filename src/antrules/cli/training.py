"""From a table to a learner's inputs, with safe defaults."""

import ast
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from cyclopts import Parameter

from antrules.data.frames import HIERARCHIES, NOTICES, USE
from antrules.errors import InputError, unknown_name
from antrules.study.labels import labelled_rows
from antrules.study.sources import target_columns
from antrules.study.tables import Table, labelled_table, settled
from antrules.study.tasks import CLASSES, LABELS, SURVIVAL

_WORDS = {"true": True, "false": False, "none": None}
_MOST_NUMBERED_CLASSES = 20


@Parameter(name="*", group="Columns that are not predictors")
@dataclass(frozen=True, kw_only=True)
class Roles:
    """Columns that say more about each row.

    Attributes:
        group: The column that names each row's patient or customer. A group stays in one fold.
        order: The column of dates or times. Results are then measured on later rows.
        weight: The column of weights or counts.
        duration: For survival, the column of times. The target is then the event, 1 or 0.
    """

    group: str | None = None
    order: str | None = None
    weight: str | None = None
    duration: str | None = None

    def check_kept(self, ignore: Collection[str], others: Sequence[str | None]) -> None:
        if both := set(ignore) & {self.group, self.order, self.weight, self.duration, *others}:
            raise InputError(f"{both.pop()!r} cannot be both used and ignored")


def parse_settings(assignments: Sequence[str]) -> dict[str, Any]:
    """`name=value` pairs. A value is a number, true, false, none, a Python list or dict, or else text."""
    settings = {}
    for assignment in assignments:
        name, equals, text = (part.strip() for part in assignment.partition("="))
        if not (name and equals and text):
            raise InputError(f"--set needs name=value, not {assignment!r}")
        try:
            value = _WORDS[text.lower()] if text.lower() in _WORDS else ast.literal_eval(text)
        except (ValueError, SyntaxError, TypeError):
            value = text
        settings[name.replace("-", "_")] = value
    return settings


def prepare(
    frame: pd.DataFrame, name: str, task: str, targets: Sequence[str], use: Collection[str], roles: Roles
) -> Table:
    """Split off the target, drop the rows without one, and keep only the predictors."""
    others = [roles.group, roles.order, roles.weight]
    for column in (*targets, *use, *others):
        if column is not None and column not in frame.columns:
            raise unknown_name("column", column, frame.columns)
    if roles.duration and task != SURVIVAL:
        raise InputError("--duration needs a survival --algorithm")
    if len(targets) > 1 and task != LABELS:
        raise InputError("only a multi-label --algorithm takes more than one --target")
    asked: list[str | None] = [*targets] or [None]
    names = [column for target in asked for column in target_columns(frame.columns, target, roles.duration, others)]
    frame, dropped = labelled_rows(frame, names)
    notices = [*frame.attrs.get(NOTICES, ()), *dropped]
    if task == CLASSES and names[0] not in frame.attrs.get(HIERARCHIES, ()):
        notices += _check_classes(frame[names[0]])
    inputs = frame.drop(columns=names)
    inputs.attrs[USE] = tuple(use)
    answers = frame[names] if len(names) > 1 else frame[names[0]]
    table = labelled_table(name, inputs, answers, task, groups=roles.group, order=roles.order, weights=roles.weight)
    table = settled(replace(table, notices=tuple(notices)))
    return replace(table, inputs=table.predictors, left_out=())


def is_amount(frame: pd.DataFrame, targets: Sequence[str], roles: Roles) -> bool:
    """Whether the one target holds numbers that cannot be classes: fractions, or too many different ones."""
    if len(targets) > 1 or not set(targets) <= set(frame.columns):
        return False
    others = [roles.group, roles.order, roles.weight]
    values = frame[target_columns(frame.columns, next(iter(targets), None), None, others)[0]].dropna()
    return values.dtype.kind in "iuf" and bool((values % 1 != 0).any() or values.nunique() > _MOST_NUMBERED_CLASSES)


def _check_classes(labels: pd.Series) -> list[str]:
    name = labels.name
    n_distinct = labels.nunique()
    if labels.dtype.kind not in "iufM":
        if n_distinct > max(20, len(labels) / 2):
            raise InputError(f"the target {name!r} has a different value in most rows; choose another with --target")
        return []
    is_fractional = labels.dtype.kind == "f" and (labels % 1 != 0).any()
    if is_fractional or labels.dtype.kind == "M" or n_distinct > max(20, min(100, len(labels) / 20)):
        raise InputError(
            f"the target {name!r} is numeric, with {n_distinct} different values, but a classifier needs classes; "
            "choose a regression --algorithm or another --target, or name it with --categorical"
        )
    return [f"The target {name!r} is numeric; each of its {n_distinct} values is taken as a class."] * (n_distinct > 10)
