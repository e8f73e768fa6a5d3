"""Results on a second table, such as a later period, and whether its rows are really new to the model."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from antrules.data.encoding import category_text, encode
from antrules.data.frames import as_frame
from antrules.errors import InputError
from antrules.model.base import Model
from antrules.study.evaluation import evaluate
from antrules.study.results import Evaluation, Measure
from antrules.study.tables import as_pandas, column_groups, column_weights

# Rows also repeat by chance, as often as they do within the training table. Beyond that, this share is an overlap.
_NOTABLE_OVERLAP = 0.05


class Outside(NamedTuple):
    """`overlaps` are sentences on what the table shares with the training table."""

    name: str
    results: Evaluation | Measure
    overlaps: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()


def outside_from(
    model: Model,
    training: pd.DataFrame,
    test: Any,
    protected: Sequence[str],
    group: str | None,
    order: str | None,
    weight: str | None,
) -> Outside:
    """`test` is a pair of inputs and answers, or a table that has both."""
    if isinstance(test, tuple | list) and len(test) == 2:
        given, answers = test
        inputs = as_pandas(given)
    else:
        targets = list(model.target_columns)
        if not as_frame(test).named or not set(targets) <= set(as_frame(test).names):
            raise InputError(f"test must be a pair (X, y), or a table with the column {targets[-1]!r}")
        inputs = as_pandas(test).rename(columns=str)
        answers = inputs[targets]
        given = inputs = inputs.drop(columns=targets)
    names = list(map(str, inputs.columns))
    weights = column_weights(inputs, weight) if weight and weight in names else None
    groups = column_groups(inputs, group) if group and group in names else None
    results = evaluate(model, given, answers, weights, groups, protected=[name for name in protected if name in names])
    return Outside("the test table", results, tuple(overlaps(model, training, inputs, group, order)))


def overlaps(
    model: Model, training: pd.DataFrame, test: pd.DataFrame, group: str | None, order: str | None
) -> Iterator[str]:
    training = training.rename(columns=str)
    test = test.rename(columns=str)
    if (share := _share_of_copies(model, training, test)) is not None:
        yield f"{share:.0%} of the test rows are copies of training rows, which flatters the model."
    if group in training and group in test:
        is_known = _keys(test[group]).isin(_keys(training[group]))
        if is_known.any():
            yield f"{is_known.sum():,} test rows have a {group!r} that was learnt from, which flatters the model."
    if order in training and order in test and _is_same_scale(training[order], test[order]):
        is_early = test[order] < training[order].max()
        if is_early.any():
            yield f"{is_early.sum():,} test rows come before the last training row in {order!r}."


def _share_of_copies(model: Model, training: pd.DataFrame, test: pd.DataFrame) -> float | None:
    """None unless it is notable."""
    columns = {}
    for column in model.schema.columns:
        if column.name in training and column.name in test:
            with suppress(InputError):  # an unused column need not be readable
                columns[column.name] = np.concatenate([encode(column, each[column.name]) for each in (training, test)])
    if not columns:
        return None
    hashes = pd.util.hash_pandas_object(pd.DataFrame(columns), index=False)
    known = hashes.iloc[: len(training)]
    share = float(hashes.iloc[len(training) :].isin(known).mean())
    return share if share > known.duplicated(keep=False).mean() + _NOTABLE_OVERLAP else None


def _keys(values: pd.Series) -> pd.Series:
    return values.dropna().astype(object).map(category_text)


def _is_same_scale(first: pd.Series, second: pd.Series) -> bool:
    kinds = {first.dtype.kind, second.dtype.kind}
    return kinds <= set("iuf") or (kinds == {"M"} and (first.dt.tz is None) == (second.dt.tz is None))
