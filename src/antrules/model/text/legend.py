"""The lines under the rules that describe the columns: all that is needed to apply the rules, or to edit them."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from antrules.data.schema import BOOLEAN_CATEGORIES, Column, Kind, Notation, Schema
from antrules.errors import InputError, unknown_name
from antrules.model.conditions import Condition, Operator
from antrules.model.text.phrases import number_text, quote, value_name
from antrules.model.text.tokens import Line, require_distinct

COLUMNS = "Columns:"
POSITIONS = "Unnamed columns, taken by position:"
VALUES = "Values of"
ORDER = "Order of"
SPELLINGS = "Spellings in"
BLANKS = "Also blank"

_MOST_LISTED = 30
_MOST_UNNAMED = 10_000_000
_DECIMALS = {".": "decimal point", ",": "decimal comma"}
_DATE_ORDERS = {"dmy": "day first", "mdy": "month first"}
_THOUSANDS = "thousands marked"
_FIRST_YEAR = "years from"
_PERCENT = "percent"
_PERCENT_LIMIT = "up to"
_HAD_BLANKS = "has blanks"
_GEOMETRY = "geometry"


def legend(schema: Schema, described: Collection[str], shapes: Collection[str] = ()) -> Iterator[str]:
    """The described columns in full. The others are named too, unless the table is wide.

    The schema holds a column of `shapes` as text with no known values.
    """
    is_narrow = len(schema.columns) <= _MOST_LISTED
    listed = [column for column in schema.columns if is_narrow or column.name in described]
    kinds = (f"{quote(column.name)} ({', '.join(_traits(column, column.name in shapes))})" for column in listed)
    yield f"{COLUMNS} {', '.join(kinds)}".rstrip()
    if not schema.named:
        yield f"{POSITIONS} {len(schema.columns)}"
    for column in listed:
        name = quote(column.name)
        values = [value_name(column, category) for category in column.categories]
        if column.kind is Kind.ORDERED and values:
            yield f"{ORDER} {name}: {' < '.join(values)}"
        elif column.kind is Kind.CATEGORY and column.name in described and column.name not in shapes:
            yield f"{VALUES} {name}: {', '.join(values)}".rstrip()
        if groups := [" = ".join(map(quote, (first, *others))) for first, others in column.spellings.items()]:
            yield f"{SPELLINGS} {name}: {', '.join(groups)}"
    yield from _blank_words(listed)


def _traits(column: Column, holds_shapes: bool) -> Iterator[str]:
    """The column's kind, and whatever was unusual about it in training."""
    notation = column.notation or Notation()
    yield _GEOMETRY if holds_shapes else "coded " * column.coded + column.kind
    if notation.decimal:
        yield _DECIMALS[notation.decimal]
    if notation.thousands:
        yield _THOUSANDS
    if column.percent:
        limit = notation.percent_limit or 1
        yield _PERCENT if limit == 1 else f"{_PERCENT} {_PERCENT_LIMIT} {number_text(100 * limit)}"
    if notation.date_order:
        yield _DATE_ORDERS[notation.date_order]
    if notation.first_year is not None:
        yield f"{_FIRST_YEAR} {notation.first_year}"
    if column.had_blanks:
        yield _HAD_BLANKS


def _blank_words(columns: list[Column]) -> Iterator[str]:
    for words in filter(None, dict.fromkeys(column.missing_words for column in columns)):
        names = [quote(column.name) for column in columns if column.missing_words == words]
        where = "" if len(names) == len(columns) else f" in {', '.join(names)}"
        yield f"{BLANKS}{where}: {', '.join(map(quote, words))}"


