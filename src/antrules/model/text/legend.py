"""The lines under the rules that describe the columns: all that is needed to apply the rules, or to edit them."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from antrules.data.schema import BOOLEAN_CATEGORIES, Column, Kind, Schema
from antrules.errors import InputError, unknown_name
from antrules.model.conditions import Condition
from antrules.model.text.phrases import quote, value_name
from antrules.model.text.tokens import Line, require_distinct

COLUMNS, POSITIONS = "Columns:", "Unnamed columns, taken by position:"
VALUES, ORDER, SPELLINGS = "Values of", "Order of", "Spellings in"

_MOST_LISTED = 30
_MOST_UNNAMED = 10_000_000


def legend(schema: Schema, described: Collection[str]) -> Iterator[str]:
    """The described columns in full. The others are named too, unless the table is wide."""
    is_narrow = len(schema.columns) <= _MOST_LISTED
    listed = [column for column in schema.columns if is_narrow or column.name in described]
    kinds = (f"{quote(column.name)} ({'coded ' * column.coded}{column.kind})" for column in listed)
    yield f"{COLUMNS} {', '.join(kinds)}".rstrip()
    if not schema.named:
        yield f"{POSITIONS} {len(schema.columns)}"
    for column in listed:
        name, values = quote(column.name), [value_name(column, category) for category in column.categories]
        if column.kind is Kind.ORDERED and values:
            yield f"{ORDER} {name}: {' < '.join(values)}"
        elif column.kind is Kind.CATEGORY and column.name in described:
            yield f"{VALUES} {name}: {', '.join(values)}".rstrip()
        if groups := [" = ".join(map(quote, (first, *others))) for first, others in column.spellings.items()]:
            yield f"{SPELLINGS} {name}: {', '.join(groups)}"


class Legend:
    """The columns of a text that is being read. One whose values are not listed takes those that rules name."""

    def __init__(self) -> None:
        self._columns: dict[str, Column] = {}
        self._open: set[str] = set()
        self._named = True

    @property
    def schema(self) -> Schema:
        return Schema(tuple(self._columns.values()), self._named)

    def column(self, name: str) -> Column:
        if name not in self._columns:
            raise unknown_name("column", name, self._columns)
        return self._columns[name]

    def admit(self, condition: Condition) -> Condition:
        self._extend(condition.column, condition.categories)
        condition.check(self.column(condition.column))
        return condition

    def read_columns(self, line: Line) -> None:
        columns = line.series(lambda: _read_column(line))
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


def _read_column(line: Line) -> Column:
    name = line.name()
    line.expect("(")
    coded, kind = line.accept("coded"), line.name()
    if kind not in list(Kind):
        raise unknown_name("kind of column", kind, map(str, Kind))
    line.expect(")")
    return Column(name, Kind(kind), BOOLEAN_CATEGORIES if kind == Kind.BOOLEAN else (), coded=coded)
