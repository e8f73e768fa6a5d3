"""A predicate as a tree: its size, its text and its JSON. A plain test of one column is an ordinary `Condition`."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from msgspec import Struct, convert

from antrules.data.schema import Kind, Schema
from antrules.errors import InputError
from antrules.model.conditions import Condition, Operator
from antrules.model.predicates.functions import BOOLEAN, BUILT_IN, GEOMETRY, NUMBER, TEXT, Function
from antrules.model.storage import records
from antrules.model.text.phrases import condition_text, number_text, quote

COLUMN_TYPES = {Kind.NUMBER: NUMBER, Kind.CATEGORY: TEXT, Kind.ORDERED: TEXT, Kind.BOOLEAN: BOOLEAN}


@dataclass(frozen=True)
class Name:
    """A column's value."""

    column: str


@dataclass(frozen=True)
class Layer:
    """A collection of shapes that is stored with the model."""

    name: str


@dataclass(frozen=True)
class Call:
    function: Function
    arguments: tuple["Expression", ...]

    @property
    def size(self) -> int:
        return condition_count(self)


class _CallRecord(Struct):
    function: str
    of: list[Any]


Predicate = Call | Condition
Expression = Predicate | Name | Layer | float | str


def call(name: str, *arguments: Expression) -> Call:
    return Call(BUILT_IN[name], arguments)


def parts(expression: Expression) -> Iterator[Expression]:
    """The expression and everything within it."""
    yield expression
    if isinstance(expression, Call):
        for argument in expression.arguments:
            yield from parts(argument)


def standard_form(expression: Expression) -> Expression:
    """One form for all that print alike: `x > 3` is a plain test, and a run of AND or of OR nests to the left."""
    if not isinstance(expression, Call):
        return expression
    function = expression.function
    arguments = tuple(map(standard_form, expression.arguments))
    match arguments:
        case (Name(column), float() | int() as cut) if function.group == "compare":
            return Condition(column, Operator(function.name), float(cut))
        case (first, Call(inner, (second, third))) if function.group == "logic" and inner == function:
            return Call(function, (standard_form(Call(function, (first, second))), third))
    return Call(function, arguments)


def node_count(expression: Expression, schema: Schema) -> int:
    """`x > 3` is three nodes, `x is missing` two, and a Boolean column that is true one."""

    def nodes(part: Expression) -> int:
        if not isinstance(part, Condition):
            return 1
        if part.value is None:
            return 2
        return 1 if schema[part.column].kind is Kind.BOOLEAN and part.value == "true" else 3

    return sum(map(nodes, parts(expression)))


def condition_count(predicate: Expression) -> int:
    """The tests that AND, OR and NOT join. As elsewhere, each category of a set is one."""
    if isinstance(predicate, Call) and predicate.function.group == "logic":
        return sum(map(condition_count, predicate.arguments))
    return predicate.size if isinstance(predicate, Condition) else 1


def expression_text(expression: Expression, schema: Schema) -> str:
    """Brackets stand wherever operators mix, so that nobody needs to know which binds tighter."""
    match expression:
        case Condition():
            return condition_text(schema[expression.column], expression)
        case Name(column):
            return quote(column)
        case Layer(name):
            return f"layer {quote(name)}"
        case str():
            return quote(expression)
        case Call():
            return _call_text(expression, schema)
    return number_text(expression)


def _call_text(expression: Call, schema: Schema) -> str:
    function = expression.function
    texts = [expression_text(argument, schema) for argument in expression.arguments]
    if function.group not in ("logic", "compare", "arithmetic"):
        return f"{function.name}({', '.join(texts)})"
    if function.name == "not":
        return f"NOT ({texts[0]})"
    for at, argument in enumerate(expression.arguments):
        if isinstance(argument, Call) and argument.function.group == function.group:
            is_flat = function.group == "logic" and argument.function.name in (function.name, "not")
            texts[at] = texts[at] if is_flat else f"({texts[at]})"
    return f" {function.name.upper()} ".join(texts)


def checked_type(expression: Expression, schema: Schema, geometry: Collection[str], layers: Collection[str]) -> str:
    """The type of an expression. One that makes no sense is refused."""
    match expression:
        case Condition():
            expression.check(schema[expression.column])
            return BOOLEAN
        case Name(column):
            kind = schema[column].kind
            return GEOMETRY if column in geometry else COLUMN_TYPES.get(kind, kind)
        case Layer(name) if name in layers:
            return GEOMETRY
        case str():
            return TEXT
        case float() | int() if math.isfinite(expression):
            return NUMBER
        case Call(function, arguments):
            found = tuple(checked_type(argument, schema, geometry, layers) for argument in arguments)
            if found == function.arguments and _has_right_form(expression):
                return function.result
            raise InputError(f"{function.name!r} cannot take these arguments ({', '.join(found)})")
    raise InputError(f"{expression!r:.60} is neither a layer of the model nor a finite number")


def _has_right_form(expression: Call) -> bool:
    function = expression.function
    forms = tuple(map(type, expression.arguments))
    if function.group == "logic":
        return Name not in forms
    if function.group == "substring":
        return forms == (Name, str)
    if function.name == "count_intersecting":
        return forms == (Name, Layer)
    if function.group is None:
        return set(forms) == {Name}
    return function.group in ("compare", "arithmetic") or forms[0] is Name


def expression_record(expression: Expression) -> Any:
    match expression:
        case Condition():
            return records.condition_record(expression)
        case Name(column):
            return {"column": column}
        case Layer(name):
            return {"layer": name}
        case Call(function, arguments):
            return {"function": function.name, "of": list(map(expression_record, arguments))}
    return expression


def parse_expression(record: Any, schema: Schema) -> Expression:
    if not isinstance(record, dict):
        return record if isinstance(record, str) else convert(record, float)
    if "function" in record:
        found = convert(record, _CallRecord)
        return call(found.function, *(parse_expression(argument, schema) for argument in found.of))
    if "operator" in record:
        return convert(record, records.ConditionRecord).condition(schema)
    return Layer(convert(record["layer"], str)) if "layer" in record else Name(convert(record["column"], str))
