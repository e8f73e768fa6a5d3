"""The functions that a predicate may call."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

NUMBER = "number"
TEXT = "text"
BOOLEAN = "boolean"
GEOMETRY = "geometry"
TYPES = (NUMBER, TEXT, BOOLEAN, GEOMETRY)


@dataclass(frozen=True)
class Function:
    """A typed function. It is not called on rows where an argument is missing; its result there is unknown.

    Attributes:
        arguments: The type of each: "number", "text", "boolean" or "geometry".
        result: "number" or "boolean".
        apply: Takes an array for each argument, and returns an array.
        sql: The same in SQL, with {0}, {1} and so on for the arguments.
        group: The built-in group that it belongs to. A user's own function has none.
    """

    name: str
    arguments: tuple[str, ...]
    result: str
    apply: Callable[..., Any] | None = None
    sql: str | None = None
    group: str | None = None


def _group(group: str, arguments: tuple[str, ...], result: str, members: dict[str, Any]) -> dict[str, Function]:
    return {name: Function(name, arguments, result, apply, group=group) for name, apply in members.items()}


_TOPOLOGY = ("contains", "covers", "crosses", "disjoint", "equals", "intersects", "overlaps", "touches", "within")
_NUMBERS = (NUMBER, NUMBER)
_SHAPES = (GEOMETRY, GEOMETRY)

BUILT_IN = {
    # Truth is -1 (false), 0 (unknown) or 1 (true), which makes SQL's logic plain arithmetic.
    **_group("logic", (BOOLEAN, BOOLEAN), BOOLEAN, {"and": np.minimum, "or": np.maximum}),
    **_group("logic", (BOOLEAN,), BOOLEAN, {"not": np.negative}),
    **_group("compare", _NUMBERS, BOOLEAN, {"<": np.less, "<=": np.less_equal}),
    **_group("compare", _NUMBERS, BOOLEAN, {">": np.greater, ">=": np.greater_equal}),
    **_group("arithmetic", _NUMBERS, NUMBER, {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}),
    **_group("substring", (TEXT, TEXT), BOOLEAN, {"starts_with": str.startswith, "has_substring": str.__contains__}),
    **_group("topology", _SHAPES, BOOLEAN, dict.fromkeys(_TOPOLOGY)),
    **_group("measure", (GEOMETRY,), NUMBER, dict.fromkeys(("area", "length"))),
    **_group("measure", _SHAPES, NUMBER, dict.fromkeys(("distance", "count_intersecting"))),
}
