"""A model as one SELECT. The innermost query makes the inputs comparable, and each around it adds some steps."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime

from antrules.data.encoding import category_text
from antrules.data.schema import Column, Kind, Label
from antrules.errors import InputError, listing, unknown_name
from antrules.export.code.dialects import Dialect, find_dialect
from antrules.export.code.predicates import PredicateWriter
from antrules.export.code.program import (
    Arithmetic,
    Compare,
    Extreme,
    First,
    Formula,
    Lookup,
    Names,
    Power,
    Product,
    Program,
    Reading,
    Step,
    Sum,
    Test,
    When,
    columns_in,
    membership,
    steps_in,
)
from antrules.export.code.sql_inputs import comparable
from antrules.export.code.translation import program_for
from antrules.model.base import Model
from antrules.model.conditions import Condition, Operator
from antrules.model.predicates.expressions import Call
from antrules.model.rule_model import RuleModel

_LONGEST_CHAIN = 16
_JINJA_OPENING = re.compile(r"\{(?=[{%#])")

TableName = str | Sequence[str]


def to_sql(
    model: Model,
    dialect: str = "sqlite",
    table: TableName = "t",
    keep: Sequence[str] = (),
    *,
    columns: Mapping[str, str] | None = None,
    view: TableName | None = None,
    dbt: bool = False,
    probabilities: bool = False,
    reasons: int = 0,
) -> str:
    """One SELECT that gives each row's `prediction`, `rule` and, for a classifier, `probability`.

    Args:
        dialect: sqlite, duckdb, postgresql, mysql, sqlserver, bigquery, snowflake or spark.
        table: The table to score. Dots separate a schema from a table; a list gives the parts exactly.
        keep: Columns of the table to copy into the result, such as the key.
        columns: The table's name for each column that the model calls something else.
        view: Write CREATE VIEW with this name, given as `table` is.
        dbt: Write a dbt model. `table` is then another model's name, or a source and its table.
        probabilities: Also give every class's probability, as `probability(CLASS)`.
        reasons: Also give so many reasons that count against each row, as `reason_1` and so on.
    """
    if dbt and view is not None:
        raise InputError("choose a view or a dbt model, not both: dbt makes the view itself")
    language = find_dialect(dialect)
    kept = list(dict.fromkeys([keep] if isinstance(keep, str) else keep))
    program = program_for(model, "sql", probabilities, reasons)
    before, after = _Query(program, language, kept, columns or {}).around_table()
    if dbt:
        text = _literal_in_jinja(before) + _dbt_reference(_name_parts(table)) + _literal_in_jinja(after)
    else:
        text = before + _quoted_table(language, table) + after
    language.check_size(text, is_view=view is not None)
    return text if view is None else f"CREATE VIEW {_quoted_table(language, view)} AS\n{text}"


def program_sql(program: Program, dialect: str, relation: str, keep: Sequence[str], columns: Mapping[str, str]) -> str:
    """Any formulas as one SELECT. `relation` is what follows FROM, already quoted."""
    before, after = _Query(program, find_dialect(dialect), keep, columns).around_table()
    return before + relation + after


def to_where(
    model: Model, dialect: str = "sqlite", table: TableName = "t", *, columns: Mapping[str, str] | None = None
) -> list[str]:
    """For each evolved rule but the default, what follows WHERE to select every row that it matches.

    Args:
        table: The name or alias that the table has in your query, given as to `to_sql`.
        columns: The table's name for each column that the model calls something else.
    """
    if not isinstance(model, RuleModel) or model.kind != "predicate-rules":
        raise InputError(f"expected the model_ of the genetic learner, not {type(model).__name__}; use to_sql")
    language = find_dialect(dialect)
    query = _Query(program_for(model, "sql"), language, (), columns or {})
    return query.clauses(model, _quoted_table(language, table))


def _name_parts(table: TableName) -> Sequence[str]:
    parts = table.split(".") if isinstance(table, str) else table
    if not parts or not all(parts):
        raise InputError(f"{table!r} is not the name of a table")
    return parts


def _quoted_table(dialect: Dialect, table: TableName) -> str:
    return ".".join(map(dialect.name, _name_parts(table)))


def _dbt_reference(parts: Sequence[str]) -> str:
    if len(parts) > 2:
        raise InputError(f"a dbt model reads MODEL or SOURCE.TABLE, not {'.'.join(parts)!r}")
    function = "ref" if len(parts) == 1 else "source"
    return "{{ " + f"{function}({', '.join(map(repr, parts))})" + " }}"


def _literal_in_jinja(text: str) -> str:
    """dbt runs a model as a template, and would take {{ in a name or a category for code."""
    return _JINJA_OPENING.sub("{{ '{' }}", text)


def _names_in_table(program: Program, renamed: Mapping[str, str]) -> dict[str, str]:
    for name, stored in renamed.items():
        if name not in program.schema.positions:
            raise unknown_name("column of the model,", name, program.schema.positions)
        if not isinstance(stored, str) or not stored:
            raise InputError(f"{stored!r} is not a name for the column {name!r}")
    return {column.name: renamed.get(column.name, column.name) for column in program.columns}


def _check_names(dialect: Dialect, names: Sequence[str]) -> None:
    for name in names:
        if forbidden := [character for character in dialect.not_in_names if character in name]:
            raise InputError(
                f"{dialect.title} forbids {' '.join(forbidden)} in a column's name, so no table there has {name!r}; "
                "give the table's name for it with --column, or columns= in Python"
            )


class _Query:
    def __init__(self, program: Program, dialect: Dialect, kept: Sequence[str], renamed: Mapping[str, str]) -> None:
        if clashes := [column for column in kept if column.lower() in map(str.lower, program.outputs)]:
            raise InputError(f"cannot keep {listing(clashes)}: the result has a column of that name")
        self._program = program
        self._dialect = dialect
        self._stored = _names_in_table(program, renamed)
        _check_names(dialect, [*self._stored.values(), *kept])
        aliases = Names()
        self._inputs = {name: self._alias(stored, aliases) for name, stored in self._stored.items()}
        self._steps = {step: self._alias(step.name, aliases) for step in program.levels}
        self._kept = {dialect.name(column): self._alias(f"kept_{at}", aliases) for at, column in enumerate(kept)}
        self._predicates = PredicateWriter(dialect, program.schema, program.geography, self._inputs, self._comparison)

    def clauses(self, model: RuleModel, table: str) -> list[str]:
        """Each predicate by itself, with the inputs and the layers spelt out in place."""
        self._inputs |= {each.name: f"({self._input(each, table)})" for each in self._program.columns}
        self._predicates.inline_layers = True
        return [self._predicates.text(rule.conditions[0]) for rule in model.rules[:-1]]

    def around_table(self) -> tuple[str, str]:
        """The query's text before the name of the table, and after it."""
        program = self._program
        depth = max(program.levels.values(), default=0)
        is_costly = depth > 1 or program.geography.columns
        fence = f"\n{self._dialect.fence}" if is_costly and self._dialect.fence else ""
        # Qualified names, because SQLite would take an absent column's name for a string.
        inputs = [f"src.{column} AS {alias}" for column, alias in self._kept.items()]
        inputs += [f"{self._input(column, 'src')} AS {self._inputs[column.name]}" for column in program.columns]
        before = ""
        after = " AS src"
        for level, items in enumerate([inputs, *map(self._stage, range(1, depth + 1))]):
            if items:
                before = f"(\n{_select_from(items)}{before}"
                after += f"{fence}\n) AS stage_{level}"
        outputs = _select_from(self._outputs())
        return self._predicates.preamble() + outputs + before, after

    def _alias(self, name: str, names: Names) -> str:
        return self._dialect.name(names.fresh(self._dialect.allowed_name(name)))

    def _outputs(self) -> list[str]:
        names = Names()
        items = [f"{alias} AS {column}" for column, alias in self._kept.items()]
        for name, formula in self._program.outputs.items():
            items.append(f"{self._output(formula)} AS {self._alias(name, names)}")
        return items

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

    def _input(self, column: Column, table: str) -> str:
        cell = f"{table}.{self._dialect.name(self._stored[column.name])}"
        if column.name in self._program.geography.columns:
            return self._predicates.shape_input(column.name, cell)
        return comparable(self._dialect, column, cell)

    def _output(self, formula: Formula) -> str:
        if isinstance(formula, Lookup):
            is_real = all(isinstance(value, float) for value in formula.values)
        else:
            is_real = self._program.is_regression and formula is next(iter(self._program.outputs.values()))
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
                operand = self._dialect.real(right, exact=True) if isinstance(right, float) else self._formula(right)
                return f"({self._as_double(left)} {operator} {operand})"
            case Reading(name):
                return self._reading(name)
            case Extreme(which, terms):
                function = self._dialect.least if which == "min" else self._dialect.greatest
                return _nested(function, [self._formula(term) for term in terms])
            case Power(base, exponent):
                number = self._as_double(base)
                return f"SQRT({number})" if exponent == 0.5 else f"POWER({number}, {self._dialect.real(exponent)})"
        return self._dialect.real(formula) if isinstance(formula, float) else str(formula)

    def _reading(self, name: str) -> str:
        if self._program.schema[name].kind is not Kind.DATE:
            return self._inputs[name]
        return f"CAST({self._dialect.microseconds.format(self._inputs[name])} AS {self._dialect.double_type})"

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
        name = self._inputs[part.column]
        column = self._program.schema[part.column]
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
        return self._dialect.numeric_literal(condition.cut)

    def _category(self, column: Column, spelling: str) -> str:
        if column.kind is Kind.BOOLEAN:
            return str(column.codes[spelling])
        if column.holds_numbers:
            return self._dialect.numeric_literal(float(spelling))
        return self._dialect.exact_string(spelling)


def _select_from(items: Sequence[str]) -> str:
    return "SELECT\n" + ",\n".join("  " + item for item in items) + "\nFROM "


def _case(subject: str, tests: Sequence[object], values: Sequence[str]) -> str:
    branches = "".join(f"\n    WHEN {test} THEN {value}" for test, value in zip(tests, values, strict=False))
    return f"CASE{subject}{branches}\n    ELSE {values[-1]}\n  END" if tests else values[-1]


def _chain(parts: Sequence[str], operator: str) -> str:
    """Parsers nest a chain of operators one level for each, so a long chain is bracketed in groups."""
    while len(parts) > _LONGEST_CHAIN:
        parts = [f"({operator.join(parts[at : at + _LONGEST_CHAIN])})" for at in range(0, len(parts), _LONGEST_CHAIN)]
    return operator.join(parts)


def _nested(function: str, parts: Sequence[str]) -> str:
    """A function of any number of arguments, applied in groups: databases limit their number, and may need two."""
    while len(parts) > 1:
        groups = [parts[at : at + _LONGEST_CHAIN] for at in range(0, len(parts), _LONGEST_CHAIN)]
        parts = [f"{function}({', '.join(group)})" if len(group) > 1 else group[0] for group in groups]
    return parts[0]
