"""One line of a rules text, read a token at a time. Nothing in it is ever evaluated."""

import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import NamedTuple, NoReturn, Self, TypeVar

from antrules.data.schema import Label
from antrules.errors import InputError, unknown_name
from antrules.model.rules import require_class_weights
from antrules.model.text.phrases import WORD, label_text

Item = TypeVar("Item")

QUOTED = r'"(?:[^"\\]|\\.)*"'
_TOKEN = re.compile(
    rf"(?P<quoted>{QUOTED})"
    r"|(?P<date>[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]{1,6})?)?)?)"
    r"|(?P<number>[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    rf"|(?P<word>{WORD.pattern})"
    r"|(?P<comment>#.*)"
    r"|(?P<symbol><=|>=|!=|\S)"
)


class _Token(NamedTuple):
    kind: str
    text: str


_END = _Token("end", "")


class Line:
    """A cursor over the tokens of a line. Use it within `reading()`, so that errors name the line."""

    def __init__(self, number: int, text: str) -> None:
        self.number = number
        self.text = text
        found = [_Token(str(match.lastgroup), match[0]) for match in _TOKEN.finditer(text)]
        self._ahead = [_END, *(token for token in reversed(found) if token.kind != "comment")]

    @contextmanager
    def reading(self) -> Iterator[Self]:
        """The block must use up the line."""
        try:
            yield self
            if self.next_kind != "end":
                self.refuse("the end of the line")
        except InputError as error:
            raise self.error(str(error)) from error

    def error(self, message: str) -> InputError:
        return InputError(f"line {self.number}: {message}")

    def refuse(self, expected: str) -> NoReturn:
        found = "the end of the line" if self.next_kind == "end" else repr(self._ahead[-1].text[:60])
        raise InputError(f"expected {expected}, found {found}")

    @property
    def next_kind(self) -> str:
        return self._ahead[-1].kind

    def comes_next(self, phrase: str) -> bool:
        """Whether these words or symbols come next, in any case."""
        words = phrase.lower().split()
        return [token.text.lower() for token in self._ahead[: -len(words) - 1 : -1]] == words

    def accept(self, phrase: str) -> bool:
        """Step over these words or symbols if they come next."""
        if found := self.comes_next(phrase):
            del self._ahead[-len(phrase.split()) :]
        return found

    def expect(self, phrase: str) -> None:
        if not self.accept(phrase):
            self.refuse(f"'{phrase}'")

    def name(self) -> str:
        """A column's name or a category."""
        if self.next_kind != "quoted":
            return self._take("a name, in double quotes unless it is a plain word", "word", "number", "date")
        quoted = self._ahead.pop().text
        try:
            return json.loads(quoted, strict=False)
        except ValueError as error:
            raise InputError(f"{quoted[:60]!r} has a bad escape; write a backslash as two") from error

    def numeral(self) -> float:
        number = float(self._take("a number", "number"))
        if not math.isfinite(number):
            raise InputError("a number is too large")
        return number

    def amount(self) -> float:
        if (number := self.numeral()) < 0:
            raise InputError(f"{number:g} cannot be negative")
        return number

    def date(self) -> datetime:
        text = self._take("a date such as 2020-12-31", "date")
        try:
            return datetime.fromisoformat(text)
        except ValueError as error:
            raise InputError(f"{text} is not a date: {error}") from error

    def label(self) -> Label:
        """A class, with the type that its spelling shows."""
        if self.next_kind == "number":
            text = self._ahead[-1].text
            number = self.numeral()
            return int(text) if re.fullmatch("[-+]?[0-9]{1,400}", text) else number
        return True if self.accept("true") else False if self.accept("false") else self.name()

    def labels(self) -> tuple[Label, ...]:
        """One class or more, between commas."""
        labels = self.series(self.label) or [self.label()]
        require_distinct(labels)
        return tuple(labels)

    def expect_labels(self, expected: Sequence[Label]) -> None:
        if self.labels() != tuple(expected):
            raise InputError(f"this order follows from the rest of the text: {', '.join(map(label_text, expected))}")

    def class_position(self, classes: Sequence[Label]) -> int:
        written = self._ahead[-1].text
        label = self.label()
        for candidate in (label, written):
            if candidate in classes:
                return classes.index(candidate)
        raise unknown_name("class", label, [each if isinstance(each, str) else label_text(each) for each in classes])

    def series(self, item: Callable[[], Item], separator: str = ",") -> list[Item]:
        """Items between separators: none, if the line has ended."""
        items = [] if self.next_kind == "end" else [item()]
        while self.accept(separator):
            items.append(item())
        return items

    def enclosed(self, brackets: str, item: Callable[[], Item]) -> list[Item]:
        self.expect(brackets[0])
        if self.accept(brackets[1]):
            return []
        items = self.series(item)
        self.expect(brackets[1])
        return items

    def figures(self, key: Callable[[], Item]) -> dict[Item, float]:
        """Such as `[bad: 12, good: 3]`, or nothing if the line has ended."""

        def pair() -> tuple[Item, float]:
            name = key()
            self.expect(":")
            return name, self.amount()

        pairs = [] if self.next_kind == "end" else self.enclosed("[]", pair)
        require_distinct([name for name, _ in pairs])
        return dict(pairs)

    def named_figures(self, *names: str) -> list[float]:
        """Such as `[rows: 12, rmse: 0.5]`. A figure that is left out is 0."""
        figures = self.figures(self.name)
        if unknown := [name for name in figures if name not in names]:
            raise unknown_name("figure", unknown[0], names)
        return [figures.get(name, 0.0) for name in names]

    def class_figures(self, classes: Sequence[Label]) -> tuple[float, ...]:
        figures = self.figures(lambda: self.class_position(classes))
        return tuple(figures.get(position, 0.0) for position in range(len(classes)))

    def class_weights(self, classes: Sequence[Label]) -> tuple[float, ...]:
        weights = self.class_figures(classes)
        require_class_weights(weights, len(classes))
        return weights

    def rest(self) -> "Line":
        """What is left of the line, to be read later. This line is then used up."""
        rest = Line(self.number, self.text)
        rest._ahead = self._ahead
        self._ahead = [_END]
        return rest

    def _take(self, expected: str, *kinds: str) -> str:
        if self.next_kind not in kinds:
            self.refuse(expected)
        return self._ahead.pop().text


def require_distinct(names: Sequence[object]) -> None:
    if len(set(names)) < len(names):
        raise InputError("the same name is listed twice")
