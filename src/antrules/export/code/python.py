"""A model as a Python module that needs only the standard library, and Shapely if it tests shapes."""

from datetime import datetime

from antrules.data.schema import Column, Kind
from antrules.export.code.cells import (
    BLANKS,
    blank_codes,
    has_decimal_comma,
    percent_limit,
    typed_categories,
)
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
    boolean_words,
    membership,
)
from antrules.export.code.python_predicates import SHAPE_READER, PythonPredicates
from antrules.export.code.translation import program_for
from antrules.model.base import Model
from antrules.model.conditions import Condition, Operator
from antrules.model.predicates.expressions import Call

_HEADER = '''\
"""Rules exported by antrules. Call predict(row), where row maps column names to values."""

import datetime
import math
'''

_READERS = {
    "_shape": SHAPE_READER,
    "_number": """
def _number(value, missing=(), decimal_comma=False, percent_limit=math.inf):
    # A missing number is NaN, for which every comparison used here is false.
    if _is_blank(value, missing):
        return math.nan
    if decimal_comma and isinstance(value, str) and "." in value:
        raise ValueError(f"{value!r} is text, and training had decimal commas")
    number = float(value)
    if number in missing:
        return math.nan
    if abs(number) > percent_limit:
        raise ValueError(f"{value!r} is too large for a fraction, and training had percentages")
    return number
""",
    "_moment": """
def _moment(value, missing=()):
    # Microseconds since 1970, in UTC.
    if _is_blank(value, missing) or str(value) == "NaT":
        return math.nan
    moment = datetime.datetime.fromisoformat(str(value))
    elapsed = moment.replace(tzinfo=None) - datetime.datetime(1970, 1, 1) - (moment.utcoffset() or datetime.timedelta())
    return float(elapsed // datetime.timedelta(microseconds=1))
""",
    "_category": """
def _category(value, typed, coded=False, missing=()):
    # typed gives the categories, such as 007, that a reader may have turned into numbers or Booleans.
    if _is_missing(value) or value in missing:
        return None
    if isinstance(value, str):
        if not coded or value.isdecimal():
            return value
        try:
            value = float(value.replace(",", "."))  # 3.0 is code 3
        except ValueError:
            return value
    text = _as_text(value)
    if text in typed and typed[text] is None:
        raise ValueError(f"{value!r} is not text, and training had words such as yes and no")
    return typed.get(text, text)
""",
    "_boolean": """
def _boolean(value, words, missing=()):
    if _is_blank(value, missing):
        return None
    word = value.lower() if isinstance(value, str) else _as_text(value)
    if word not in words:
        raise ValueError(f"{value!r} is not true or false")
    return words[word]
""",
}

# In the module when something else there calls them. Each calls only those after it.
_HELPERS = {
    "_as_text": """
def _as_text(value):
    # Equal numbers have one text, however they are stored.
    if str(value) in ("True", "False"):
        return str(value).lower()
    try:
        return str(int(value)) if value == int(value) else str(float(value))
    except (TypeError, OverflowError):
        return str(value)
""",
    "_is_blank": f"""
def _is_blank(value, missing):
    return _is_missing(value) or value in missing or value in {BLANKS!r}
""",
    "_is_missing": """
def _is_missing(value):
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA
        return True
""",
}


def to_python(model: Model, *, probabilities: bool = False, reasons: int = 0) -> str:
    """The source of a module whose `predict(row)` returns a dict of `prediction`, `rule` and any `probability`.

    With `probabilities`, it also gives every class's, as `probability(CLASS)`. `reasons` adds `reason_1` and so on.
    """
    return _Module(program_for(model, "python", probabilities, reasons)).text()


class _Module:
    """Users' text enters the source only through `repr`."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._functions = Names()
        names = Names()
        self._steps = {step: f"step[{names.fresh(step.name)!r}]" for step in program.levels}
        self._definitions: list[str] = []
        self._predicates = PythonPredicates(program.schema, program.geography, self._comparison)

    def text(self) -> str:
        program = self._program
        readings = {column.name: _reading(column) for column in program.columns}
        readings |= {name: f"_shape(row[{name!r}])" for name in program.geography.columns if name in readings}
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
        for name, source in _HELPERS.items():
            if any(f"{name}(" in caller for caller in readers):
                readers.append(source)
        header = f"{_HEADER}\nimport shapely" if "_shape" in needed else _HEADER
        blocks = [header, "\n".join(lines), *self._definitions, *self._predicates.definitions(), *readers]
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
            case Reading(name):
                return f"x[{name!r}]"
            case Extreme(which, terms):
                return f"{which}([{', '.join(map(self._formula, terms))}])"
            case Power(base, exponent):
                number = self._formula(base)
                return f"math.sqrt({number})" if exponent == 0.5 else f"math.pow({number}, {exponent!r})"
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
        if isinstance(part, Call):
            return f"{self._predicates.text(part)} > 0"
        if isinstance(part, Compare):
            return f"{self._formula(part.left)} {_operator(part.operator)} {self._formula(part.right)}"
        value = f"x[{part.column!r}]"
        column = self._program.schema[part.column]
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
    arguments = [f"row[{column.name!r}]"]
    if column.kind is Kind.NUMBER:
        reader = "_number"
        if has_decimal_comma(column):
            arguments.append("decimal_comma=True")
        if (limit := percent_limit(column)) is not None:
            arguments.append(f"percent_limit={limit!r}")
    elif column.kind is Kind.DATE:
        reader = "_moment"
    elif column.kind is Kind.BOOLEAN:
        reader = "_boolean"
        arguments.append(repr({word: column.categories[code] for word, code in boolean_words(column).items()}))
    else:
        reader = "_category"
        arguments.append(repr(typed_categories(column)))
        if column.holds_numbers:
            arguments.append("coded=True")
    if words := column.missing_words:
        arguments.append(f"missing={[*words, *blank_codes(column)]!r}")
    return f"{reader}({', '.join(arguments)})"
