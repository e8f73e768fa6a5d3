"""Conditions in plain words."""

from antrules.data.schema import Column, Kind, Schema
from antrules.model.conditions import Condition, Operator
from antrules.model.listing import Entry
from antrules.model.text.phrases import value_text

_WORDS = {
    Operator.AT_MOST: "is at most",
    Operator.BELOW: "is below",
    Operator.ABOVE: "is above",
    Operator.AT_LEAST: "is at least",
    Operator.EQUALS: "is",
    Operator.DIFFERS: "is not",
    Operator.IN: "is one of",
    Operator.NOT_IN: "is none of",
}
_DATE_WORDS = {
    Operator.AT_MOST: "is no later than",
    Operator.BELOW: "is before",
    Operator.ABOVE: "is after",
    Operator.AT_LEAST: "is no earlier than",
}


def entry_words(schema: Schema, entry: Entry) -> list[str]:
    """A rule's conditions, in words where they are plain tests of the table's columns. A default has none."""
    if entry.tests and all(test.column in schema.positions for test in entry.tests):
        return [condition_words(schema[test.column], test) for test in entry.tests]
    return [entry.conditions] if entry.conditions else []


def condition_words(column: Column, test: Condition) -> str:
    """Such as `age is above 50`. Values are spelt as in the printed rules."""
    words = (_WORDS | _DATE_WORDS if column.kind is Kind.DATE else _WORDS).get(test.operator, test.operator)
    return f"{column.name} {words}" + ("" if test.value is None else f" {value_text(column, test)}")
