"""The parts that models share, as JSON values and back. Parsing checks every type: a file may be damaged."""

import math
from collections.abc import Mapping
from datetime import datetime
from typing import Any, TypeVar

from antrules.data.schema import Kind, Label, Schema, Target
from antrules.model.conditions import Condition, Conjunction, Operator

Record = Mapping[str, Any]
Expected = TypeVar("Expected")


def target_record(target: Target) -> Record:
    return {"name": target.name, "classes": target.classes}


def parse_target(record: Record) -> Target:
    classes = expect(record["classes"], list)
    if not all(isinstance(label, Label) for label in classes):
        raise ValueError("a class must be text, a number, true or false")
    if any(isinstance(label, float) and not math.isfinite(label) for label in classes):
        raise ValueError("a class cannot be infinite")
    _require_distinct(classes, "class")
    return Target(expect(record["name"], str), tuple(classes))


def parse_class(label: Any, target: Target) -> int:
    if label not in target.classes:
        raise ValueError(f"{label!r:.60} is not one of the classes")
    return target.classes.index(label)


def conjunction_record(conjunction: Conjunction) -> list[Record]:
    return [condition_record(condition) for condition in conjunction]


def parse_conjunction(records: Any, schema: Schema) -> Conjunction:
    return tuple(parse_condition(record, schema) for record in expect(records, list))


def condition_record(condition: Condition) -> Record:
    value = condition.value.isoformat() if isinstance(condition.value, datetime) else condition.value
    return {"column": condition.column, "operator": condition.operator.value, "value": value}


def parse_condition(record: Record, schema: Schema) -> Condition:
    column, value = schema[expect(record["column"], str)], record["value"]
    if isinstance(value, list):
        value = parse_texts(value)
    elif value is not None and column.kind is Kind.DATE:
        value = datetime.fromisoformat(value)
    elif value is not None and not isinstance(value, str):
        value = parse_number(value)
    return Condition(column.name, Operator(record["operator"]), value)


def parse_number(value: Any) -> float:
    return parse_numbers([value])[0]


def parse_numbers(values: Any) -> tuple[float, ...]:
    if not all(type(value) in (int, float) for value in expect(values, list)):
        raise TypeError(f"expected numbers, found {values!r:.60}")
    return tuple(map(float, values))


def expect(value: Any, kind: type[Expected]) -> Expected:
    if not isinstance(value, kind):
        raise TypeError(f"expected {kind.__name__}, found {value!r:.60}")
    return value


def parse_texts(values: Any) -> tuple[str, ...]:
    return tuple(expect(value, str) for value in expect(values, list))


def _require_distinct(values: list[Any], what: str) -> None:
    if len(set(values)) < len(values):
        raise ValueError(f"a {what} is listed twice")
