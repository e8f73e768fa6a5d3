"""A rules text that is being read: its heading, its rules and the notes under them."""

import re
import sys
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any, TypeVar

from antrules.data.schema import Column, Kind, Schema
from antrules.errors import InputError
from antrules.model.conditions import PRESENCE_TESTS, SET_TESTS, Condition, Conjunction, Operator, Value
from antrules.model.text import legend
from antrules.model.text.tokens import QUOTED, Line

Item = TypeVar("Item")

BRACKETS = "Brackets describe the"
RECOUNTED = "recounted"

_RULE = re.compile(r"(?:([0-9]{1,9})\.\s*)?((?:IF|ELSE|ALWAYS)\b.*)", re.IGNORECASE)


class Page:
    """Each kind of model takes the lines that it knows. A line that is left over is an error."""

    def __init__(self, text: str) -> None:
        stripped = enumerate(map(_evenly_spaced, text.splitlines()), 1)
        self._lines = {number: line for number, line in stripped if line and not line.startswith("#")}
        first = min(self._lines, default=1)
        self.heading = Line(first, self._lines.pop(first, ""))
        self.origin: dict[str, Any] = {}
        self.printed_numbers: dict[int, int] = {}  # a rule's line, and the number written before it
        self._legend = legend.Legend()

    @classmethod
    def of_rules(cls, text: str, schema: Schema) -> "Page":
        """Rules alone, with no heading or notes, about these columns."""
        page = cls(text)
        if page.heading.text:
            page._lines = {page.heading.number: page.heading.text, **page._lines}
        page._legend.add(list(schema.columns))
        return page

    @property
    def schema(self) -> Schema:
        """The columns. Ask once the rules have been read, since they may add categories."""
        return self._legend.schema

    @property
    def shape_columns(self) -> tuple[str, ...]:
        return self._legend.shape_columns

    def read_legend(self) -> None:
        self.required_note(legend.COLUMNS, self._legend.read_columns)
        self.notes(legend.POSITIONS, self._legend.read_positions)
        self.notes(legend.VALUES, self._legend.read_values)
        self.notes(legend.ORDER, self._legend.read_order)
        self.notes(legend.SPELLINGS, self._legend.read_spellings)
        self.notes(legend.BLANKS, self._legend.read_blanks)
        if any(line.accept(RECOUNTED) for line in self.take(BRACKETS)):
            self.mark_recounted()

    def mark_recounted(self) -> None:
        self.origin[RECOUNTED] = True

    def add_numbers(self, line: Line, names: Sequence[str]) -> None:
        """Let later rules test these number columns, which the model itself works out."""
        try:
            self._legend.add([Column(name, Kind.NUMBER) for name in names])
        except InputError as error:
            raise line.error(f"the columns that come before this line clash: {error}") from error

    def named_in(self, heading: str) -> str | None:
        """The name that stands for {} in this heading, or None if the page has another."""
        title = "(.*)".join(map(re.escape, heading.split("{}")))
        return self.target_name(title) if re.fullmatch(title, self.heading.text) else None

    def target_name(self, title: str) -> str:
        """The name in the heading, which is the first group of the pattern."""
        found = re.fullmatch(title, self.heading.text)
        with Line(self.heading.number, found[1] if found else "").reading() as line:
            return line.name()

    def take(self, start: str) -> list[Line]:
        """What follows these words, in each line that starts with them."""
        numbers = [number for number, text in self._lines.items() if text.startswith(start)]
        return [Line(number, self._lines.pop(number).removeprefix(start)) for number in numbers]

    def take_matching(self, start: re.Pattern[str], within: range | None = None) -> list[Line]:
        """The whole of each line that starts with this pattern."""
        numbers = [number for number in self._numbers(within) if start.match(self._lines[number])]
        return [Line(number, self._lines.pop(number)) for number in numbers]

    def skip(self, *sentences: str) -> None:
        """Pass over the lines that only explain."""
        self._lines = {number: text for number, text in self._lines.items() if text not in sentences}

    def notes(self, start: str, read: Callable[[Line], Item]) -> list[Item]:
        results = []
        for line in self.take(start):
            with line.reading():
                results.append(read(line))
        return results

    def note(self, start: str, read: Callable[[Line], Item]) -> Item | None:
        numbers = [number for number, text in self._lines.items() if text.startswith(start)]
        if len(numbers) > 1:
            raise InputError(f"line {numbers[1]}: line {numbers[0]} already starts {start!r}")
        return next(iter(self.notes(start, read)), None)

    def required_note(self, start: str, read: Callable[[Line], Item]) -> Item:
        if not self.mentions(start):
            raise InputError(f"the line that starts {start!r} is absent; keep the lines under the rules")
        return self.note(start, read)  # type: ignore[return-value]

    def mentions(self, start: str) -> bool:
        """Whether any line that has not been taken starts with these words."""
        return any(text.startswith(start) for text in self._lines.values())

    def rules(
        self,
        read: Callable[[Conjunction, Line], Item],
        within: range | None = None,
        read_conditions: Callable[[Line], Conjunction] | None = None,
        has_default: bool = True,
    ) -> list[Item]:
        """The rules in these lines. `read` takes what follows THEN, ELSE or ALWAYS.

        If they have a default, it is the last rule and the only ELSE.
        """
        rules: list[Item] = []
        last = self.heading.number if within is None else within.start
        is_ended = False
        for number in self._numbers(within):
            if not (found := _RULE.fullmatch(self._lines[number])):
                continue
            del self._lines[number]
            if found[1]:
                self.printed_numbers[number] = int(found[1])
            with Line(number, found[2]).reading() as line:
                if is_ended:
                    raise InputError(f"no rule can follow the ELSE in line {last}")
                last = number
                if line.accept("ELSE" if has_default else "ALWAYS"):
                    is_ended = has_default
                    rules.append(read((), line))
                    continue
                line.expect("IF")
                conditions = (read_conditions or self.conjunction)(line)
                if not line.accept("THEN"):
                    line.refuse("AND or THEN")
                rules.append(read(conditions, line))
        if has_default and not is_ended:
            raise InputError(f"line {last}: the rules must end with an ELSE, which is the default")
        return rules

    def finish(self) -> None:
        if self._lines:
            number, text = next(iter(self._lines.items()))
            raise InputError(f"line {number}: {text[:60]!r} is neither a rule nor a note; start a comment with #")

    def conjunction(self, line: Line) -> Conjunction:
        """Conditions joined by AND."""
        tests = line.series(lambda: self._conditions(line), "AND")
        if line.next_kind != "end" and not line.comes_next("THEN"):  # a missing quote, rather than a strange value
            line.refuse("AND or THEN")
        return tuple(self._legend.admit(condition) for conditions in tests for condition in conditions)

    def column(self, name: str) -> Column:
        return self._legend.column(name)

    def admit(self, condition: Condition) -> Condition:
        """Check a test against its column, which may learn a value from it."""
        return self._legend.admit(condition)

    def comparison(self, line: Line, column: Column) -> Condition:
        """What follows a column's name."""
        return self._legend.admit(_comparison(line, column))

    def comparisons(self, line: Line) -> Conjunction:
        """One comparison, or the two of an interval."""
        return tuple(map(self._legend.admit, self._conditions(line)))

    def _numbers(self, within: range | None) -> list[int]:
        return [number for number in self._lines if within is None or number in within]

    def _conditions(self, line: Line) -> Sequence[Condition]:
        if line.next_kind not in ("number", "date"):
            return [_comparison(line, self._legend.column(line.name()))]
        low: float | datetime = line.numeral() if line.next_kind == "number" else line.date()
        if not (inclusive := line.accept("<=")):
            line.expect("<")
        column = self._legend.column(line.name())
        lower = Condition(column.name, Operator.AT_LEAST if inclusive else Operator.ABOVE, low)
        return [lower, _comparison(line, column)]


def sections(headings: Sequence[Line], end: int = sys.maxsize) -> list[tuple[Line, range]]:
    """Each subheading, with the numbers of the lines from it to the next."""
    ends = [*(line.number for line in headings[1:]), end]
    return [(line, range(line.number, stop)) for line, stop in zip(headings, ends, strict=False)]


def _evenly_spaced(line: str) -> str:
    """Outside quotes, any run of spaces is one: mail and word processors put in tabs and no-break spaces."""
    return re.sub(rf"({QUOTED})|\s+", lambda found: found[1] or " ", line).strip()


def _comparison(line: Line, column: Column) -> Condition:
    operator = next((operator for operator in Operator if line.accept(operator)), None)
    if operator is None:
        line.refuse(f"one of {', '.join(Operator)}")
    return Condition(column.name, operator, _value(line, column, operator))


def _value(line: Line, column: Column, operator: Operator) -> Value:
    def category() -> str:
        return line.name().lower() if column.kind is Kind.BOOLEAN else line.name()

    if operator in PRESENCE_TESTS:
        return None
    if operator in SET_TESTS:
        return tuple(line.enclosed("{}", category))
    return line.numeral() if column.kind is Kind.NUMBER else line.date() if column.kind is Kind.DATE else category()
