"""The counts that monitoring rests on. They add up, so they can come from batches of rows or from a database.

`Counts` is a frame with a row for each period, and a column for each pair of a part and a position:

| Part | Position | What is added up |
|---|---|---|
| `ROWS` | 0 | Rows |
| `column_part(name)`, `SCORES` | A cell of the plan's `Bins` | Rows |
| `RULES` | A rule | Rows that it counts |
| `LABELLED` | A rule; one past the last stands for all rows | Rows that have a label |
| `ACTUAL`, `EXPECTED`, `SQUARES` | Likewise | Of those: the outcome, what the model expects, and the gap squared |
| `UNKNOWN_LABELS` | 0 | Rows whose label is no class of the model |

Its index holds the periods' names, in order (`periods.Periods` makes them), or only `WHOLE`.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.blanks import allow_blank
from antrules.data.dataset import frame_rows
from antrules.data.encoding import encode_table
from antrules.data.frames import Frame, as_frame, as_series
from antrules.errors import InputError
from antrules.model.profile import scores
from antrules.monitoring.drift.periods import Periods
from antrules.monitoring.drift.plan import Floats, Plan, Watched
from antrules.monitoring.models import is_scorecard, rule_rows
from antrules.study.answers import Truth, as_answers, class_codes, read_truth

Counts = pd.DataFrame

WHOLE = "all"
ROWS = "rows"
RULES = "rules"
SCORES = "scores"
LABELLED = "labelled"
ACTUAL = "actual"
EXPECTED = "expected"
SQUARES = "squares"
UNKNOWN_LABELS = "unknown labels"


def column_part(name: str) -> str:
    return f"column {name}"


class Grouped(NamedTuple):
    """When an engine has grouped the rows: how many each group has, and how many in each cell of each column."""

    rows: Floats
    cells: Mapping[str, Floats]


class _Outcomes(NamedTuple):
    """For each row. A row without a usable label has zeros."""

    is_labelled: NDArray[np.bool_]
    is_unknown: NDArray[np.bool_]
    actual: Floats
    expected: Floats


class Counter:
    """Adds up any number of batches of rows, in memory that does not grow with them."""

    def __init__(self, plan: Plan, period: str | None = None) -> None:
        self.plan = plan
        self._periods = Periods(period)
        self._counts: Counts | None = None

    def add(self, table: Any, labels: Any = None, order: Any = None, grouped: Grouped | None = None) -> None:
        frame = as_frame(table)
        if not frame.n_rows:
            return
        if order is None:
            places = np.zeros(frame.n_rows, np.intp)
            keys: Sequence[Any] = [WHOLE]
        elif np.ndim(order) != 1 or len(order) != frame.n_rows:
            raise InputError(f"order must have a value for each of the {frame.n_rows} rows")
        else:
            places, keys = self._periods.keys(as_series(order))
        # A column that has gone blank is a finding here, and no reason to stop.
        with allow_blank(*self.plan.model.used_columns):
            parts = _count(self.plan, frame, labels, places, len(keys), grouped)
        counts = pd.concat({part: pd.DataFrame(amounts, list(keys)) for part, amounts in parts.items()}, axis=1)
        self._counts = self._periods.merged(pd.concat([self._counts, counts]))

    def counts(self) -> Counts:
        if self._counts is None:
            raise InputError("the table has no rows to monitor")
        return self._periods.named(self._counts)


def _count(
    plan: Plan, frame: Frame, labels: Any, places: NDArray[np.intp], n_periods: int, grouped: Grouped | None
) -> dict[str, Floats]:
    sizes = None if grouped is None else grouped.rows

    def by_cell(watched: Watched, values: NDArray[Any]) -> Floats:
        width = watched.bins.n_cells
        cells = places * width + watched.bins.cells(watched.column, values)
        return np.bincount(cells, sizes, n_periods * width).reshape(n_periods, width).astype(np.float64)

    def added(rows: Any, amounts: NDArray[Any] | None = None) -> Floats:
        if sizes is not None:
            amounts = sizes if amounts is None else amounts * sizes
        return np.bincount(places[rows], None if amounts is None else amounts[rows], n_periods).astype(np.float64)

    model: Any = plan.model
    every_row = slice(None)
    parts = {ROWS: added(every_row)[:, None]}
    if grouped is None:
        values = encode_table(model.schema, frame, [watched.column.name for watched in plan.columns])
        parts |= {column_part(each.column.name): by_cell(each, values[each.column.name]) for each in plan.columns}
    for name, cells in ({} if grouped is None else grouped.cells).items():
        parts[column_part(name)] = np.column_stack([np.bincount(places, cell, n_periods) for cell in cells.T])
    if plan.score and (scored := scores(model, model.matcher(frame))) is not None:
        parts[SCORES] = by_cell(plan.score, scored)
    sums: dict[str, Any] = {}
    if labels is not None and plan.has_rates:
        found = _outcomes(plan, frame, labels)
        parts[UNKNOWN_LABELS] = added(found.is_unknown)[:, None]
        squares = np.square(found.actual - found.expected)
        sums = {LABELLED: found.is_labelled, ACTUAL: found.actual, EXPECTED: found.expected, SQUARES: squares}
    by_rule: dict[str, list[Floats]] = {part: [] for part in (RULES, *sums)}
    for rows in rule_rows(model, frame) if plan.n_rules else ():
        positions = np.flatnonzero(rows)
        for part, columns in by_rule.items():
            columns.append(added(positions, sums.get(part)))
    for part, amounts in sums.items():
        by_rule[part].append(added(every_row, amounts))
    return parts | {part: np.column_stack(columns) for part, columns in by_rule.items() if columns}


def _outcomes(plan: Plan, frame: Frame, labels: Any) -> _Outcomes:
    model: Any = plan.model
    answers = as_answers(model.task, labels)
    if len(answers) != frame.n_rows:
        raise InputError(f"the table has {frame.n_rows} rows, but there are {len(answers)} labels")
    is_labelled = pd.DataFrame(answers).notna().all(axis=1).to_numpy(copy=True)
    found = _Outcomes(is_labelled, np.zeros_like(is_labelled), np.zeros(frame.n_rows), np.zeros(frame.n_rows))
    rows = np.flatnonzero(is_labelled)
    if not len(rows):
        return found
    classes = model.target.classes if model.task == "classes" else ()
    truth = read_truth(model.task, answers.iloc[rows], classes)
    labelled = frame if len(rows) == frame.n_rows else frame_rows(frame, rows)
    found.actual[rows], found.expected[rows] = _OUTCOMES[model.task](plan, labelled, truth)
    if classes:
        unknown = rows[truth.values >= len(classes)]
        found.is_unknown[unknown] = True
        found.is_labelled[unknown] = False
        found.actual[unknown] = found.expected[unknown] = 0
    return found


def _class_outcomes(plan: Plan, frame: Frame, truth: Truth) -> tuple[NDArray[Any], Floats]:
    model: Any = plan.model
    watched: Any = plan.event
    if watched is None:
        watched = class_codes(truth.classes, as_series(model.predict(frame)))[1]
    if is_scorecard(model):
        return truth.values == watched, model.predict_proba(frame)[np.arange(frame.n_rows), watched]
    return truth.values == watched, plan.rule_rates()[model.explain(frame)["rule"].to_numpy() - 1]


def _amount_outcomes(plan: Plan, frame: Frame, truth: Truth) -> tuple[NDArray[Any], Floats]:
    return truth.values, plan.model.predict(frame)


def _survival_outcomes(plan: Plan, frame: Frame, truth: Truth) -> tuple[NDArray[Any], Floats]:
    """Events up to the model's last time, and the hazard that each row ran up while it was followed."""
    survival = plan.model.predict_survival(frame)  # type: ignore[attr-defined]
    times = np.append(0.0, survival.columns.to_numpy(np.float64))
    hazards = np.diff(-np.log(np.maximum(survival.to_numpy(), 1e-300)), axis=1, prepend=0.0)
    followed = np.clip((truth.values[:, [0]] - times[:-1]) / np.diff(times), 0, 1)
    return truth.values[:, 1] * (truth.values[:, 0] <= times[-1]), (hazards * followed).sum(axis=1)


_OUTCOMES = {"classes": _class_outcomes, "amount": _amount_outcomes, "survival": _survival_outcomes}
