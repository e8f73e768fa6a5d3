"""A table's column in SQL, made to compare as `predict` compares. A cell that cannot be read stops the query."""

from collections.abc import Iterable, Sequence

from antrules.data.schema import Column, Kind
from antrules.export.code.cells import (
    BLANKS,
    blank_codes,
    has_decimal_comma,
    numbers_among,
    percent_limit,
    typed_categories,
)
from antrules.export.code.dialects import Dialect
from antrules.export.code.program import boolean_words

Branch = tuple[str, str]


def comparable(dialect: Dialect, column: Column, cell: str) -> str:
    """`cell` is the column's quoted name in the table."""
    reader = _Reader(dialect, column, cell)
    if column.kind is Kind.BOOLEAN:
        return reader.boolean()
    if column.kind is Kind.DATE:
        return reader.date()
    if column.kind is Kind.NUMBER or column.holds_numbers:
        return reader.number()
    return reader.category()


class _Reader:
    def __init__(self, dialect: Dialect, column: Column, cell: str) -> None:
        self._dialect = dialect
        self._column = column
        self._cell = cell
        self._text = dialect.text.format(cell)
        self._is_typed = dialect.is_typed.format(cell)

    def boolean(self) -> str:
        word = f"LOWER({self._dialect.numeral.format(self._cell)})"
        branches = self._named_blanks()
        for truth in (1, 0):
            words = (each for each, code in boolean_words(self._column).items() if code == truth)
            branches.append((f"{word} IN {self._listed(words)}", str(truth)))
        return _case([*branches, self._unless_blank(self._failure("is not true or false"))])

    def date(self) -> str:
        dialect = self._dialect
        failure = self._failure("is not a date such as 2020-12-31")
        if dialect.date_type:
            failure = f"CAST({dialect.text.format(failure)} AS {dialect.date_type})"
        return self._checked(self._named_blanks(), dialect.is_date, dialect.date.format(self._cell), failure)

    def number(self) -> str:
        dialect = self._dialect
        number = dialect.number.format(self._cell)
        for code in blank_codes(self._column):
            number = f"NULLIF({number}, {dialect.numeric_literal(code)})"
        branches = self._named_blanks()
        if has_decimal_comma(self._column):
            is_ambiguous = f"NOT ({self._is_typed}) AND {self._text} LIKE '%.%'"
            branches.append((is_ambiguous, self._failure("is text, and training had decimal commas")))
        if (limit := percent_limit(self._column)) is not None:
            failure = self._failure("is too large for a fraction, and training had percentages")
            number = _case([(f"ABS({number}) > {dialect.numeric_literal(limit)}", failure)], number)
        return self._checked(branches, dialect.is_number, number, self._failure("is not a number"))

    def category(self) -> str:
        dialect = self._dialect
        column = self._column
        retyped = typed_categories(column)
        text = self._text
        if retyped or numbers_among([*column.codes, *column.missing_words]):
            branches = [(f"NOT ({self._is_typed})", text), *self._typed_branches(retyped)]
            text = _case(branches, dialect.numeral.format(self._cell))
        text = dialect.exact.format(text)
        for word in column.missing_words:
            text = f"NULLIF({text}, {dialect.exact_string(word)})"
        return text

    def _typed_branches(self, retyped: dict[str, str | None]) -> list[Branch]:
        """Booleans come first, since their text cannot be cast to a number."""
        if not retyped:
            return []
        dialect = self._dialect
        failure = dialect.text.format(self._failure("is not text, and training had words such as yes and no"))
        branches = []
        for cell, category in ({"true": "true", "false": "false"} | retyped).items():
            if cell in ("true", "false"):
                test = f"{self._text} = '{cell}'"
            else:
                test = f"CAST({self._text} AS {dialect.double_type}) = {dialect.numeric_literal(float(cell))}"
            branches.append((test, failure if category is None else dialect.string(category)))
        return branches

    def _checked(self, branches: list[Branch], is_readable: str | None, value: str, failure: str) -> str:
        if is_readable is None:
            return _case(branches, value)
        return _case([*branches, (is_readable.format(self._cell), value), self._unless_blank(failure)])

    def _named_blanks(self) -> list[Branch]:
        words = self._column.missing_words
        return [(f"{self._text} IN {self._listed(words)}", "NULL")] if words else []

    def _unless_blank(self, failure: str) -> Branch:
        return f"{self._text} NOT IN {self._listed(BLANKS)}", failure

    def _failure(self, problem: str) -> str:
        return self._dialect.fail(f"antrules: a cell of {self._column.name} {problem}: ", self._text)

    def _listed(self, words: Iterable[str]) -> str:
        return f"({', '.join(map(self._dialect.string, words))})"


def _case(branches: Sequence[Branch], otherwise: str | None = None) -> str:
    if otherwise and not branches:
        return otherwise
    lines = [f"WHEN {test} THEN {value}" for test, value in branches]
    if otherwise:
        lines.append(f"ELSE {otherwise}")
    return "\n    ".join(["CASE", *lines]) + "\n  END"
