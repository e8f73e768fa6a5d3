"""A tree as a predicate that reads well and fires on the same training rows."""

from collections.abc import Iterator

import numpy as np

from antrules.data.cuts import short_number
from antrules.data.schema import Kind, Schema
from antrules.kernels.arrays import Records
from antrules.model.conditions import SET_TESTS, Condition, Operator
from antrules.model.predicates.expressions import Call, Name, Predicate, call
from antrules.search.genetic.problem import Encoding
from antrules.search.genetic.settings import FunctionSet
from antrules.search.genetic.trees import FUNCTION_OPS, RELATIONS, Op
from antrules.search.shared.cut_values import cut_value

_Nodes = Iterator[tuple[int, int, float]]

_FUNCTIONS: dict[int, str] = {op: name for name, op in FUNCTION_OPS.items()}
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "!=", "!=": "="}
_USUAL = {"<": "<=", ">=": ">"}  # within a gap between training values, these pairs test the same


def decode(encoding: Encoding, tree: Records) -> Predicate | None:
    """None if a constant cannot be printed, which takes values at the very end of the range of floats."""
    try:
        return _predicate(encoding, iter(tree.tolist()))
    except OverflowError:
        return None


def _predicate(encoding: Encoding, nodes: _Nodes) -> Predicate:
    op, choice, cut = next(nodes)
    if op == Op.FLAG:
        return encoding.flags[choice]
    if op == Op.NOT:
        return negated(_predicate(encoding, nodes), encoding.functions, encoding.evaluator.schema)
    if op == Op.CUT:
        return _cut(encoding, _number(encoding, nodes), RELATIONS[choice], cut)
    if op == Op.COMPARE:
        return call(RELATIONS[choice], _number(encoding, nodes), _number(encoding, nodes))
    return call(_FUNCTIONS[op], _predicate(encoding, nodes), _predicate(encoding, nodes))


def _number(encoding: Encoding, nodes: _Nodes) -> Name | Call:
    op, choice, _ = next(nodes)
    if op in (Op.NUMBER, Op.LEVEL):
        return encoding.features[choice]
    return call(_FUNCTIONS[op], _number(encoding, nodes), _number(encoding, nodes))


def negated(test: Predicate, functions: FunctionSet, schema: Schema) -> Predicate:
    """Without the NOT, where the function set has the opposite test."""
    if isinstance(test, Call) and test.function.name == "not":
        assert isinstance(test.arguments[0], Predicate)
        return test.arguments[0]
    if isinstance(test, Condition) and test.value is None:
        return Condition(
            test.column, Operator.IS_KNOWN if test.operator is Operator.IS_MISSING else Operator.IS_MISSING
        )
    if isinstance(test, Condition) and test.operator in SET_TESTS and "!=" in functions.names:
        return Condition(test.column, Operator.NOT_IN if test.operator is Operator.IN else Operator.IN, test.value)
    opposite = _OPPOSITES.get(test.function.name if isinstance(test, Call) else test.operator)
    if opposite is None or opposite not in functions.names:
        return call("not", test)
    if isinstance(test, Call):
        return call(opposite, *test.arguments)
    if schema[test.column].kind is Kind.BOOLEAN:
        return call("not", test) if test.value == "true" else Condition(test.column, Operator.EQUALS, "true")
    return Condition(test.column, Operator(opposite), test.value)


def _cut(encoding: Encoding, side: Name | Call, relation: str, cut: float) -> Predicate:
    """Move the constant to a short value in the gap between the training values on either side of it."""
    values = encoding.values(side)
    is_low = values <= cut if relation in ("<=", ">") else values < cut
    lows = values[is_low]
    highs = values[~is_low & ~np.isnan(values)]
    if len(lows) and len(highs):
        below = float(lows.max())
        above = float(highs.min())
        relation = _USUAL[relation] if _USUAL.get(relation) in encoding.functions.names else relation
        cut = above if relation in _USUAL else below
    else:
        below = above = cut
    if not isinstance(side, Name):
        return call(relation, side, _finite(_between(below, above, cut, relation)))
    column = encoding.evaluator.schema[side.column]
    if column.kind is Kind.NUMBER:
        return Condition(column.name, Operator(relation), _finite(_between(below, above, cut, relation)))
    gap = (cut, cut) if relation in _USUAL else (below, above)
    return Condition(column.name, Operator(relation), cut_value(column, *gap))


def _between(below: float, above: float, cut: float, relation: str) -> float:
    if below == above:
        return cut
    short = short_number(below, above)
    return cut if short == below and relation in _USUAL else short


def _finite(number: float) -> float:
    if not np.isfinite(number):
        raise OverflowError
    return number
