"""What a model knows about the columns it was trained on, and about its target."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from antrules.errors import unknown_name

Label = str | int | float | bool


class Kind(StrEnum):
    NUMBER = "number"
    DATE = "date"
    CATEGORY = "category"
    ORDERED = "ordered"
    BOOLEAN = "boolean"


BOOLEAN_CATEGORIES = ("false", "true")


@dataclass(frozen=True)
class Notation:
    """How the training file wrote a column. Text that is scored later is read in the same way.

    Attributes:
        decimal: The decimal mark. None means plain numbers, such as 1234.5.
        thousands: The other mark separated thousands.
        percent_limit: In a column of percentages, the largest bare number that passes for a fraction: 1 is 100%.
        date_order: Whether 03/04/2020 started with the day or the month, if the file had such dates.
        first_year: The earliest year that two digits stood for, if the user said.
        missing: The words and numbers that the user named as meaning a blank. They do so in every source.
    """

    decimal: Literal[".", ","] | None = None
    thousands: bool = False
    percent_limit: float | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    first_year: int | None = None
    missing: tuple[str, ...] = ()


@dataclass(frozen=True)
class Column:
    """One input column.

    Attributes:
        categories: The values seen in training, as text. An ordered column lists its levels, lowest first.
        spellings: For a category, the other ways in which the training file wrote it.
        coded: The categories were numbers in the training table, so a database holds them as numbers.
        percent: True if the training file wrote 12% for 0.12, and False if it had bare numbers beyond ±1. Readers
            refuse a file that does the opposite, since its numbers may be a hundred times off.
        notation: How its text is read. None in a model of format 1, whose files are read as if for training.
        had_blanks: Whether any training row lacked a value. None if that is not known.
    """

    name: str
    kind: Kind
    categories: tuple[str, ...] = ()
    spellings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    coded: bool = False
    percent: bool | None = field(default=None, compare=False)
    notation: Notation | None = field(default=Notation(), compare=False)
    had_blanks: bool | None = field(default=None, compare=False)

    @property
    def missing_words(self) -> tuple[str, ...]:
        return self.notation.missing if self.notation else ()

    @property
    def is_continuous(self) -> bool:
        return self.kind in (Kind.NUMBER, Kind.DATE)

    @cached_property
    def codes(self) -> dict[str, int]:
        """The position of each category, under every one of its spellings."""
        return {
            spelling: code
            for code, category in enumerate(self.categories)
            for spelling in (category, *self.spellings.get(category, ()))
        }

    @cached_property
    def holds_numbers(self) -> bool:
        """Whether the categories are codes that floating point tells apart. Longer codes are compared as text."""
        try:
            return self.coded and all(abs(float(spelling)) < 2**53 for spelling in self.codes)
        except ValueError:
            return False


@dataclass(frozen=True)
class Schema:
    """The training columns, in order. `named` is false when they came from an array, as x0, x1, ..."""

    columns: tuple[Column, ...]
    named: bool = True

    @cached_property
    def positions(self) -> dict[str, int]:
        return {column.name: position for position, column in enumerate(self.columns)}

    def __getitem__(self, name: str) -> Column:
        if name not in self.positions:
            raise unknown_name("column", name, self.positions)
        return self.columns[self.positions[name]]


@dataclass(frozen=True)
class Target:
    """The column to predict, and its classes in the order of `predict_proba`'s columns."""

    name: str
    classes: tuple[Label, ...]

    @cached_property
    def labels(self) -> NDArray[Any]:
        """The classes as an array, to be indexed by class number."""
        is_text = any(isinstance(label, str) for label in self.classes)
        return np.array(self.classes, dtype=object if is_text else None)
