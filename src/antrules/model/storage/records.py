"""The parts that models share, as JSON values and back. Parsing checks every type: a file may be damaged."""

import math
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from msgspec import Struct, convert

from antrules.data.schema import Kind, Label, Schema, Target
from antrules.model.conditions import Condition, Conjunction, Operator, Value

Record = Mapping[str, Any]


class _TargetRecord(Struct):
    name: str
    classes: tuple[Label, ...]


class ConditionRecord(Struct):
    column: str
    operator: Operator
    value: float | str | tuple[str, ...] | None

    def condition(self, schema: Schema) -> Condition:
        return Condition(self.column, self.operator, parse_value(self.value, schema[self.column].kind))


def target_record(target: Target) -> Record:
    return {"name": target.name, "classes": target.classes}


def parse_target(record: Record) -> Target:
    found = convert(record, _TargetRecord)
    if any(isinstance(label, float) and not math.isfinite(label) for label in found.classes):
        raise ValueError("a class cannot be infinite")
    if len(set(found.classes)) < len(found.classes):
        raise ValueError("a class is listed twice")
    return Target(found.name, found.classes)


def parse_class(label: Any, target: Target) -> int:
    if label not in target.classes:
        raise ValueError(f"{label!r:.60} is not one of the classes")
    return target.classes.index(label)


def conjunction_record(conjunction: Conjunction) -> list[Record]:
    return [condition_record(condition) for condition in conjunction]


def parse_conjunction(records: Any, schema: Schema) -> Conjunction:
    return tuple(found.condition(schema) for found in convert(records, list[ConditionRecord]))


def condition_record(condition: Condition) -> Record:
    return {"column": condition.column, "operator": condition.operator.value, "value": value_record(condition.value)}


def value_record(value: Value) -> Any:
    return value.isoformat() if isinstance(value, datetime) else value


def parse_value(value: Value, kind: Kind) -> Value:
    return datetime.fromisoformat(value) if kind is Kind.DATE and isinstance(value, str) else value
