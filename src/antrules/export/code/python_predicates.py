"""Predicates in Python. As in `predict`, truth is 1, 0 (unknown) or -1, and an unknown number is NaN."""

from collections.abc import Callable
from dataclasses import dataclass, field

from antrules.data.schema import Schema
from antrules.errors import InputError
from antrules.model.conditions import Condition, Operator
from antrules.model.predicates.evaluation import Geography
from antrules.model.predicates.expressions import Call, Expression, Layer, Name
from antrules.model.predicates.functions import BOOLEAN

SHAPE_READER = """
def _shape(value):
    if _is_missing(value) or not str(value).strip():
        return None
    shape = shapely.from_wkt(value) if isinstance(value, str) else value
    if not shape.is_valid:
        raise ValueError(f"invalid shape ({shapely.is_valid_reason(shape)})")
    return None if shape.is_empty else shapely.force_2d(shape)
"""

_FUNCTIONS = {
    "_compare": """
def _compare(left, symbol, right):
    if math.isnan(left) or math.isnan(right):
        return 0
    return 1 if {"<": left < right, "<=": left <= right, ">": left > right, ">=": left >= right}[symbol] else -1
""",
    "_finite": """
def _finite(number):
    return number if math.isfinite(number) else math.nan
""",
    "_divide": """
def _divide(left, right):
    return left / right if right else math.nan
""",
    "_text_test": """
def _text_test(test, text, spellings, part):
    return 0 if text is None else 1 if test(spellings.get(text, text), part) else -1
""",
    "_relation": """
def _relation(test, shape, other):
    return 0 if shape is None or other is None else 1 if test(shape, other) else -1
""",
    "_measure": """
def _measure(measure, *shapes):
    return math.nan if any(shape is None for shape in shapes) else float(measure(*shapes))
""",
}
_LOGIC = {"and": "min", "or": "max", "not": "-"}
_TEXT_TESTS = {"starts_with": "str.startswith", "has_substring": "str.__contains__"}
# How a function's answers for the members of a layer become one. For any other, one member is enough.
_OVER_MEMBERS = {"disjoint": "all", "distance": "min", "count_intersecting": "sum"}


@dataclass
class PythonPredicates:
    """Writes the calls of one module, which supplies its plain conditions."""

    schema: Schema
    geography: Geography
    condition: Callable[[Condition], str]
    _used: set[str] = field(default_factory=set)
    _layers: dict[str, str] = field(default_factory=dict)

    def definitions(self) -> list[str]:
        """The layers and the functions that were used so far."""
        layers = [
            f"{alias} = shapely.from_wkb({list(self.geography.layers[name].wkb)!r})"
            for name, alias in self._layers.items()
        ]
        return layers + [source for name, source in _FUNCTIONS.items() if name in self._used]

    def text(self, expression: Expression) -> str:
        match expression:
            case Condition(column, _, value):
                truth = f"1 if {self.condition(expression)} else -1"
                is_blank = self.condition(Condition(column, Operator.IS_MISSING))
                return f"({truth})" if value is None else f"(0 if {is_blank} else {truth})"
            case Name(column):
                return f"x[{column!r}]"
            case Layer(name):
                return self._layers.setdefault(name, f"_LAYER_{len(self._layers) + 1}")
            case Call():
                return self._call(expression)
        return repr(expression)

    def _call(self, call: Call) -> str:
        name = call.function.name
        group = call.function.group
        if group is None:
            raise InputError(f"these rules call your own function {name!r}, which a module cannot hold; use pickle")
        parts = list(map(self.text, call.arguments))
        if group == "logic":
            return f"{_LOGIC[name]}({', '.join(parts)})"
        if group == "compare":
            return self._using("_compare", parts[0], repr(name), parts[1])
        if group == "arithmetic":
            return self._using("_finite", self._using("_divide", *parts) if name == "/" else f" {name} ".join(parts))
        if group == "substring":
            return self._using("_text_test", _TEXT_TESTS[name], parts[0], self._spellings(call), parts[1])
        function = "shapely.intersects" if name == "count_intersecting" else f"shapely.{name}"
        if isinstance(call.arguments[-1], Layer):
            function = f"lambda shape, layer: {function}(shape, layer).{_OVER_MEMBERS.get(name, 'any')}()"
        return self._using("_relation" if call.function.result == BOOLEAN else "_measure", function, *parts)

    def _spellings(self, call: Call) -> str:
        """Text reads as it is printed, whichever of its spellings a row has."""
        assert isinstance(call.arguments[0], Name)
        spellings = self.schema[call.arguments[0].column].spellings
        return repr({other: category for category, others in spellings.items() for other in others})

    def _using(self, function: str, *arguments: str) -> str:
        self._used.add(function)
        return f"{function}({', '.join(arguments)})"