class Legend:
    """The columns of a text that is being read. One whose values are not listed takes those that rules name."""

    def __init__(self) -> None:
        self._columns: dict[str, Column] = {}
        self._open: set[str] = set()
        self._named = True
        self.shape_columns: tuple[str, ...] = ()

    @property
    def schema(self) -> Schema:
        return Schema(tuple(self._columns.values()), self._named)

    def column(self, name: str) -> Column:
        if name not in self._columns:
            raise unknown_name("column", name, self._columns)
        return self._columns[name]

    def admit(self, condition: Condition) -> Condition:
        self._extend(condition.column, condition.categories)
        column = self.column(condition.column)
        condition.check(column)
        if column.percent is None and isinstance(condition.value, float) and abs(condition.value) > 1:
            self._columns[column.name] = replace(column, percent=False)  # such a cut is not meant for fractions
        if condition.operator is Operator.IS_MISSING and column.had_blanks is False:
            self._columns[column.name] = replace(column, had_blanks=None)  # the rule's author expects blanks
        return condition

    def read_columns(self, line: Line) -> None:
        self.add(line.series(lambda: self._read_column(line)))

    def add(self, columns: list[Column]) -> None:
        require_distinct([*self._columns, *(column.name for column in columns)])
        self._columns |= {column.name: column for column in columns}
        self._open |= {column.name for column in columns if column.kind is Kind.CATEGORY}

    def read_positions(self, line: Line) -> None:
        width = line.amount()
        names = [f"x{position}" for position in range(int(width))] if width <= _MOST_UNNAMED else []
        if len(names) != width or not self._columns.keys() <= set(names):
            raise InputError("this number does not fit the columns, which must be called x0, x1 and so on")
        self._columns = {name: self._columns.get(name) or Column(name, Kind.CATEGORY) for name in names}
        self._named = False

    def read_values(self, line: Line) -> None:
        self._read_categories(line, Kind.CATEGORY, ",")

    def read_order(self, line: Line) -> None:
        self._read_categories(line, Kind.ORDERED, "<")

    def read_spellings(self, line: Line) -> None:
        name = line.name()
        line.expect(":")
        for category, *others in line.series(lambda: line.series(line.name, "=") or [line.name()]):
            self._extend(name, (category,))
            column = self.column(name)
            if category not in column.categories:
                raise unknown_name(f"value of {name!r},", category, column.categories)
            require_distinct([*column.codes, *others])
            spellings = {**column.spellings, category: (*column.spellings.get(category, ()), *others)}
            self._columns[name] = replace(column, spellings=spellings)

    def read_blanks(self, line: Line) -> None:
        names = line.series(line.name) if line.accept("in") else list(self._columns)
        line.expect(":")
        words = line.series(line.name)
        for column in map(self.column, names):
            self._columns[column.name] = _noting(column, missing=(*column.missing_words, *words))

    def _read_column(self, line: Line) -> Column:
        name = line.name()
        line.expect("(")
        if line.accept(_GEOMETRY):
            self.shape_columns += (name,)
            column = Column(name, Kind.CATEGORY, had_blanks=False)
        else:
            column = _read_kind(line, name)
        while line.accept(","):
            column = _read_trait(line, column)
        line.expect(")")
        return column

    def _read_categories(self, line: Line, kind: Kind, separator: str) -> None:
        column = self.column(line.name())
        if column.kind is not kind or column.categories:
            raise InputError(f"{column.name!r} is not listed as ({kind}), or its values are given twice")
        line.expect(":")
        categories = line.series(line.name, separator)
        require_distinct(categories)
        self._columns[column.name] = replace(column, categories=tuple(categories))
        self._open.discard(column.name)

    def _extend(self, name: str, categories: tuple[str, ...]) -> None:
        if name in self._open:
            column = self._columns[name]
            new = [category for category in dict.fromkeys(categories) if category not in column.codes]
            self._columns[name] = replace(column, categories=(*column.categories, *new))


def _read_kind(line: Line, name: str) -> Column:
    coded = line.accept("coded")
    kind = line.name()
    if kind not in list(Kind):
        raise unknown_name("kind of column", kind, map(str, Kind))
    categories = BOOLEAN_CATEGORIES if kind == Kind.BOOLEAN else ()
    return Column(name, Kind(kind), categories, coded=coded, had_blanks=False)


def _read_trait(line: Line, column: Column) -> Column:
    if line.accept(_HAD_BLANKS):
        return replace(column, had_blanks=True)
    known = [_HAD_BLANKS]
    if column.kind is Kind.NUMBER:
        known += [*_DECIMALS.values(), _THOUSANDS, _PERCENT]
        if mark := _read_choice(line, _DECIMALS):
            return _noting(column, decimal=mark)
        if line.accept(_THOUSANDS):
            return _noting(column, thousands=True)
        if line.accept(_PERCENT):
            limit = line.amount() / 100 if line.accept(_PERCENT_LIMIT) else 1.0
            return _noting(replace(column, percent=True), percent_limit=limit)
    if column.kind is Kind.DATE:
        known += [*_DATE_ORDERS.values(), _FIRST_YEAR]
        if order := _read_choice(line, _DATE_ORDERS):
            return _noting(column, date_order=order)
        if line.accept(_FIRST_YEAR):
            return _noting(column, first_year=int(line.amount()))
    line.refuse(" or ".join(map(repr, known)))


def _read_choice(line: Line, phrases: dict[str, str]) -> str | None:
    return next((choice for choice, phrase in phrases.items() if line.accept(phrase)), None)


def _noting(column: Column, **changes: Any) -> Column:
    return replace(column, notation=replace(column.notation or Notation(), **changes))
