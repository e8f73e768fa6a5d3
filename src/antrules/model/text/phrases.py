"""Rules as text. Names and values are quoted whenever they could be mistaken for anything else."""

import json
import re
from collections.abc import Sequence
from datetime import datetime, time

from antrules.data.schema import Column, Kind, Label, Schema
from antrules.model.conditions import LOWER_BOUNDS, UPPER_BOUNDS, Condition, Conjunction, Operator

KEYWORDS = frozenset({"if", "then", "else", "and", "or", "not", "in", "is", "missing", "true", "false"})
WORD = re.compile(r"[^\W\d][\w.\-]*")
_MIRRORED = {Operator.ABOVE: "<", Operator.AT_LEAST: "<="}


def quote(text: str) -> str:
    """A plain word as it is; anything else in double quotes, with JSON's escapes."""
    if WORD.fullmatch(text) and text.lower() not in KEYWORDS:
        return text
    # What cannot be seen is escaped, so a value cannot break a line or steer a terminal.
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(letter if letter.isprintable() else json.dumps(letter)[1:-1] for letter in quoted)


def number_text(number: float) -> str:
    return repr(float(number)).removesuffix(".0")


def label_text(label: Label) -> str:
    return quote(label) if isinstance(label, str) else json.dumps(label)


def per_class_text(classes: Sequence[Label], amounts: Sequence[float]) -> str:
    """Such as `[bad: 12, good: 3]`. Classes with nothing are left out."""
    pairs = (
        f"{label_text(label)}: {number_text(amount)}" for label, amount in zip(classes, amounts, strict=True) if amount
    )
    return f"[{', '.join(pairs)}]"


def conjunction_text(schema: Schema, conjunction: Conjunction) -> str:
    """The conditions joined by AND. A lower bound followed by its upper bound reads `a < x <= b`."""
    parts: list[str] = []
    for previous, condition in zip((None, *conjunction), conjunction, strict=False):
        column = schema[condition.column]
        text = condition_text(column, condition)
        if previous and _is_interval(previous, condition):
            parts[-1] = f"{value_text(column, previous)} {_MIRRORED[previous.operator]} {text}"
        else:
            parts.append(text)
    return " AND ".join(parts)


def condition_text(column: Column, condition: Condition) -> str:
    test = f"{quote(condition.column)} {condition.operator}"
    return test if condition.value is None else f"{test} {value_text(column, condition)}"


def _is_interval(first: Condition, second: Condition) -> bool:
    is_pair = first.column == second.column and not isinstance(first.value, str)
    return is_pair and first.operator in LOWER_BOUNDS and second.operator in UPPER_BOUNDS


def value_text(column: Column, condition: Condition) -> str:
    value = condition.value
    if isinstance(value, tuple):
        return "{" + ", ".join(value_name(column, category) for category in value) + "}"
    if isinstance(value, str):
        return value_name(column, value)
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat()
    return number_text(condition.cut)


def value_name(column: Column, category: str) -> str:
    """A category as it is printed."""
    return category if column.kind is Kind.BOOLEAN else quote(category)


def percent_text(share: float) -> str:
    """A share for reading: as exact near 0% and 100% as it is in the middle."""
    percent = 100 * share
    margin = min(percent, 100 - percent)
    if margin < 0.005:
        return "<0.01%" if percent < 50 else ">99.99%"
    return f"{percent:.{0 if margin >= 10 else 1 if margin >= 0.1 else 2}f}%"
