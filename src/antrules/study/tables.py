"""A labelled table with all that validation needs to know about its rows."""

from collections.abc import Container
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.dataset import Dataset, encode_labels, group_numbers, learn_schema, row_values, row_weights
from antrules.data.frames import USE, Frame, as_frame
from antrules.data.identifiers import find_identifiers
from antrules.data.schema import Target
from antrules.data.times import time_numbers
from antrules.errors import InputError, listing, unknown_name
from antrules.study.answers import Truth, as_answers, read_truth
from antrules.study.tasks import CLASSES

_MOST_FRACTIONAL_CLASSES = 20


@dataclass(frozen=True, eq=False)
class Table:
    """A table to learn from.

    Attributes:
        labels: A series, or a frame for several labels or for times and events.
        folds: Each row's fold, for published splits. By default they are dealt.
        tested: Test only on these folds.
        groups, order, weights: Each row's group, time and weight, or the name of the input column that holds them.
        left_out: The identifiers among the inputs. `settled` finds them.
        notices: What `settled` did unasked.
    """

    name: str
    inputs: pd.DataFrame
    labels: Any
    folds: NDArray[Any] | None = None
    tested: Container[Any] | None = None
    groups: Any = None
    order: Any = None
    weights: Any = None
    task: str = CLASSES
    left_out: tuple[str, ...] | None = None
    notices: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if len({len(self.inputs), len(self.labels), len(self.labels if self.folds is None else self.folds)}) > 1:
            raise InputError("the inputs, labels and folds must have the same number of rows")
        if not len(self.inputs.columns):
            raise InputError("there is no column to learn from")

    def __getstate__(self) -> dict[str, Any]:
        """A worker need not be sent the inputs twice."""
        return {name: value for name, value in vars(self).items() if name != "predictors"}

    @cached_property
    def truth(self) -> Truth:
        if self.task != CLASSES or self.labels.isna().any():
            return read_truth(self.task, self.labels)
        n_classes = self.labels.nunique()
        if n_classes < 2:
            raise InputError(f"the target {self.labels.name!r} has only one class, so there is nothing to learn")
        if self.labels.dtype.kind == "f" and n_classes > _MOST_FRACTIONAL_CLASSES and (self.labels % 1).any():
            raise InputError(f"the target {self.labels.name!r} holds measurements, not classes")
        target, codes = encode_labels(self.labels)
        return Truth(CLASSES, codes, target.classes)

    @cached_property
    def predictors(self) -> pd.DataFrame:
        """The inputs that a learner may use. It need not look for identifiers again in each fold."""
        predictors = self.inputs.drop(columns=[name for name in self.inputs if str(name) in (self.left_out or ())])
        predictors.attrs = self.inputs.attrs | {USE: tuple(map(str, predictors.columns))}
        return predictors


def labelled_table(name: str, X: Any, y: Any, task: str, **roles: Any) -> Table:
    """A table from inputs and answers in any form. `roles` are its `groups`, `order` and `weights`."""
    return Table(name, as_pandas(X).reset_index(drop=True), as_answers(task, y), task=task, **roles)


def settled(table: Table) -> Table:
    """The table with its groups and times as series of numbers, its identifiers found, and no weightless rows.

    A column that is an identifier, or that is named as the groups, order or weights, is no predictor unless the
    inputs' `attrs["use"]` lists it.
    """
    if table.left_out is not None:
        return table
    use = table.inputs.attrs.get(USE, ())
    named = [role for role in (table.groups, table.order, table.weights) if isinstance(role, str)]
    table = _with_weights(table, _weights(table))
    inputs = table.inputs.drop(columns=[name for name in table.inputs if str(name) in set(named) - set(use)])
    table = replace(table, inputs=inputs, groups=_groups(table), order=_times(table))
    found = find_identifiers(encoded(inputs, table.truth), use, table.truth.outcomes())
    notices = list(table.notices)
    if found.left_out:
        notices.append(
            f"Left out {listing(found.left_out)}: an identifier names rows and predicts nothing about new ones. "
            "To use one anyway, name it with --use."
        )
    if found.key and table.groups is None:
        table = replace(table, groups=column_groups(table.inputs, found.key))
        notices.append(
            f"{found.key!r} repeats, so its {table.groups.max() + 1} values group the rows, and each group stays in "
            "one fold. To group by another column, name it with --group."
        )
    return replace(table, left_out=tuple(found.left_out), notices=tuple(notices))


def encoded(inputs: pd.DataFrame | Frame, truth: Truth, weights: Any = None, groups: Any = None) -> Dataset:
    """The rows as the checks and the dealer read them. Only classes have labels."""
    if isinstance(inputs, pd.DataFrame):  # other libraries' learners may be given durations
        durations = [name for name, dtype in inputs.dtypes.items() if dtype.kind == "m"]
        inputs = inputs.copy(deep=False)
        for name in durations:
            inputs[name] = inputs[name].dt.total_seconds()
    schema, values = learn_schema(as_frame(inputs))
    labels = truth.values if truth.task == CLASSES else np.zeros(len(truth.values), np.int64)
    target = Target("target", truth.classes or (0,))
    return Dataset(schema, values, target, labels, weights, None if groups is None else np.asarray(groups))


def as_pandas(table: Any) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        return table
    frame = as_frame(table)
    return pd.DataFrame({name: frame.series(at) for at, name in enumerate(frame.names)})


def column_weights(inputs: pd.DataFrame, name: str) -> NDArray[np.float64] | None:
    try:
        return row_weights(_column(inputs, name), len(inputs))
    except InputError as error:
        raise InputError(str(error).replace("sample_weight", f"the weight column {name!r}")) from None


def column_groups(inputs: pd.DataFrame, name: str) -> pd.Series:
    return pd.Series(group_numbers(_column(inputs, name)), name=name)


def _column(inputs: pd.DataFrame, name: str) -> pd.Series:
    names = list(map(str, inputs.columns))
    if name not in names:
        raise unknown_name("column", name, names)
    return inputs.iloc[:, names.index(name)]


def _weights(table: Table) -> NDArray[np.float64] | None:
    if isinstance(table.weights, str):
        return column_weights(table.inputs, table.weights)
    return row_weights(table.weights, len(table.inputs))


def _with_weights(table: Table, weights: NDArray[np.float64] | None) -> Table:
    """Rows that weigh nothing are left out."""
    roles: dict[str, Any] = {
        role: row_values(role, values, len(table.inputs), weights)
        for role, values in (("groups", table.groups), ("order", table.order))
        if not (values is None or isinstance(values, str))
    }
    if weights is None or weights.all():
        return replace(table, weights=weights, **roles)
    kept = np.flatnonzero(weights)
    folds = None if table.folds is None else np.asarray(table.folds)[kept]
    inputs = table.inputs.iloc[kept]
    return replace(table, inputs=inputs, labels=table.labels.iloc[kept], folds=folds, weights=weights[kept], **roles)


def _groups(table: Table) -> pd.Series | None:
    if table.groups is None:
        return None
    if isinstance(table.groups, str):
        return column_groups(table.inputs, table.groups)
    return pd.Series(group_numbers(table.groups), name=table.groups.name)


def _times(table: Table) -> pd.Series | None:
    if table.order is None:
        return None
    order = table.order
    if isinstance(order, str):
        order = row_values(f"the order column {order!r}", _column(table.inputs, order), len(table.inputs))
    return pd.Series(time_numbers(order), name=order.name)
