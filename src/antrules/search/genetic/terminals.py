"""The leaves that a table offers: the tests and measures that take only columns, layers and text constants."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from antrules.data.dataset import Dataset
from antrules.data.encoding import MISSING
from antrules.data.schema import Column, Kind
from antrules.errors import InputError
from antrules.model.conditions import Condition, Operator
from antrules.model.predicates.evaluation import Geography
from antrules.model.predicates.expressions import COLUMN_TYPES, Call, Layer, Name, Predicate
from antrules.model.predicates.functions import GEOMETRY, NUMBER, Function
from antrules.search.genetic.settings import FunctionSet

_FEW_VALUES = 32  # in a column with more, a value that occurs once is taken for an identifier
_FEWEST_FOR_SETS = 4  # with three categories, `!=` says all that a set can
_PRIOR_ROWS = 2  # added to each category, so that one with a single row does not lead a set
_MOST_CONSTANTS = 500
_MOST_CALLS = 2000
_LONGEST_PIECE = 8
_LATEST_START = 40  # of a piece, within a text


class Terminals(NamedTuple):
    numbers: list[Name | Call]
    levels: list[Name]
    families: list[list[Predicate]]


def list_terminals(dataset: Dataset, geography: Geography, functions: FunctionSet) -> Terminals:
    columns = [column for column in dataset.schema.columns if column.name not in geography.columns]
    numbers: list[Name | Call] = [Name(column.name) for column in columns if column.kind is Kind.NUMBER]
    levels = [Name(column.name) for column in columns if column.kind in (Kind.DATE, Kind.ORDERED)]
    families = [list(_column_tests(dataset, column, functions)) for column in dataset.schema.columns]
    if {"=", "or"} <= functions.names:
        families += [_category_sets(dataset, column) for column in columns if column.kind is Kind.CATEGORY]
    own = (_own_calls(function, dataset, geography) for function in functions.own)
    for calls in itertools.chain(_spatial_calls(geography, functions), *own):
        numbers += [each for each in calls if each.function.result == NUMBER]
        families.append([each for each in calls if each.function.result != NUMBER])
    if not functions.built_in("compare"):
        numbers = []
        levels = []
    has_text = any(column.kind is Kind.CATEGORY for column in columns) and {"=", "!="} & functions.names
    if not (numbers or levels or any(families) or has_text):
        raise InputError("no test can be built from these functions and columns; add 'compare', 'text' or 'topology'")
    return Terminals(numbers, levels, families)


def _column_tests(dataset: Dataset, column: Column, functions: FunctionSet) -> Iterator[Predicate]:
    if "is_null" in functions.names:
        yield Condition(column.name, Operator.IS_MISSING)
    if column.kind is Kind.BOOLEAN:
        yield Condition(column.name, Operator.EQUALS, "true")
        if "=" in functions.names:
            yield Condition(column.name, Operator.EQUALS, "false")
    elif column.categories:
        codes = dataset.values[column.name].astype(np.intp) - MISSING
        rows, weights = (np.bincount(codes, each, len(column.categories) + 1)[1:] for each in (None, dataset.weights))
        counts = Counter(dict(zip(column.categories, np.maximum(rows, weights).tolist(), strict=True)))
        for operator in (Operator.EQUALS, Operator.DIFFERS):
            if operator in functions.names:
                yield from (Condition(column.name, operator, category) for category in _commonest(counts))
        for function in () if column.coded else functions.built_in("substring"):
            pieces = _shared_pieces(counts, function.name == "starts_with")
            yield from (Call(function, (Name(column.name), piece)) for piece in pieces)


def _category_sets(dataset: Dataset, column: Column) -> list[Predicate]:
    """For each class, the 2, 3, ... categories that favour it most. Evolution seldom builds such a long OR."""
    codes = dataset.values[column.name].astype(np.intp)
    is_known = codes != MISSING
    cells = codes[is_known] * dataset.n_classes + dataset.labels[is_known]
    table = np.bincount(cells, dataset.all_weights[is_known], len(column.categories) * dataset.n_classes)
    table = table.reshape(-1, dataset.n_classes)
    if np.count_nonzero(table.any(axis=1)) < _FEWEST_FOR_SETS:
        return []
    prior = table.sum(axis=0) / table.sum()
    common = np.argsort(-table.sum(axis=1).round(9), kind="stable")[:_FEW_VALUES]
    excess = (table[common] + _PRIOR_ROWS * prior) / (table[common].sum(axis=1, keepdims=True) + _PRIOR_ROWS) - prior
    sets = []
    for of_class in excess.round(9).T:
        favouring = common[np.argsort(-of_class, kind="stable")[: np.count_nonzero(of_class > 0)]].tolist()
        sets += [tuple(sorted(favouring[:size])) for size in range(2, len(favouring) + 1)]
    return [
        Condition(column.name, Operator.IN, tuple(column.categories[code] for code in members))
        for members in dict.fromkeys(sets)
    ]


def _commonest(counts: Counter[str]) -> list[str]:
    return [text for text, count in counts.most_common(_MOST_CONSTANTS) if count > 1 or len(counts) <= _FEW_VALUES]


def _shared_pieces(counts: Counter[str], at_start: bool) -> list[str]:
    """Words and short runs of letters, one for each set of values that they pick out. Whole words come first."""
    holders: dict[str, list[str]] = {}
    words: set[str] = set()
    for text, _ in counts.most_common(4 * _MOST_CONSTANTS):
        starts = range(1 if at_start else min(len(text), _LATEST_START))
        own_words = re.findall(r"^\w+" if at_start else r"\w+", text)
        runs = (text[start : start + length] for start in starts for length in range(1, _LONGEST_PIECE + 1))
        words.update(own_words)
        for piece in dict.fromkeys([*own_words, *runs]):
            holders.setdefault(piece, []).append(text)
    chosen: dict[tuple[str, ...], str] = {}
    for piece in sorted(holders, key=lambda piece: (piece not in words, piece != piece.strip(), -len(piece), piece)):
        chosen.setdefault(tuple(holders[piece]), piece)
    reach = {piece: sum(counts[text] for text in texts) for texts, piece in chosen.items()}
    whole = _commonest(Counter({piece: count for piece, count in reach.items() if piece in words}))
    return whole + _commonest(Counter({piece: count for piece, count in reach.items() if piece not in words}))


def _spatial_calls(geography: Geography, functions: FunctionSet) -> Iterator[list[Call]]:
    """The calls on each column of shapes, and on each pair of it with a later column or a layer."""
    chosen = [*functions.built_in("topology"), *functions.built_in("measure")]
    binary = [function for function in chosen if len(function.arguments) == 2]
    names = list(map(Name, geography.columns))
    for at, first in enumerate(names):
        yield [Call(function, (first,)) for function in chosen if len(function.arguments) == 1]
        for layer in geography.layers:
            yield [Call(function, (first, Layer(layer))) for function in binary]
        for second in names[at + 1 :]:
            calls = [Call(function, (first, second)) for function in binary if function.name != "count_intersecting"]
            one_way = [function for function in binary if function.name in ("contains", "covers", "within")]
            yield calls + [Call(function, (second, first)) for function in one_way]


def _own_calls(function: Function, dataset: Dataset, geography: Geography) -> Iterator[list[Call]]:
    """The user's function on every choice of distinct columns of the right types."""
    types = {column.name: COLUMN_TYPES.get(column.kind) for column in dataset.schema.columns}
    types |= dict.fromkeys(geography.columns, GEOMETRY)
    options = [[Name(name) for name in types if types[name] == kind] for kind in function.arguments]
    if (n_calls := math.prod(map(len, options))) > _MOST_CALLS:
        raise InputError(f"{function.name!r} fits {n_calls} choices of columns; the limit is {_MOST_CALLS}")
    choices = [arguments for arguments in itertools.product(*options) if len(set(arguments)) == len(arguments)]
    if not choices:
        raise InputError(f"the table has no columns for {function.name}({', '.join(function.arguments)})")
    return ([Call(function, arguments)] for arguments in choices)
