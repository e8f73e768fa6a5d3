"""What a predicate means on a table. As in SQL, a missing value makes a test unknown, and NOT leaves it unknown."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.encoding import MISSING, Values, category_text, encode, factorize, locate_columns
from antrules.data.frames import Frame
from antrules.data.schema import Column, Kind, Schema
from antrules.errors import InputError
from antrules.model.conditions import Condition, Operator
from antrules.model.predicates.expressions import Call, Expression, Layer, Name, parts
from antrules.model.predicates.functions import BOOLEAN, TEXT
from antrules.model.predicates.geometry import Members, Shapes, apply_to_layer, apply_to_shapes, read_shapes, shared_crs

Truth = NDArray[np.int8]  # -1 is false, 0 unknown and 1 true
Texts = tuple[Values, list[str]]  # each row's position among the distinct texts, and those texts


@dataclass(frozen=True)
class Geography:
    """Which columns hold shapes, the layers that they may be compared with, and their coordinate system if known."""

    columns: tuple[str, ...] = ()
    layers: Mapping[str, Members] = field(default_factory=dict)
    crs: str | None = None


@dataclass
class Evaluator:
    """The columns of one table. `texts` is needed only where a column may hold values that the schema lacks."""

    schema: Schema
    n_rows: int
    values: Mapping[str, Values]
    shapes: Mapping[str, Shapes]
    geography: Geography
    texts: Mapping[str, Texts] = field(default_factory=dict)
    _remembered: dict[Call, NDArray[Any]] = field(default_factory=dict)

    @classmethod
    def for_frame(cls, schema: Schema, geography: Geography, frame: Frame, predicates: Iterable[Expression]) -> Self:
        found = [part for predicate in predicates for part in parts(predicate)]
        names = dict.fromkeys(part.column for part in found if isinstance(part, Name | Condition))
        series = {name: frame.series(at) for name, at in locate_columns(schema, frame, names).items()}
        spatial = {name: series.pop(name) for name in geography.columns if name in series}
        shared_crs({f"column {name!r}": cells for name, cells in spatial.items()}, geography.crs)
        shapes = {name: read_shapes(f"column {name!r}", cells) for name, cells in spatial.items()}
        values = {name: encode(schema[name], cells) for name, cells in series.items()}
        spelt_out = _text_arguments(found) & series.keys()
        texts = {name: _texts(schema[name], series[name]) for name in spelt_out}
        return cls(schema, frame.n_rows, values, shapes, geography, texts)

    def fires(self, predicate: Expression) -> NDArray[np.bool_]:
        return self.value(predicate) > 0

    def value(self, expression: Expression) -> NDArray[Any]:
        """A predicate's `Truth`, or numbers with NaN for unknown, or the cells of a column."""
        match expression:
            case Condition():
                return self._condition(expression)
            case Name(name):
                return self._cells(name)
            case Call(function) if function.group in ("topology", "measure", None):
                if expression not in self._remembered:  # these are slow, and take only columns and layers
                    self._remembered[expression] = self._on_known_rows(expression)
                return self._remembered[expression]
            case Call():
                return self._computed(expression)
        return np.full(self.n_rows, expression, dtype=np.float64)

    def known(self, name: str) -> NDArray[np.bool_]:
        if name in self.shapes:
            return pd.notna(self.shapes[name])
        return ~np.isnan(self.values[name]) if self.schema[name].is_continuous else self.values[name] != MISSING

    def _condition(self, condition: Condition) -> Truth:
        name = condition.column
        if condition.value is None:
            return _truth(self.known(name) == (condition.operator is Operator.IS_KNOWN), True)
        return _truth(condition.holds(self.schema[name], self.values[name]), self.known(name))

    def _cells(self, name: str) -> NDArray[Any]:
        if name in self.shapes:
            return self.shapes[name]
        if self.schema[name].is_continuous:
            return self.values[name]
        if self.schema[name].kind is Kind.BOOLEAN:
            return self.values[name] == 1
        positions, texts = self._distinct_texts(name)
        return np.array([*texts, None], dtype=object).take(positions)

    def _distinct_texts(self, name: str) -> Texts:
        return self.texts.get(name) or (self.values[name], list(self.schema[name].categories))

    def _computed(self, expression: Call) -> NDArray[Any]:
        function = expression.function
        arguments = expression.arguments
        assert function.apply is not None
        if function.group == "substring":
            assert isinstance(arguments[0], Name)
            positions, texts = self._distinct_texts(arguments[0].column)
            answers = [1 if function.apply(text, arguments[1]) else -1 for text in texts]
            return np.array([*answers, 0], dtype=np.int8).take(positions)
        operands = list(map(self.value, arguments))
        with np.errstate(all="ignore"):
            result = function.apply(*operands)
        if function.group == "compare":
            return _truth(result, ~(np.isnan(operands[0]) | np.isnan(operands[1])))
        return result if function.group == "logic" else np.where(np.isfinite(result), result, np.nan)

    def _on_known_rows(self, expression: Call) -> NDArray[Any]:
        names = [argument.column for argument in expression.arguments if isinstance(argument, Name)]
        known = np.logical_and.reduce(list(map(self.known, names)))
        result = np.full(self.n_rows, np.nan)
        if known.any():
            with np.errstate(all="ignore"):
                result[known] = self._applied(expression, [self._cells(name)[known] for name in names])
        if expression.function.result == BOOLEAN:
            return _truth(result != 0, ~np.isnan(result))
        return np.where(np.isfinite(result), result, np.nan)

    def _applied(self, expression: Call, columns: list[NDArray[Any]]) -> NDArray[Any]:
        function = expression.function
        last = expression.arguments[-1]
        if isinstance(last, Layer):
            return apply_to_layer(function.name, columns[0], self.geography.layers[last.name])
        if function.apply is None:
            return apply_to_shapes(function.name, *columns)
        result = np.asarray(function.apply(*columns))
        if result.shape != (len(columns[0]),) or result.dtype.kind not in "biuf":
            raise InputError(f"the function {function.name!r} must return one {function.result} for each row")
        return result


def _truth(holds: NDArray[np.bool_], known: NDArray[np.bool_] | bool) -> Truth:
    return (holds.view(np.int8) * np.int8(2) - np.int8(1)) * known


def _text_arguments(found: Collection[Expression]) -> set[str]:
    return {
        argument.column
        for part in found
        if isinstance(part, Call)
        for argument, kind in zip(part.arguments, part.function.arguments, strict=True)
        if kind == TEXT and isinstance(argument, Name)
    }


def _texts(column: Column, series: pd.Series) -> Texts:
    """A known category reads as it is printed, whichever of its spellings a row has."""
    positions, distinct = factorize(series)
    codes = encode(column, pd.Series(distinct, dtype=object)).tolist()
    return positions, [
        column.categories[code] if 0 <= code < len(column.categories) else category_text(value)
        for code, value in zip(codes, distinct, strict=True)
    ]
