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
from antrules.model.rules import Antecedent
from antrules.model.storage.records import Record, parse_class
from antrules.model.syntax import Syntax
from antrules.model.text.page import Page
from antrules.model.text.phrases import quote

_UNKNOWN = "As in SQL, a blank or a division by zero makes a test unknown, even under NOT. Only true matches."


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
    return (cast(Condition, predicate),)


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
            yield f"Layers, saved with the model: {', '.join(layers)}"
            yield "A test on a layer needs any one of its shapes (disjoint: all). A distance is to the nearest."

    def legend(self, schema: Schema, described: Collection[str]) -> list[str]:
        """The schema holds a column of shapes as text with no known values."""
        spatial = self.geography.columns
        columns, *details = super().legend(schema, set(described) - set(spatial))
        for name in map(quote, spatial):
            columns = columns.replace(f" {name} (category", f" {name} (geometry")
        return [columns, *details]

    @classmethod
    def read(cls, page: Page) -> Self | None:
        if page.mentions(_UNKNOWN):
            raise InputError("evolved rules cannot be read from text")
        return None

    def refusal_to_save(self, rules: Sequence[Antecedent]) -> str | None:
        calls = (part for rule in rules for part in _parts(rule.conditions) if isinstance(part, Call))
        own = sorted({call.function.name for call in calls if not call.function.group})
        return f"these rules call your own function {listing(own)}, which JSON cannot hold; use pickle" if own else None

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


def _parts(tests: Conjunction) -> Iterator[Expression]:
    return (part for predicate in tests for part in expressions.parts(predicate))
