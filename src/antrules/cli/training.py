"""From a table to a learner's inputs, with safe defaults."""

import ast
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import pandas as pd

from antrules.cli.tables import labelled_rows
from antrules.data.dataset import group_numbers
from antrules.data.frames import HIERARCHIES, NOTICES, USE, as_frame
from antrules.data.identifiers import find_identifiers
from antrules.data.targets import make_inputs
from antrules.errors import InputError, listing, unknown_name

_WORDS = {"true": True, "false": False, "none": None}


class Training(NamedTuple):
    table: pd.DataFrame
    labels: Any  # a series, or a frame for several targets
    notices: list[str]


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


def prepare(table: pd.DataFrame, targets: Sequence[str], use: Collection[str], is_classifier: bool) -> Training:
    """Split off the target, drop the rows without one, and leave identifiers out."""
    for name in (*targets, *use):
        if name not in table.columns:
            raise unknown_name("column", name, table.columns)
    if len(table.columns) < 2:
        raise InputError("there must be a target and at least one other column; check --delimiter")
    names = list(targets) or [table.columns[-1]]
    table, dropped = labelled_rows(table, names)
    notices = [*table.attrs.get(NOTICES, ()), *dropped]
    labels: Any = table[names] if len(names) > 1 else table[names[0]]
    if is_classifier and len(names) == 1 and names[0] not in table.attrs.get(HIERARCHIES, ()):
        notices += _check_classes(labels)
    table = table.drop(columns=names)
    inputs, (answers,) = make_inputs(as_frame(table), [pd.DataFrame(labels).iloc[:, 0]], None)
    if identifiers := find_identifiers(inputs, use, group_numbers(answers)).left_out:
        notices.append(
            f"Left out {listing(identifiers)}: an identifier names rows and predicts nothing about new ones. "
            "To use one anyway, name it with --use."
        )
    table = table.drop(columns=identifiers)
    table.attrs[USE] = tuple(table.columns)  # settled here, for every fold alike
    return Training(table, labels, notices)


def _check_classes(labels: pd.Series) -> list[str]:
    name, n_distinct = labels.name, labels.nunique()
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
