"""Counting a table that is not in memory: in its engine where that can be done, and otherwise batch by batch."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from antrules.data.frames import NOTICES
from antrules.export.code.program import Formula, When
from antrules.io.engines.base import Engine
from antrules.io.reading import find_name, nearest_name, read_batches
from antrules.model.conditions import Condition, Operator
from antrules.monitoring.drift.counting import Counter, Grouped
from antrules.monitoring.drift.plan import Floats, Plan, Watched
from antrules.pushdown.sums import ROWS, TooManyGroupsError
from antrules.pushdown.tally import MatchKeys, can_tally, match_groups
from antrules.study.labels import label_columns, with_labels

_MOST_CELLS = 1000  # each is a column of the query's result


def count_source(
    counter: Counter,
    source: Any,
    targets: Sequence[str],
    needs_labels: bool,
    order: str | None,
    in_place: bool,
    options: Mapping[str, Any],
) -> list[str]:
    """Add the rows of a path or an engine to the counter, and give the reader's notices."""
    plan = counter.plan
    if in_place and _can_group(plan):
        with suppress(TooManyGroupsError), source.named_in_errors():
            if needs_labels:
                find_name(targets[-1], source.names)
            is_labelled = plan.has_rates and all(nearest_name(name, source.names) for name in targets)
            _count_groups(counter, source, targets if is_labelled else [], order, options)
            return []
    model = plan.model
    schema = with_labels(model.schema, label_columns(model, targets)) if targets else model.schema
    needed = [*model.used_columns, *filter(None, [order]), *(targets[-1:] if needs_labels else ())]
    notices: dict[str, None] = {}
    for table, _, _ in read_batches(source, schema, needed, optional=targets if plan.has_rates else (), **options):
        notices |= dict.fromkeys(table.attrs.get(NOTICES, ()))
        is_labelled = bool(targets) and set(targets) <= set(table.columns)
        counter.add(table, table[list(targets)] if is_labelled else None, table[order] if order else None)
    return list(notices)


def _can_group(plan: Plan) -> bool:
    """Along a slope, the rows of one group would have different scores."""
    model: Any = plan.model
    if not can_tally(model) or any(rule.measured_columns for rule in model.rules):
        return False
    return sum(watched.bins.n_cells for watched in plan.columns) <= _MOST_CELLS


def _count_groups(
    counter: Counter, engine: Engine, targets: Sequence[str], order: str | None, options: Mapping[str, Any]
) -> None:
    model: Any = counter.plan.model
    watched = counter.plan.columns
    sums = {name: formula for each in watched for name, formula in _sums(each).items()}
    figures, cells = match_groups(model, engine, targets, sums, order=order, options=options)
    is_labelled = cells[list(targets)].notna().all(axis=1).to_numpy()
    # Apart, because rows that are known only by their matches cannot be picked from later.
    for rows in (is_labelled, ~is_labelled):
        part = figures[rows]
        grouped = Grouped(part[ROWS].to_numpy(), {each.column.name: _cell_rows(each, part) for each in watched})
        labels = cells.loc[rows, list(targets)] if targets else None
        if part[ROWS].any():
            counter.add(MatchKeys(model).inputs(part), labels, cells.loc[rows, order] if order else None, grouped)


def _sums(watched: Watched) -> dict[str, Formula]:
    """The rows up to each edge or in each category, and then the blank ones."""
    name = watched.column.name
    tests = [Condition(name, Operator.AT_MOST, edge) for edge in watched.bins.edges]
    tests += [Condition(name, Operator.EQUALS, category) for category in watched.bins.categories]
    tests.append(Condition(name, Operator.IS_MISSING))
    return {f"cell {position} of {name}": When([test], 1) for position, test in enumerate(tests)}


def _cell_rows(watched: Watched, figures: pd.DataFrame) -> Floats:
    sums = figures[list(_sums(watched))].to_numpy()
    blank = sums[:, -1]
    known = figures[ROWS].to_numpy() - blank
    binned = sums[:, :-1]
    if watched.column.is_continuous and watched.bins.rows:
        binned = np.diff(np.column_stack([binned, known]), axis=1, prepend=0.0)
    elif watched.column.is_continuous:  # training had too few values for a bin
        return np.column_stack([known, blank])
    return np.column_stack([binned, known - binned.sum(axis=1), blank])
