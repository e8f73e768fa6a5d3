"""The columns that name rows or their owners rather than describe them, judged by their names and their values."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data import column_names as names
from antrules.data.dataset import Dataset, group_numbers
from antrules.data.encoding import MISSING, Values
from antrules.data.schema import Column, Kind

_GEOMETRY = re.compile(r"(?:MULTI)?(?:POINT|LINESTRING|POLYGON|GEOMETRYCOLLECTION)\b", re.IGNORECASE)
_CODE = re.compile(r"[A-Za-z_ -]*\d{2,}|[0-9a-fA-F-]{16,}|\S+@\S+")
_FEWEST_ROWS = 10
# The less a name says, the more different values it takes to make a key. Set by eye on R's data sets.
_FEWEST_NAMED_OWNERS = 5
_FEWEST_OWNERS = 10
_FEWEST_KEYS = 20
_FEWEST_UNNAMED_KEYS = 30
# A value with more rows than this, such as a shop's number, is a category that new rows will have too.
_MOST_ROWS_A_KEY = 20
_NEARLY_ALL = 0.95
# Numbers that are issued in turn fill their range.
_DENSE_RANGE = 1.25
_STRAY_STEPS = 0.02
# Steps lengthen towards an end if they correlate with their place this much, and by this many standard errors.
_TREND = 0.2
_TREND_ERRORS = 3.5
_PROBED_ROWS = 2_000
# By chance this ratio of variances is 1, give or take a third with 30 blocks.
_LEAST_BLOCK_RATIO = 2.5
# Unrelated neighbours differ by twice the variance, and those on a trend by much less.
_LEAST_ROUGHNESS = 1.4


class Identifiers(NamedTuple):
    """`left_out` are no predictors. `key` is the column, if any, whose repeated values tie rows together."""

    left_out: list[str]
    key: str | None


def find_identifiers(dataset: Dataset, use: Collection[str] = (), answers: NDArray[Any] | None = None) -> Identifiers:
    """Columns named in `use` are predictors. So are a table's only columns, though a key among them still groups.

    Args:
        answers: What is predicted, as one number for each row, if not the data set's labels.
    """
    answers = dataset.labels if answers is None else answers
    found = []
    keys = []
    for column in dataset.schema.columns:
        if column.name in use or not _could_be_identifier(column):
            continue
        values = dataset.values[column.name]
        if column.kind is Kind.NUMBER and not _could_be_numbering(column.name, values):
            continue
        is_known = _is_known(column, values)
        known = values[is_known]
        if len(known) < _FEWEST_ROWS:
            continue
        if _is_key(column, known, answers[is_known]):
            found.append(column.name)
            n_distinct = len(pd.unique(known))
            if n_distinct < len(known):
                keys.append((not names.is_owner(column.name), n_distinct, column.name))
        elif _names_rows(column, known):
            found.append(column.name)
    # Of a household and a person, the household is the safer unit.
    key = min(keys)[-1] if keys else None
    return Identifiers(found if len(found) < len(dataset.schema.columns) else [], key)


def without(dataset: Dataset, identifiers: Identifiers) -> Dataset:
    """The data set with those columns empty, and grouped by the key unless it has groups. The values are forgotten."""
    if identifiers.key and dataset.groups is None:
        values = dataset.values[identifiers.key]
        keys = pd.Series(values).where(_is_known(dataset.schema[identifiers.key], values))
        dataset = replace(dataset, groups=group_numbers(keys))
    if not identifiers.left_out:
        return dataset
    columns = tuple(
        Column(column.name, Kind.NUMBER) if column.name in identifiers.left_out else column
        for column in dataset.schema.columns
    )
    blanks = {name: np.full(dataset.n_rows, np.nan) for name in identifiers.left_out}
    return replace(dataset, schema=replace(dataset.schema, columns=columns), values=dataset.values | blanks)


def is_serial(numbers: Values) -> bool:
    """Whether different whole numbers rise or fall from row to row, at a steady pace.

    A measurement by which a file was sorted does not: its steps are longer in its tails.
    """
    if len(numbers) < _FEWEST_UNNAMED_KEYS or not _run_one_way(_probe(numbers)):
        return False
    if not _run_one_way(numbers) or not _are_whole(numbers) or not pd.Index(numbers).is_unique:
        return False
    steps = np.diff(numbers)
    sizes = np.log(np.abs(steps))
    if _is_dense(numbers, len(numbers)) or np.ptp(sizes) == 0:
        return True
    places = np.linspace(-1, 1, len(steps))
    trend = max(abs(np.corrcoef(sizes, shape)[0, 1]) for shape in (places, places**2))
    return bool(trend < max(_TREND, _TREND_ERRORS / np.sqrt(len(steps))))


def _probe(values: Values) -> Values:
    return values[:: len(values) // _PROBED_ROWS + 1]


def _run_one_way(numbers: Values) -> bool:
    """A few steps may go back, as where one class's block of numbers follows another's."""
    steps = np.diff(numbers)
    n_up = np.count_nonzero(steps > 0)
    n_down = np.count_nonzero(steps < 0)
    return bool(min(n_up, n_down) < _STRAY_STEPS * max(n_up, n_down))


def _could_be_numbering(name: str, values: Values) -> bool:
    """A quick look, which clears nearly every measurement."""
    probe = _probe(values)
    is_named = names.is_key(name) or names.is_owner(name) or names.is_numbering(name)
    return _are_whole(probe) and (is_named or _run_one_way(probe[~np.isnan(probe)]))


def _could_be_identifier(column: Column) -> bool:
    if column.kind is Kind.CATEGORY:
        return len(column.categories) >= _FEWEST_NAMED_OWNERS and not _GEOMETRY.match(column.categories[0])
    return column.kind is Kind.NUMBER and (names.is_key(column.name) or not names.is_quantity(column.name))


def _is_key(column: Column, known: Values, answers: NDArray[Any]) -> bool:
    """Whether the values name patients, customers or the like, who may each have several rows."""
    is_named = names.is_key(column.name)
    is_owner = names.is_owner(column.name)
    if not (is_named or is_owner):
        return not names.is_category(column.name) and _is_unnamed_key(column, known, answers)
    n_distinct = len(pd.unique(known))
    if is_owner:
        return n_distinct >= (_FEWEST_NAMED_OWNERS if is_named else _FEWEST_OWNERS)
    if 2 * n_distinct >= len(known):
        return True
    if names.is_category(column.name) or n_distinct < _FEWEST_KEYS:
        return False
    return len(known) <= _MOST_ROWS_A_KEY * n_distinct or _fixes_answer(known, answers)


def _is_unnamed_key(column: Column, known: Values, answers: NDArray[Any]) -> bool:
    """Many codes, or many blocks of rows, each of which has an answer of its own."""
    if column.kind is Kind.CATEGORY and len(column.categories) < _FEWEST_UNNAMED_KEYS:
        return False
    starts = np.flatnonzero(np.diff(known, prepend=np.nan) != 0)
    is_coded = column.kind is Kind.CATEGORY and all(map(_CODE.fullmatch, column.categories[:_PROBED_ROWS]))
    if not is_coded and 3 * len(starts) > 2 * len(known):
        return False
    n_distinct = len(pd.unique(known))
    if n_distinct < _FEWEST_UNNAMED_KEYS or 3 * n_distinct > 2 * len(known):
        return False
    if not is_coded and len(starts) > n_distinct:
        return False
    if column.kind is Kind.NUMBER:
        if is_serial(known[starts]) and _blocks_have_own_levels(starts, answers):
            return True
        # A measurement that decides the answer gives neighbouring values the same one.
        by_value = answers[starts[np.argsort(known[starts])]]
        if np.mean(by_value[1:] != by_value[:-1]) < _unlike_by_chance(by_value) / 2 or not is_serial(known[starts]):
            return False
    return _fixes_answer(known, answers)


def _blocks_have_own_levels(starts: NDArray[np.intp], answers: NDArray[Any]) -> bool:
    """Whether neighbouring blocks differ far more than their rows do, with no trend, as in a panel of people."""
    sizes = np.diff(starts, append=len(answers))
    means = np.add.reduceat(answers.astype(np.float64), starts) / sizes
    within = np.square(answers - means.repeat(sizes)).sum() / (len(answers) - len(starts))
    jumps = np.square(np.diff(means))
    between = np.mean(jumps / (1 / sizes[1:] + 1 / sizes[:-1]))
    return bool(between > _LEAST_BLOCK_RATIO * within and jumps.mean() > _LEAST_ROUGHNESS * means.var())


def _fixes_answer(keys: Values, answers: NDArray[Any]) -> bool:
    order = np.argsort(keys, kind="stable")
    is_same_key = np.diff(keys[order]) == 0
    differs = np.diff(answers[order])[is_same_key] != 0
    return bool(differs.mean() < (1 - _NEARLY_ALL) * _unlike_by_chance(answers))


def _unlike_by_chance(answers: NDArray[Any]) -> float:
    counts = np.unique(answers, return_counts=True)[1]
    return float(1 - np.square(counts / len(answers)).sum())


def _names_rows(column: Column, known: Values) -> bool:
    if column.kind is Kind.CATEGORY:
        return len(known) >= _FEWEST_KEYS and len(column.categories) >= _NEARLY_ALL * len(known)
    if is_serial(known):
        return True
    if not names.is_numbering(column.name) or not _are_whole(known):
        return False
    n_distinct = len(pd.unique(known))
    if n_distinct < _NEARLY_ALL * len(known):
        return False
    has_one_width = known.min() >= 10_000 and len(str(int(known.min()))) == len(str(int(known.max())))
    return names.is_reference(column.name) or has_one_width or _is_dense(known, n_distinct)


def _is_known(column: Column, values: Values) -> NDArray[np.bool_]:
    return ~np.isnan(values) if column.is_continuous else values != MISSING


def _are_whole(numbers: Values) -> bool:
    return not (np.floor(numbers) < numbers).any() and not np.isinf(numbers).any()


def _is_dense(numbers: Values, n_distinct: int) -> bool:
    return bool(np.ptp(numbers) < _DENSE_RANGE * n_distinct)
