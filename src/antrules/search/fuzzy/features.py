"""Columns as the numeric features that fuzzy rules are formed on, and the rules' boxes back as tests of columns."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from antrules.data.dataset import Dataset
from antrules.data.encoding import MISSING, Values, from_microseconds
from antrules.data.schema import Column, Kind
from antrules.kernels.arrays import Floats
from antrules.model.conditions import Condition, Operator
from antrules.model.fuzzy.memberships import FuzzyTest
from antrules.search.fuzzy.formation import Formed
from antrules.search.shared.ranked_columns import RankedColumn

MOST_CATEGORIES = 100
# Infinite values are held here, so that every difference is finite.
_LARGEST = 1e300


class Feature(NamedTuple):
    """A column's number or date, or else a 0/1 flag for the category with this code or for a blank."""

    column: Column
    code: int | None
    has_blanks: bool


def make_features(dataset: Dataset, weights: Floats) -> tuple[list[Feature], Floats]:
    """The features, and rows x features. The most telling come first, since the first wins when losses are equal."""
    made = [
        pair for column in dataset.schema.columns for pair in _features(column, dataset.values[column.name], weights)
    ]
    values = np.array([values for _, values in made], np.float64).reshape(len(made), dataset.n_rows)
    order = np.argsort(-_relevance(values, dataset, weights), kind="stable")
    return [made[at][0] for at in order], np.ascontiguousarray(values[order].T)


def tests_of(formed: Formed, features: list[Feature], positions: dict[str, int]) -> list[tuple[FuzzyTest, ...]]:
    """Each rule's tests, in the order of the columns."""
    by_column = defaultdict(list)
    for at, feature in enumerate(features):
        by_column[positions[feature.column.name]].append((feature.code, at))
    tests: list[list[FuzzyTest]] = [[] for _ in formed.labels]
    for _, own in sorted(by_column.items()):
        column, _, has_blanks = features[own[0][1]]
        flags = sorted((code, at) for code, at in own if code is not None)
        flagged = _flag_tests(column, has_blanks, flags, formed.supports) if flags else {}
        bounded = set()
        for at in (at for code, at in own if code is None):
            for rule, condition, limit in _bounds(column, formed.cores[:, at], formed.supports[:, at]):
                # A bound says nothing to a blank, and implies `is not missing` unless it admits one.
                if rule not in flagged or flagged[rule].condition.operator is Operator.IS_KNOWN:
                    tests[rule].append(FuzzyTest(condition, limit, has_blanks and rule not in flagged))
                    bounded.add(rule)
        for rule in flagged.keys() - bounded:
            tests[rule].append(flagged[rule])
    return list(map(tuple, tests))


def _features(column: Column, values: Values, weights: Floats) -> Iterator[tuple[Feature, Values]]:
    blanks = np.isnan(RankedColumn(values).numbers)
    has_blanks = bool(blanks.any())
    if column.is_continuous:
        yield Feature(column, None, has_blanks), np.clip(values, -_LARGEST, _LARGEST)
    else:
        totals = np.bincount(values[~blanks], weights[~blanks])
        commonest = np.argsort(-totals, kind="stable")[: min(MOST_CATEGORIES, np.count_nonzero(totals))]
        for code in sorted(commonest.tolist()):
            yield Feature(column, code, has_blanks), values == code
    if has_blanks:
        yield Feature(column, MISSING, has_blanks), blanks


def _relevance(values: Floats, dataset: Dataset, weights: Floats) -> Floats:
    """The share of each feature's variance that lies between the classes."""
    known = np.nan_to_num(values)
    known /= np.abs(known).max(axis=1, keepdims=True, initial=1e-300)
    shares = (values == values) * (weights / weights.sum())
    known -= ((known * shares).sum(axis=1) / np.maximum(shares.sum(axis=1), 1e-300))[:, None]
    between = np.zeros(len(values))
    for label in np.unique(dataset.labels):
        own = shares[:, dataset.labels == label]
        between += (known[:, dataset.labels == label] * own).sum(axis=1) ** 2 / np.maximum(own.sum(axis=1), 1e-300)
    return (between / np.maximum((known**2 * shares).sum(axis=1), 1e-24)).round(9)


def _bounds(column: Column, cores: Floats, supports: Floats) -> Iterator[tuple[int, Condition, Any]]:
    """For each constrained side, the lower ones first: its rule, its core's bound and the value that it fades to."""
    for side, operator in enumerate((Operator.AT_LEAST, Operator.AT_MOST)):
        rules = np.flatnonzero(np.isfinite(supports[:, side]))
        bounds = cores[rules, side].tolist()
        limits = supports[rules, side].tolist()
        if column.kind is Kind.DATE:
            bounds, limits = ([from_microseconds(int(moment)) for moment in moments] for moments in (bounds, limits))
        conditions = {bound: Condition(column.name, operator, bound) for bound in set(bounds)}
        yield from zip(rules.tolist(), map(conditions.__getitem__, bounds), limits, strict=True)


def _flag_tests(
    column: Column, has_blanks: bool, flags: list[tuple[int, int]], supports: Floats
) -> dict[int, FuzzyTest]:
    """The one test that a column's flags amount to, by rule. A flag cut below must be 1, and one cut above, 0."""

    @cache
    def test(wanted: int | None, *excluded: int) -> FuzzyTest:
        if wanted == MISSING:
            return FuzzyTest(Condition(column.name, Operator.IS_MISSING))
        if wanted is not None:
            return FuzzyTest(Condition(column.name, Operator.EQUALS, column.categories[wanted]))
        if not (names := tuple(column.categories[code] for code in excluded if code != MISSING)):
            return FuzzyTest(Condition(column.name, Operator.IS_KNOWN))
        unwanted = (Operator.NOT_IN, names) if len(names) > 1 else (Operator.DIFFERS, names[0])
        return FuzzyTest(Condition(column.name, *unwanted), None, has_blanks and MISSING not in excluded)

    required: dict[int, int] = {}
    banned: dict[int, list[int]] = defaultdict(list)
    for code, at in flags:
        required |= dict.fromkeys(np.flatnonzero(np.isfinite(supports[:, at, 0])).tolist(), code)
        for rule in np.flatnonzero(np.isfinite(supports[:, at, 1])).tolist():
            banned[rule].append(code)
    return {rule: test(required.get(rule), *banned[rule]) for rule in {*required, *banned}}
