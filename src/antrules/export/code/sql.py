"""A model as one SELECT. The innermost query makes the inputs comparable, and each around it adds some steps."""

import re
from collections.abc import Sequence
from datetime import datetime

from antrules.data.encoding import category_text
from antrules.data.schema import Column, Kind, Label
from antrules.errors import InputError, listing, unknown_name
from antrules.export.code.dialects import ALIASES, DIALECTS, Dialect
from antrules.export.code.predicates import PredicateWriter
from antrules.export.code.program import (
    Arithmetic,
    Compare,
    First,
    Formula,
    Lookup,
    Names,
    Product,
    Program,
    Step,
    Sum,
    Test,
    When,
    boolean_words,
    columns_in,
    membership,
    steps_in,
)
from antrules.export.code.translation import program_for
from antrules.model.base import Model
from antrules.model.conditions import Condition, Operator
from antrules.model.predicates.expressions import Call
from antrules.model.predicates.rules import PredicateRules

_LONGEST_CHAIN = 16


def to_sql(model: Model, dialect: str = "sqlite", table: str | Sequence[str] = "t", keep: Sequence[str] = ()) -> str:
    """One SELECT that gives each row's `prediction`, `rule` and, for a classifier, `probability`.

    Args:
        dialect: sqlite, duckdb, postgresql, mysql, sqlserver, bigquery or snowflake.
        table: The table to score. Dots separate a schema from a table; a list gives the parts exactly.
        keep: Columns to copy into the result, such as the key.
    """
    parts = table.split(".") if isinstance(table, str) else table
    if not parts or not all(parts):
        raise InputError(f"{table!r} is not the name of a table")
    program, kept = program_for(model, "sql"), list(dict.fromkeys([keep] if isinstance(keep, str) else keep))
    if clashes := [column for column in kept if column.lower() in map(str.lower, program.outputs)]:
        raise InputError(f"cannot keep {listing(clashes)}: the result has a column of that name")
    return _Query(program, _dialect(dialect), kept).text(parts)


def to_where(model: Model, dialect: str = "sqlite", table: str = "t") -> list[str]:
    """For each evolved rule but the default, what follows WHERE to select every row that it matches.

    Args:
        table: The name or alias that the table has in your query.
    """
    if not isinstance(model, PredicateRules):
        raise InputError(f"expected the model_ of the genetic learner, not {type(model).__name__}; use to_sql")
    return _Query(program_for(model, "sql"), _dialect(dialect), ()).clauses(model, table)


def _dialect(given: str) -> Dialect:
    name = ALIASES.get(given.lower(), given.lower())
    if name not in DIALECTS:
        raise unknown_name("SQL dialect", given, DIALECTS)
    return DIALECTS[name]


