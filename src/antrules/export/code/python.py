"""A model as a Python module that needs only the standard library."""

import contextlib
from collections.abc import Iterator
from datetime import datetime

import pandas as pd

from antrules.data.encoding import category_text, encode
from antrules.data.schema import Column, Kind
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
    membership,
)
from antrules.export.code.translation import program_for
from antrules.model.base import Model
from antrules.model.conditions import Condition, Operator
from antrules.model.predicates.expressions import Call

_HEADER = '''\
"""Rules exported by antrules. Call predict(row), where row maps column names to values."""

import datetime
import math
'''

_MISSING = """
def _is_missing(value):
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA
        return True
"""

_READERS = {
    "_number": """
def _number(value):
    # A missing number is NaN, for which every comparison used here is false.
    return math.nan if _is_missing(value) or value == "" else float(value)
""",
    "_moment": """
def _moment(value):
    # Microseconds since 1970, in UTC.
    if _is_missing(value) or value == "" or str(value) == "NaT":
        return math.nan
    moment = datetime.datetime.fromisoformat(str(value))
    elapsed = moment.replace(tzinfo=None) - datetime.datetime(1970, 1, 1) - (moment.utcoffset() or datetime.timedelta())
    return float(elapsed // datetime.timedelta(microseconds=1))
""",
    "_category": """
def _category(value, texts):
    # texts gives the categories, such as 007, that a reader may have turned into numbers.
    if isinstance(value, str):
        return value
    if _is_missing(value):
        return None
    if str(value) in ("True", "False"):
        return texts.get(str(value), str(value).lower())
    text = str(int(value)) if hasattr(value, "is_integer") and value.is_integer() else str(value)
    return texts.get(text, text)
""",
    "_boolean": """
def _boolean(value, words):
    if _is_missing(value) or value == "":
        return None
    if str(value).lower() not in words:
        raise ValueError(f"{value!r} is not true or false")
    return words[str(value).lower()]
""",
}


def to_python(model: Model) -> str:
    """The source of a module whose `predict(row)` returns a dict of `prediction`, `rule` and any `probability`."""
    return _Module(program_for(model, "python")).text()


class _Module:
    """Users' text enters the source only through `repr`."""

    def __init__(self, program: Program) -> None:
        self._program, self._functions = program, Names()
        names = Names()
        self._steps = {step: f"step[{names.fresh(step.name)!r}]" for step in program.levels}
        self._definitions: list[str] = []

    def text(self) -> str:
        program = self._program
        readings = {column.name: _reading(column) for column in program.columns}
        lines = [
            "def predict(row):",
            "    x = {",
            *(f"        {name!r}: {reading}," for name, reading in readings.items()),
            "    }",
            "    step = {}",
            *(f"    {name} = {self._formula(step.formula, step.name)}" for step, name in self._steps.items()),
            "    return {",
            *(f"        {name!r}: {self._formula(formula)}," for name, formula in program.outputs.items()),
            "    }",
        ]
        needed = {reading.partition("(")[0] for reading in readings.values()}
        readers = [source for name, source in _READERS.items() if name in needed]
        blocks = [_HEADER, "\n".join(lines), *self._definitions, *readers, *([_MISSING] if readers else [])]
        return "\n\n\n".join(block.strip() for block in blocks) + "\n"

    def _formula(self, formula: Formula, name: str = "first") -> str:
        match formula:
            case Step():
                return self._steps[formula]
            case First():
                return self._function(formula, name)
            case Lookup(step, values):
                return f"{list(values)!r}[{self._steps[step]} - 1]"
            case When(test, value, otherwise):
                return f"({self._formula(value)} if {self._test(test)} else {self._formula(otherwise)})"
            case Sum(terms):
                return f"sum([{', '.join(map(self._formula, terms))}])"
            case Product(factors):
                return f"math.prod([{', '.join(map(self._formula, factors))}])"
            case Arithmetic(left, operator, right):
                return f"({self._formula(left)} {operator} {self._formula(right)})"
        return repr(formula)

    def _function(self, first: First, name: str) -> str:
        name = self._functions.fresh(f"_find_{name}")
        pairs = zip(first.tests, first.values, strict=False)
        branches = "".join(f"    if {self._test(test)}:\n        return {value}\n" for test, value in pairs)
        self._definitions.append(f"def {name}(x, step):\n{branches}    return {first.values[-1]}")
        return f"{name}(x, step)"

    def _test(self, test: Test) -> str:
        return " and ".join(map(self._comparison, test))

    def _comparison(self, part: Condition | Compare | Call) -> str:
        assert not isinstance(part, Call)  # only SQL has them
        if isinstance(part, Compare):
            return f"{self._formula(part.left)} {_operator(part.operator)} {self._formula(part.right)}"
        value, column = f"x[{part.column!r}]", self._program.schema[part.column]
        if part.value is None:
            missing = f"math.isnan({value})" if column.is_continuous else f"({value} is None)"
            return missing if part.operator is Operator.IS_MISSING else f"not {missing}"
        if not column.is_continuous:
            is_listed, spellings = membership(column, part)
            listed = ", ".join(map(repr, spellings if is_listed else [None, *spellings]))
            return f"{value} {'in' if is_listed else 'not in'} {{{listed}}}"
        cut = f"_moment({part.value.isoformat()!r})" if isinstance(part.value, datetime) else repr(part.cut)
        if part.operator is Operator.DIFFERS:
            return f"({value} < {cut} or {value} > {cut})"
        return f"{value} {_operator(part.operator)} {cut}"


def _operator(symbol: str) -> str:
    return "==" if symbol == "=" else symbol


def _reading(column: Column) -> str:
    cell = f"row[{column.name!r}]"
    if column.is_continuous:
        return f"{'_number' if column.kind is Kind.NUMBER else '_moment'}({cell})"
    if column.kind is Kind.BOOLEAN:
        words = {word: column.categories[code] for word, code in boolean_words(column).items()}
        return f"_boolean({cell}, {words!r})"
    return f"_category({cell}, {dict(_retyped_categories(column))!r})"


def _retyped_categories(column: Column) -> Iterator[tuple[str, str]]:
    """The numbers and truth values that `predict` takes for a category that is spelt differently."""
    cells: list[object] = [True, False, 0, 1]
    for spelling in column.codes:
        with contextlib.suppress(ValueError):
            cells.append(float(spelling))
    for cell in cells:
        if category_text(cell) not in column.codes:
            code = encode(column, pd.Series([cell], dtype=object))[0]
            if 0 <= code < len(column.categories):
                yield str(cell) if isinstance(cell, bool) else category_text(cell), column.categories[code]
