"""A model as a few flat formulas. Each kind of model is translated to these once, and every language renders them.

No formula nests more deeply as a model grows, so long models stay within the limits of parsers.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from antrules.data.schema import Column, Label, Schema
from antrules.model.conditions import Condition
from antrules.model.predicates.evaluation import Geography
from antrules.model.predicates.expressions import Call, Name, parts


@dataclass(frozen=True, eq=False)
class Step:
    """A number that is worked out once for each row. Use the step itself wherever its value is needed."""

    name: str
    formula: "Formula"


@dataclass(frozen=True, eq=False)
class Compare:
    """`left operator right`, where the operator is one of = < <= > >=."""

    left: "Formula"
    operator: str
    right: "Formula"


Test = Sequence[Condition | Compare | Call]
"""True when all its parts are. It has at least one."""


@dataclass(frozen=True, eq=False)
class First:
    """The value of the first test that is true. The last value has no test, and is the default."""

    tests: Sequence[Test]
    values: Sequence[int]


@dataclass(frozen=True, eq=False)
class When:
    test: Test
    value: "Formula"
    otherwise: "Formula" = 0


@dataclass(frozen=True, eq=False)
class Lookup:
    """The value whose number, from 1, the step gives. Unless `exact`, a float may be off in its last bit."""

    step: Step
    values: Sequence[Label]
    exact: bool = True


@dataclass(frozen=True, eq=False)
class Sum:
    terms: Sequence["Formula"]


@dataclass(frozen=True, eq=False)
class Product:
    factors: Sequence["Formula"]


@dataclass(frozen=True, eq=False)
class Arithmetic:
    """`left operator right` in floating point, where the operator is -, * or /."""

    left: "Formula"
    operator: str
    right: "Formula"


@dataclass(frozen=True, eq=False)
class Reading:
    """A number column's value, or a date's microseconds since 1970. Use it only under a test that it is not missing."""

    column: str


@dataclass(frozen=True, eq=False)
class Extreme:
    """The "min" or the "max" of one term or more."""

    which: str
    terms: Sequence["Formula"]


@dataclass(frozen=True, eq=False)
class Power:
    """The base must not be negative."""

    base: "Formula"
    exponent: float


Formula = int | float | Step | First | When | Lookup | Sum | Product | Arithmetic | Reading | Extreme | Power
Part = Formula | Compare | Condition | Call | Name
_OF_COLUMN = Condition | Name | Reading


@dataclass(frozen=True)
class Program:
    """The named outputs of a model. The first is a prediction: a `Lookup`, or in a regression any number."""

    schema: Schema
    outputs: Mapping[str, Formula]
    is_regression: bool = False
    geography: Geography = field(default_factory=Geography)
    probabilities: Mapping[str, Formula] = field(default_factory=dict)
    """Further outputs, which are given only on request."""

    @cached_property
    def levels(self) -> dict[Step, int]:
        """Every step, after those that it needs, with the length of the longest chain of steps that it ends."""
        levels: dict[Step, int] = {}

        def level(step: Step) -> int:
            if step not in levels:
                levels[step] = 1 + max(map(level, steps_in([step.formula])), default=0)
            return levels[step]

        for step in steps_in(self.outputs.values()):
            level(step)
        return levels

    @cached_property
    def columns(self) -> list[Column]:
        used = columns_in([*self.outputs.values(), *(step.formula for step in self.levels)])
        return [column for column in self.schema.columns if column.name in used]


class Names:
    """Hands out names that differ from each other and from those given, even when case is ignored."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {name.casefold() for name in taken}

    def fresh(self, name: str) -> str:
        while name.casefold() in self._taken:
            name += "_"
        self._taken.add(name.casefold())
        return name


def steps_in(formulas: Iterable[Formula]) -> list[Step]:
    """The steps that these formulas use directly."""
    return list(dict.fromkeys(part for formula in formulas for part in _leaves(formula) if isinstance(part, Step)))


def columns_in(formulas: Iterable[Formula]) -> set[str]:
    """The input columns that these formulas use directly."""
    return {part.column for formula in formulas for part in _leaves(formula) if isinstance(part, _OF_COLUMN)}


def membership(column: Column, condition: Condition) -> tuple[bool, list[str]]:
    """A test of categories as (True, the spellings that pass), or as (False, the only known values that fail)."""
    accepted = condition.accepted_codes(column)
    is_listed = not accepted[len(column.categories)]
    named = [column.categories[code] for code in (accepted[:-2] == is_listed).nonzero()[0].tolist()]
    return is_listed, [spelling for category in named for spelling in (category, *column.spellings.get(category, ()))]


def boolean_words(column: Column) -> dict[str, int]:
    """What a Boolean cell may be, as lower-case text, and whether it means 0 or 1."""
    return {word.lower(): code for word, code in column.codes.items()} | {"0": 0, "0.0": 0, "1": 1, "1.0": 1}


def _leaves(part: Part) -> Iterator[Part]:
    inner: Sequence[Part]
    match part:
        case First(tests):
            inner = [each for test in tests for each in test]
        case When(test, value, otherwise):
            inner = [*test, value, otherwise]
        case Lookup(step):
            inner = [step]
        case Sum(terms) | Product(terms) | Extreme(_, terms):
            inner = terms
        case Power(base):
            inner = [base]
        case Compare(left, _, right) | Arithmetic(left, _, right):
            inner = [left, right]
        case Call():
            inner = [each for each in parts(part) if isinstance(each, Condition | Name)]
        case _:
            yield part
            return
    for each in inner:
        yield from _leaves(each)