class _Query:
    def __init__(self, program: Program, dialect: Dialect, kept: Sequence[str]) -> None:
        self._program, self._dialect = program, dialect
        names = Names()
        self._inputs = {column.name: dialect.name(names.fresh(column.name)) for column in program.columns}
        self._steps = {step: dialect.name(names.fresh(step.name)) for step in program.levels}
        self._kept = {dialect.name(column): dialect.name(names.fresh(f"kept_{at}")) for at, column in enumerate(kept)}
        self._predicates = PredicateWriter(
            dialect, program.schema, program.geography, self._inputs, self._comparison, self._number
        )

    def clauses(self, model: PredicateRules, table: str) -> list[str]:
        """Each predicate by itself, with the inputs and the layers spelt out in place."""
        self._inputs |= {
            each.name: f"({self._input(each, self._dialect.name(table))})" for each in self._program.columns
        }
        self._predicates.inline_layers = True
        return list(map(self._predicates.text, model.predicates))

    def text(self, table: Sequence[str]) -> str:
        program, quoted = self._program, self._dialect.name
        source, depth = f"{'.'.join(map(quoted, table))} AS src", max(program.levels.values(), default=0)
        # Qualified names, because SQLite would take an absent column's name for a string.
        inputs = [f"src.{column} AS {alias}" for column, alias in self._kept.items()]
        inputs += [f"{self._input(column)} AS {self._inputs[column.name]}" for column in program.columns]
        stages = [inputs, *(self._stage(level) for level in range(1, depth + 1))]
        for level, items in enumerate(stages):
            if items:
                is_costly = depth > 1 or program.geography.columns
                fence = f"\n{self._dialect.fence}" if is_costly and self._dialect.fence else ""
                source = f"(\n{_select(items, source)}{fence}\n) AS stage_{level}"
        outputs = [f"{alias} AS {column}" for column, alias in self._kept.items()]
        outputs += [f"{self._output(formula)} AS {quoted(name)}" for name, formula in program.outputs.items()]
        return self._predicates.preamble() + _select(outputs, source)

    def _stage(self, level: int) -> list[str]:
        """The steps of this level, and whatever later ones still need."""
        levels = self._program.levels
        later = [*self._program.outputs.values(), *(step.formula for step in levels if levels[step] > level)]
        columns = columns_in(later)
        return [
            *self._kept.values(),
            *(alias for name, alias in self._inputs.items() if name in columns),
            *(self._steps[step] for step in steps_in(later) if levels[step] < level),
            *(f"{self._formula(step.formula)} AS {self._steps[step]}" for step in levels if levels[step] == level),
        ]

    def _input(self, column: Column, table: str = "src") -> str:
        dialect, value = self._dialect, f"{table}.{self._dialect.name(column.name)}"
        if column.name in self._program.geography.columns:
            return self._predicates.shape_input(value)
        if column.kind is Kind.BOOLEAN:
            text = f"LOWER(CAST({value} AS {dialect.text_type}))"
            words = boolean_words(column).items()
            false, true = (", ".join(dialect.string(word) for word, code in words if code == at) for at in (0, 1))
            return f"CASE WHEN {text} IN ({true}) THEN 1 WHEN {text} IN ({false}) THEN 0 END"
        if column.kind is Kind.DATE:
            return dialect.date.format(value)
        if column.kind is Kind.NUMBER or column.holds_numbers:
            return dialect.number.format(value)
        has_numerals = any(re.fullmatch("-?[0-9]+", category) for category in column.codes)
        return ((has_numerals and dialect.numerals) or dialect.text).format(value)

    def _output(self, formula: Formula) -> str:
        is_real = isinstance(formula, Lookup) and all(isinstance(value, float) for value in formula.values)
        return self._as_double(formula) if is_real else self._formula(formula)

    def _as_double(self, formula: Formula) -> str:
        return f"CAST({self._formula(formula)} AS {self._dialect.double_type})"

    def _formula(self, formula: Formula) -> str:
        match formula:
            case Step():
                return self._steps[formula]
            case First(tests, values):
                return _case("", [self._test(test) for test in tests], list(map(str, values)))
            case Lookup(step, values, exact):
                return _case(f" {self._steps[step]}", range(1, len(values)), self._labels(values, exact))
            case When(test, value, otherwise):
                return f"CASE WHEN {self._test(test)} THEN {self._formula(value)} ELSE {self._formula(otherwise)} END"
            case Sum(terms):
                return f"({_chain([self._formula(term) for term in terms], ' + ')})"
            case Product(factors):
                return f"({_chain([self._formula(factor) for factor in factors], ' * ')})"
            case Arithmetic(left, operator, right):
                return f"({self._as_double(left)} {operator} {self._formula(right)})"
        return self._dialect.real(formula) if isinstance(formula, float) else str(formula)

    def _labels(self, values: Sequence[Label], exact: bool) -> list[str]:
        """A CASE has one type, so labels of mixed types become text."""
        dialect = self._dialect
        if all(isinstance(value, bool) for value in values):
            return [dialect.booleans[bool(value)] for value in values]
        if any(isinstance(value, str | bool) for value in values):
            return [dialect.string(category_text(value)) for value in values]
        return [dialect.real(value, exact) if isinstance(value, float) else str(value) for value in values]

    def _test(self, test: Test) -> str:
        return _chain([self._comparison(part) for part in test], " AND ")

    def _comparison(self, part: Condition | Compare | Call) -> str:
        if isinstance(part, Call):
            return self._predicates.text(part)
        if isinstance(part, Compare):
            return f"{self._formula(part.left)} {part.operator} {self._formula(part.right)}"
        name, column = self._inputs[part.column], self._program.schema[part.column]
        if part.value is None:
            return f"{name} IS NULL" if part.operator is Operator.IS_MISSING else f"{name} IS NOT NULL"
        if column.is_continuous:
            return f"{name} {part.operator.replace('!=', '<>')} {self._cut(part)}"
        is_listed, spellings = membership(column, part)
        values = list(dict.fromkeys(self._category(column, spelling) for spelling in spellings))
        if len(values) < 2:
            return f"{name} {'=' if is_listed else '<>'} {values[0]}" if values else f"{name} <> {name}"
        return f"{name} {'IN' if is_listed else 'NOT IN'} ({', '.join(values)})"

    def _cut(self, condition: Condition) -> str:
        if isinstance(condition.value, datetime):
            return self._dialect.date_literal.format(condition.value.isoformat(" ", "microseconds"))
        return self._number(condition.cut)

    def _number(self, number: float) -> str:
        return str(int(number)) if number.is_integer() and abs(number) < 2**53 else self._dialect.real(number, True)

    def _category(self, column: Column, spelling: str) -> str:
        if column.kind is Kind.BOOLEAN:
            return str(column.codes[spelling])
        if column.holds_numbers:
            return self._number(float(spelling))
        return self._dialect.exact_literal.format(self._dialect.string(spelling))


def _select(items: Sequence[str], source: str) -> str:
    return "SELECT\n" + ",\n".join("  " + item for item in items) + f"\nFROM {source}"


def _case(subject: str, tests: Sequence[object], values: Sequence[str]) -> str:
    branches = "".join(f"\n    WHEN {test} THEN {value}" for test, value in zip(tests, values, strict=False))
    return f"CASE{subject}{branches}\n    ELSE {values[-1]}\n  END" if tests else values[-1]


def _chain(parts: Sequence[str], operator: str) -> str:
    """Parsers nest a chain of operators one level for each, so a long chain is bracketed in groups."""
    while len(parts) > _LONGEST_CHAIN:
        parts = [f"({operator.join(parts[at : at + _LONGEST_CHAIN])})" for at in range(0, len(parts), _LONGEST_CHAIN)]
    return operator.join(parts)
