"""Whether rules and conditions come back when the model is learnt again without some rows, and how they do on those.

Two rules are compared by the rows that they cover, not by their text: by the correlation of being covered.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from antrules.data.blanks import allow_blank
from antrules.data.encoding import encode_table
from antrules.data.splits import N_FOLDS
from antrules.model.base import Model
from antrules.model.conditions import Condition
from antrules.study.design import Design
from antrules.study.estimate import Estimate
from antrules.study.folds import fit_fold
from antrules.study.measures.bands import Positions
from antrules.study.measures.rules import RuleRows, is_scorecard, rule_rows

Floats = NDArray[np.float64]

# A small rule reaches this with one that has half of its rows and no others.
_SAME_RULE = 0.7
# A cut at the median reaches this with one that is a twentieth of the rows away.
_SAME_CONDITION = 0.9
# Below this, a refit's nearest rule is about other rows, and says nothing of this one.
_RELATED_RULE = 0.3
_MOST_ROWS = 10_000
# A large table has one hold-out, and so only this many further fits.
_FURTHER_FITS = 2


class Stability(NamedTuple):
    """In how many of the `n_refits` each rule, used column and condition `recurs`.

    Attributes:
        rules: Also has the held-out rows and rate of each refit's nearest rule, pooled.
        conditions: Also has the `lowest` and `highest` of the conditions that counted as the same cut.
    """

    n_refits: int
    rules: pd.DataFrame
    columns: pd.DataFrame
    conditions: pd.DataFrame


def stability_of(learner: Any, design: Design, estimated: Estimate, own: RuleRows | None, seed: int) -> Stability:
    model = learner.model_
    table = design.table
    refits = [fit.model for fit in estimated.fits]
    if len(refits) == 1 and design.order is None:
        further = design.dealer.deal(N_FOLDS, seed)[1 : 1 + _FURTHER_FITS]
        refits += [fit_fold(learner, table, fold).model for fold in further]
    rows = np.random.default_rng(0).permutation(len(table.inputs))[:_MOST_ROWS]
    sample = table.predictors.take(rows)
    weights = design.dataset.all_weights[rows]
    fitted = [refit for refit in refits if refit is not None]
    with allow_blank(*map(str, sample.columns)):
        rules = pd.DataFrame() if own is None else _rules(model, own, refits, estimated, sample, weights)
        conditions = _conditions(model, fitted, sample, weights)
    users = [(name, sum(name in refit.used_columns for refit in fitted)) for name in model.used_columns]
    return Stability(len(refits), rules, pd.DataFrame(users, columns=["column", "recurs"]), conditions)


def _rules(
    model: Model, own: RuleRows, refits: Sequence[Any], estimated: Estimate, sample: pd.DataFrame, weights: Floats
) -> pd.DataFrame:
    signals = _rule_signals(model, sample)
    # On a scorecard, points for a condition are the same as points against its opposite.
    compared = np.abs if own.is_scorecard else np.positive
    recurs = np.zeros(len(own.rows), np.int64)
    held_out: list[list[Positions]] = [[np.zeros(0, np.intp)] for _ in own.rows]
    for fold, refit in enumerate(refits):
        if refit is None or not refit.listing.entries:
            continue
        theirs = _rule_signals(refit, sample)
        recurs += compared(_correlations(signals, theirs, weights)).max(axis=1) >= _SAME_RULE
        if fold >= len(estimated.fits):
            continue
        likeness = _correlations(signals > 0, theirs > 0, weights)  # a rate takes no account of a slope's units
        closeness = compared(likeness)
        fit = estimated.fits[fold]
        tested = rule_rows(refit, fit.table.predictors.take(fit.test.rows))
        assert tested is not None
        pooled = np.flatnonzero(estimated.results.folds == fold)
        for rule, nearest in enumerate(closeness.argmax(axis=1)):
            if closeness[rule, nearest] >= _RELATED_RULE:
                rows = tested.rows[nearest]
                held_out[rule].append(pooled[rows] if likeness[rule, nearest] > 0 else np.delete(pooled, rows))
    results = estimated.results
    pairs = zip(map(np.concatenate, held_out), own.named, strict=True)
    rates = [(results.sample.weights[rows].sum(), *results.rate(rows, named)) for rows, named in pairs]
    columns = ["held_out_rows", "held_out_rate", "held_out_low", "held_out_high"]
    return pd.DataFrame(rates, columns=columns, dtype=float).assign(recurs=recurs)


def _rule_signals(model: Any, sample: pd.DataFrame) -> Any:
    """A row for each rule, with how much it applies to each row of the sample."""
    if is_scorecard(model):
        matcher = model.matcher(sample)
        multiples = np.array([rule.multiples(matcher) for rule in model.rules], np.float64)
        return sparse.csr_array(multiples.reshape(-1, len(sample)))
    found = rule_rows(model, sample)
    assert found is not None
    starts = np.cumsum([0, *map(len, found.rows)])
    return sparse.csr_array((np.ones(len(sample)), np.concatenate(found.rows), starts), (len(found.rows), len(sample)))


def _conditions(model: Model, refits: Sequence[Model], sample: pd.DataFrame, weights: Floats) -> pd.DataFrame:
    theirs = [_condition_signals(refit, sample) for refit in refits]
    found = []
    for column, (tests, signals) in _condition_signals(model, sample).items():
        matches: list[list[Condition]] = [[] for _ in tests]
        for other_tests, other_signals in (each[column] for each in theirs if column in each):
            closeness = np.abs(_correlations(signals, other_signals, weights))
            for at, nearest in enumerate(closeness.argmax(axis=1)):
                if closeness[at, nearest] >= _SAME_CONDITION or other_tests[nearest] == tests[at]:
                    matches[at].append(other_tests[nearest])
        for test, same in zip(tests, matches, strict=True):
            cuts = sorted((other for other in same if test.is_cut and other.is_cut), key=lambda other: other.cut)
            found.append((column, test, len(same), *((cuts[0], cuts[-1]) if cuts else (None, None))))
    return pd.DataFrame(found, columns=["column", "condition", "recurs", "lowest", "highest"], dtype=object)


def _condition_signals(model: Model, sample: pd.DataFrame) -> dict[str, tuple[list[Condition], Any]]:
    """For each column: its conditions, and a row for each with where it holds."""
    by_column: dict[str, list[Condition]] = {}
    for test in dict.fromkeys(model.all_conditions()):
        if test.column in model.used_columns:  # a stack also tests its members' answers
            by_column.setdefault(test.column, []).append(test)
    for tests in by_column.values():
        tests.sort(key=lambda test: test.cut if test.is_cut else np.inf)
    values = encode_table(model.schema, sample, by_column)
    return {
        name: (tests, np.array([test.holds(model.schema[name], values[name]) for test in tests]))
        for name, tests in by_column.items()
    }


def _correlations(first: Any, second: Any, weights: Floats) -> Floats:
    """Between the rows of two matrices, sparse or not. Two rows that both apply everywhere have 1."""
    shares = weights / weights.sum()
    means = [matrix @ shares for matrix in (first, second)]
    squares = [(matrix * matrix) @ shares for matrix in (first, second)]
    variances = [np.maximum(square - mean**2, 0) for square, mean in zip(squares, means, strict=True)]
    is_flat = [variance <= 1e-12 * square for variance, square in zip(variances, squares, strict=True)]
    products = (first * shares) @ second.T
    covariances = (products.toarray() if sparse.issparse(products) else products) - np.outer(*means)
    spreads = np.where(np.logical_or.outer(*is_flat), np.inf, np.sqrt(np.outer(*variances)))
    both_everywhere = np.logical_and.outer(*is_flat) & (np.outer(*means) > 0)
    return np.where(both_everywhere, 1.0, covariances / spreads)
