"""Evolved rules: each has one condition, which is an expression as in SQL."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self, cast

import numpy as np
from msgspec import Struct, convert
from numpy.typing import NDArray

from antrules.data.frames import as_frame
from antrules.data.schema import Label, Schema
from antrules.errors import InputError, listing
from antrules.model.conditions import Condition, Conjunction
from antrules.model.matching import Matcher
from antrules.model.predicates import expressions
from antrules.model.predicates.evaluation import Evaluator, Geography
from antrules.model.predicates.expressions import Call, Expression, Layer, Name, Predicate
from antrules.model.predicates.functions import BOOLEAN
from antrules.model.predicates.geometry import Members
from antrules.model.predicates.reading import ExpressionReader
from antrules.model.rules import Antecedent
from antrules.model.storage.records import Record, parse_class
from antrules.model.syntax import Syntax
from antrules.model.text.legend import legend
from antrules.model.text.page import Page
from antrules.model.text.phrases import quote
from antrules.model.text.tokens import Line

_UNKNOWN = "As in SQL, a blank or a division by zero makes a test unknown, even under NOT. Only true matches."
_LAYERS = "Layers, saved with the model:"
_ON_LAYERS = "A test on a layer needs any one of its shapes (disjoint: all). A distance is to the nearest."
_SYSTEM = "Coordinate system:"
_SHAPE = "Shape in layer"


class FrontPoint(NamedTuple):
    """A rule that the search found, and that no other rule for its class beat in both size and effectiveness."""

    prediction: int
    nodes: int
    effectiveness: float
    used: bool


class _SyntaxRecord(Struct):
    front: list[tuple[Label, int, float, bool]]
    geometry: tuple[str, ...]
    crs: str | None
    layers: dict[str, tuple[str, ...]]


class PredicateMatcher(Matcher):
    def __init__(self, evaluator: Evaluator) -> None:
        super().__init__(evaluator.schema, evaluator.values, evaluator.n_rows)
        self._evaluator = evaluator

    def _holds(self, condition: Predicate) -> NDArray[np.bool_]:
        return self._evaluator.fires(condition)


def as_tests(predicate: Predicate) -> Conjunction:
    """The predicate as a rule's conditions. It has a size and can be matched, which is all that a rule needs."""
    return (cast(Condition, expressions.standard_form(predicate)),)


@dataclass(frozen=True)
class Predicates(Syntax):
    """Conditions that are expressions.

    Attributes:
        geography: The columns that hold shapes, and the layers that they are compared with.
        front: The trade between size and effectiveness that the search found.
    """

    exports = frozenset({"sql", "python"})
    blanks = ""

    geography: Geography = field(default_factory=Geography)
    front: tuple[FrontPoint, ...] = ()

    def used_layers(self, rules: Sequence[Antecedent]) -> dict[str, Members]:
        layers = (part for rule in rules for part in _parts(rule.conditions) if isinstance(part, Layer))
        return {layer.name: self.geography.layers[layer.name] for layer in layers}

    def conditions(self, tests: Conjunction) -> Iterator[Condition]:
        return (part for part in _parts(tests) if isinstance(part, Condition))

    def columns(self, tests: Conjunction) -> Iterator[str]:
        return (part.column for part in _parts(tests) if isinstance(part, Name | Condition))

    def check(self, schema: Schema, tests: Conjunction) -> None:
        for predicate in tests:
            if expressions.checked_type(predicate, schema, self.geography.columns, self.geography.layers) != BOOLEAN:
                raise InputError("what follows IF must be a test")

    def matcher(self, schema: Schema, table: Any, rules: Sequence[Antecedent], names: Iterable[str]) -> Matcher:
        predicates = [predicate for rule in rules for predicate in rule.conditions]
        return PredicateMatcher(Evaluator.for_frame(schema, self.geography, as_frame(table), predicates))

    def text(self, schema: Schema, tests: Conjunction) -> str:
        return "".join(expressions.expression_text(predicate, schema) for predicate in tests)

    def notes(self, rules: Sequence[Antecedent]) -> Iterator[str]:
        yield _UNKNOWN
        if layers := [f"{quote(name)} ({len(shapes.wkb)} shapes)" for name, shapes in self.used_layers(rules).items()]:
            yield f"{_LAYERS} {', '.join(layers)}"
            yield _ON_LAYERS
        if self.geography.crs is not None:
            yield f"{_SYSTEM} {quote(self.geography.crs)}"

    def appendix(self, rules: Sequence[Antecedent]) -> list[str]:
        layers = self.used_layers(rules)
        return [f'{_SHAPE} {quote(name)}: "{wkb}"' for name, members in layers.items() for wkb in members.wkb]

    def legend(self, schema: Schema, described: Collection[str]) -> list[str]:
        return list(legend(schema, described, self.geography.columns))

    @classmethod
    def read(cls, page: Page) -> Self | None:
        if not page.take(_UNKNOWN):
            return None
        page.take(_LAYERS)  # the lines that hold the shapes say the same
        page.skip(_ON_LAYERS)
        shapes: dict[str, list[str]] = {}
        for name, member in page.notes(_SHAPE, _read_shape):
            shapes.setdefault(name, []).extend(member.wkb)
        layers = {name: Members(wkb) for name, wkb in shapes.items()}
        return cls(Geography(page.shape_columns, layers, page.note(_SYSTEM, Line.name)))

    def read_tests(self, page: Page, line: Line) -> Conjunction:
        try:
            tests = as_tests(cast(Predicate, ExpressionReader(page, line, self.geography.layers).expression()))
            self.check(page.schema, tests)
        except RecursionError as error:
            raise InputError("this rule is too long, or nests too deeply") from error
        for condition in self.conditions(tests):
            page.admit(condition)
        return tests

    def refusal_to_save(self, rules: Sequence[Antecedent]) -> str | None:
        calls = (part for rule in rules for part in _parts(rule.conditions) if isinstance(part, Call))
        own = sorted({call.function.name for call in calls if not call.function.group})
        if not own:
            return None
        return f"these rules call your own function {listing(own)}, which neither JSON nor text can hold; use pickle"

    def record(self, rules: Sequence[Antecedent], outcome: Any) -> Record:
        return {
            "front": [[outcome.target.classes[point.prediction], *point[1:]] for point in self.front],
            "geometry": self.geography.columns,
            "crs": self.geography.crs,
            "layers": {name: members.wkb for name, members in self.used_layers(rules).items()},
        }

    def tests_record(self, tests: Conjunction) -> Any:
        return expressions.expression_record(tests[0]) if tests else None

    @classmethod
    def parse(cls, record: Record, outcome: Any) -> Self:
        found = convert(record, _SyntaxRecord)
        layers = {name: Members(shapes) for name, shapes in found.layers.items()}
        front = tuple(FrontPoint(parse_class(label, outcome.target), *rest) for label, *rest in found.front)  # type: ignore[arg-type]
        return cls(Geography(found.geometry, layers, found.crs), front)

    def parse_tests(self, record: Any, schema: Schema) -> Conjunction:
        if record is None:
            return ()
        predicate = expressions.parse_expression(record, schema)
        if not isinstance(predicate, Predicate):
            raise TypeError(f"expected a test, found {record!r:.60}")
        return as_tests(predicate)


def _read_shape(line: Line) -> tuple[str, Members]:
    layer = line.name()
    line.expect(":")
    return layer, Members([line.name()])


def _parts(tests: Conjunction) -> Iterator[Expression]:
    return (part for predicate in tests for part in expressions.parts(predicate))
