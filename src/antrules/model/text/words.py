"""Conditions in plain words."""

from antrules.data.schema import Column, Kind
from antrules.model.conditions import Condition, Operator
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


def condition_words(column: Column, test: Condition) -> str:
    """Such as `age is above 50`. Values are spelt as in the printed rules."""
    words = (_WORDS | _DATE_WORDS if column.kind is Kind.DATE else _WORDS).get(test.operator, test.operator)
    return f"{column.name} {words}" + ("" if test.value is None else f" {value_text(column, test)}")
