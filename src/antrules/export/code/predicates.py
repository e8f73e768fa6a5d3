"""Predicates in SQL. Each part is true, false or NULL exactly where `predict` finds it true, false or unknown."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from antrules.data.schema import Schema
from antrules.errors import InputError
from antrules.export.code.cells import BLANKS
from antrules.export.code.dialects import DIALECTS, Dialect
from antrules.export.code.program import Names
from antrules.model.conditions import Condition
from antrules.model.predicates.evaluation import Geography
from antrules.model.predicates.expressions import Call, Expression, Layer, Name
from antrules.model.predicates.functions import BOOLEAN, TEXT

_FINITE_BY_CAST = (
    "NULLIF(NULLIF(NULLIF({0}, CAST('inf' AS DOUBLE PRECISION)), CAST('-inf' AS DOUBLE PRECISION)), "
    "CAST('NaN' AS DOUBLE PRECISION))"
)
# A number, or NULL if it is not finite. The other databases have no such numbers.
_FINITE = {
    "sqlite": "NULLIF(NULLIF({0}, 9e999), -9e999)",
    **dict.fromkeys(("duckdb", "postgresql", "snowflake"), _FINITE_BY_CAST),
    "spark": _FINITE_BY_CAST.replace("DOUBLE PRECISION", "DOUBLE"),
    "bigquery": "(SELECT IF(IS_INF(result) OR IS_NAN(result), NULL, result) FROM UNNEST([{0}]) AS result)",
}
# Where {1} first occurs in {0}, counting from 1, or else 0.
_POSITION = {
    **dict.fromkeys(("sqlite", "duckdb", "mysql", "spark"), "INSTR({0}, {1})"),
    **dict.fromkeys(("postgresql", "bigquery"), "STRPOS({0}, {1})"),
    "snowflake": "CHARINDEX({1}, {0})",
    "sqlserver": "CHARINDEX({1}, CAST({0} AS NVARCHAR(MAX)) COLLATE Latin1_General_BIN2)",
}


class _Spatial(NamedTuple):
    """Templates for a column of WKT or of native shapes, for a shape in hexadecimal, and for a test's result."""

    column: str
    literal: str
    test: str


_SPATIAL = {
    "sqlite": _Spatial(
        "CASE WHEN typeof({0}) = 'text' THEN ST_GeomFromText({0}) ELSE SetSRID({0}, 0) END",
        "ST_GeomFromWKB(X'{0}')",
        "NULLIF({0}, -1) = 1",  # SpatiaLite answers -1 for NULL
    ),
    "postgresql": _Spatial(
        "CASE WHEN CAST({0} AS TEXT) ~ '\\S' THEN ST_SetSRID(CAST({0} AS geometry), 0) END",
        "ST_GeomFromWKB(decode('{0}', 'hex'))",
        "{0}",
    ),
}


@dataclass
class PredicateWriter:
    """Writes the calls of one query, which supplies its columns and plain conditions."""

    dialect: Dialect
    schema: Schema
    geography: Geography
    inputs: Mapping[str, str]
    condition: Callable[[Condition], str]
    inline_layers: bool = False

    def __post_init__(self) -> None:
        self._dialect_name = next(name for name, dialect in DIALECTS.items() if dialect is self.dialect)
        self._member = Names(self.schema.positions).fresh("shape")
        self._layers: dict[str, str] = {}

    def shape_input(self, name: str, cell: str) -> str:
        """An empty shape is missing. SpatiaLite makes NULL of what it cannot read, empty shapes included."""
        shape = self._spatial.column.format(cell)
        known = f"WHEN NOT ST_IsEmpty({shape}) THEN {shape}"
        if self._dialect_name != "sqlite":
            return f"CASE {known} END"
        text = self.dialect.text.format(cell)
        blanks = ", ".join(map(self.dialect.string, BLANKS))
        is_unread = f"({shape}) IS NULL AND TRIM({text}) NOT IN ({blanks}) AND UPPER({text}) NOT LIKE '%EMPTY%'"
        failure = self.dialect.fail(f"antrules: a cell of {name} is not a shape: ", text)
        return f"CASE WHEN {is_unread} THEN {failure} {known} END"

    def preamble(self) -> str:
        """The WITH clause for the layers that were used so far."""
        layers = [f"{alias} AS MATERIALIZED {self._members(name)}" for name, alias in self._layers.items()]
        return "WITH " + ",\n".join(layers) + "\n" if layers else ""

    def text(self, expression: Expression) -> str:
        match expression:
            case Condition():
                return self.condition(expression)
            case Name(name):
                return self._column(name)
            case str():
                return self.dialect.string(expression)
            case Call():
                return self._call(expression)
        assert not isinstance(expression, Layer)
        return f"CAST({self.dialect.numeric_literal(float(expression))} AS {self.dialect.double_type})"

    @property
    def _spatial(self) -> _Spatial:
        if self._dialect_name not in _SPATIAL:
            raise InputError("rules on shapes need the dialect sqlite (with SpatiaLite) or postgresql (with PostGIS)")
        return _SPATIAL[self._dialect_name]

    def _column(self, name: str) -> str:
        """Text reads as it is printed, whichever of its spellings a row has."""
        value = self.inputs[name]
        spellings = self.schema[name].spellings
        literal = self.dialect.exact_string
        branches = [
            f"WHEN {value} IN ({', '.join(map(literal, others))}) THEN {literal(category)}"
            for category, others in spellings.items()
            if others and self.schema[name].kind != BOOLEAN
        ]
        return f"CASE {' '.join(branches)} ELSE {value} END" if branches else value

    def _call(self, call: Call) -> str:
        name = call.function.name
        group = call.function.group
        last = call.arguments[-1]
        if isinstance(last, Layer):
            return self._on_layer(name, self.text(call.arguments[0]), last.name)
        parts = list(map(self.text, call.arguments))
        if group is None:
            return self._own(call, parts)
        if group in ("topology", "measure"):
            return self._on_shapes(name, parts)
        if group == "substring":
            return f"{_POSITION[self._dialect_name].format(*parts)} {'= 1' if name == 'starts_with' else '> 0'}"
        if group == "arithmetic":
            return self._finite(f"({parts[0]} {name} {f'NULLIF({parts[1]}, 0)' if name == '/' else parts[1]})")
        if group == "compare":
            return f" {name} ".join(parts)
        return f"NOT ({parts[0]})" if name == "not" else f"({f' {name.upper()} '.join(parts)})"

    def _finite(self, number: str) -> str:
        return _FINITE.get(self._dialect_name, "{0}").format(number)

    def _own(self, call: Call, parts: list[str]) -> str:
        if (formula := call.function.sql) is None:
            raise InputError(f"these rules call your own function {call.function.name!r}, which has no SQL template")
        # Where text is compared as bytes, it is turned back into characters.
        arguments = [
            self.dialect.text.format(part) if kind == TEXT else part
            for kind, part in zip(call.function.arguments, parts, strict=True)
        ]
        formula = "({})".format(formula.format(*(f"({argument})" for argument in arguments)))
        known = " AND ".join(f"{part} IS NOT NULL" for part in parts)
        if call.function.result == BOOLEAN:
            return f"CASE WHEN {known} THEN CASE WHEN {formula} THEN 1 WHEN NOT {formula} THEN 0 END END = 1"
        return self._finite(f"CASE WHEN {known} THEN CAST({formula} AS {self.dialect.double_type}) END")

    def _on_shapes(self, name: str, shapes: list[str]) -> str:
        applied = f"ST_{name.title()}({', '.join(shapes)})"
        if name == "length":  # in a database, a polygon's outline is its perimeter and not its length
            return f"({applied} + ST_Perimeter({shapes[0]}))"
        return applied if name in ("area", "distance") else self._spatial.test.format(applied)

    def _on_layer(self, name: str, shape: str, layer: str) -> str:
        if self.inline_layers:
            source = f"{self._members(layer)} AS antrules_layer"
        else:
            source = self._layers.setdefault(layer, f"antrules_layer_{len(self._layers) + 1}")
        if name == "distance":
            return f"(SELECT MIN(ST_Distance({shape}, {self._member})) FROM {source})"
        test = self._on_shapes(
            "intersects" if name in ("count_intersecting", "disjoint") else name, [shape, self._member]
        )
        matches = f"FROM {source} WHERE {test}"
        if name == "count_intersecting":
            result = f"CAST((SELECT COUNT(*) {matches}) AS {self.dialect.double_type})"
        else:
            result = f"{'NOT ' * (name == 'disjoint')}EXISTS (SELECT 1 {matches})"
        return f"CASE WHEN {shape} IS NOT NULL THEN {result} END"

    def _members(self, layer: str) -> str:
        rows = ",\n".join(f"  ({self._spatial.literal.format(wkb)})" for wkb in self.geography.layers[layer].wkb)
        return f"(SELECT column1 AS {self._member} FROM (VALUES\n{rows}\n) AS members)"
