"""Monitoring's results, from a table or from counts that were made elsewhere."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from antrules.data.frames import as_frame
from antrules.errors import InputError
from antrules.io.engines.base import stays_in_place
from antrules.io.engines.opening import opened
from antrules.io.options import ReadOptions
from antrules.io.reading import find_name
from antrules.monitoring.drift import counting
from antrules.monitoring.drift.checks import Alert, Checks, rate_name
from antrules.monitoring.drift.counting import Counter, Counts
from antrules.monitoring.drift.display import drift_page
from antrules.monitoring.drift.plan import Floats, Plan, plan_for
from antrules.monitoring.drift.sources import count_source
from antrules.monitoring.models import as_model
from antrules.monitoring.pages import as_json
from antrules.monitoring.segments import cell_text

# With fewer rows, only a gross change can be told from chance.
_FEW_ROWS = 100
LABELS_UNUSED = "The labels were not used, since these rules have no rates to expect. `evaluate` scores any model."


@dataclass(frozen=True, repr=False, eq=False)
class Monitoring:
    """How new rows compare with the training rows. Print it, or read its frames.

    Attributes:
        psi: The stability index of a scorecard's score, or else of the rules' shares. `psi_of` says which.
        columns: For each used column: its `psi`, and its shares of `blank` and `unseen` values beside training's.
        rules: For each rule: its `rows`, its `share` beside training's, and whether it has `stopped`.
            With labels: its `rate` and `expected_rate` on the `labelled` rows. `rate_of` says what the rate is.
        overall: With labels, those three figures for all rows.
        bins: The share of each bin of each column, and of the score, beside training's.
        periods: With an order, for each period: its `rows`, `psi`, number of `alerts`, and any rates.
        columns_by_period, rules_by_period: With an order, `columns` and `rules` for each period.
    """

    target: str
    task: str
    n_rows: int
    psi: float
    psi_of: str
    rate_of: str | None
    overall: dict[str, float]
    alerts: tuple[Alert, ...]
    notices: tuple[str, ...]
    columns: pd.DataFrame
    rules: pd.DataFrame
    bins: pd.DataFrame
    periods: pd.DataFrame | None = None
    columns_by_period: pd.DataFrame | None = None
    rules_by_period: pd.DataFrame | None = None

    def to_dict(self) -> dict[str, Any]:
        """Everything, as JSON values."""
        return as_json(vars(self) | {"alerts": [alert._asdict() for alert in self.alerts]})

    def to_html(self) -> str:
        """A page that has no scripts and fetches nothing."""
        return drift_page(self).html()

    def __str__(self) -> str:
        return "\n\n".join([drift_page(self).text(), *self.notices])

    def __repr__(self) -> str:
        return f"<monitoring of {self.n_rows:,} rows: {len(self.alerts)} alert(s)>"


def monitor(model: Any, X: Any, y: Any = None, *, order: Any = None, period: str | None = None) -> Monitoring:
    """Compare new rows with those that a model learnt from. It needs neither labels nor the training table.

    Args:
        model: A model, or the estimator that learnt it.
        y: The labels, where they are known. Rows with a blank one are left out of the rates.
        order: Each row's date, number or period, or the name of that column of a frame. Each period is then checked.
        period: For dates: "day", "week", "month", "quarter" or "year". By default, the shortest that gives at most 36.
    """
    plan = plan_for(as_model(model, "monitor"))
    counter = Counter(plan, period)
    unused = [LABELS_UNUSED] * (y is not None and not plan.has_rates)
    if stays_in_place(X):
        if not isinstance(y, str | None) or not isinstance(order, str | None):
            raise InputError("with a table that is not in memory, y and order must be the names of its columns")
        targets = [] if y is None else [*plan.model.target_columns[:-1], y]
        with opened(X, ReadOptions(), plan.model.schema) as engine:
            notices = count_source(counter, engine, targets, y is not None, order, True, {})
        return assess(plan, counter.counts(), unused + notices)
    if isinstance(order, str):
        frame = as_frame(X)
        order = frame.series(frame.names.index(find_name(order, frame.names)))
    counter.add(X, y, order)
    return assess(plan, counter.counts(), unused)


def assess(plan: Plan, counts: Counts, notices: Sequence[str] = ()) -> Monitoring:
    """The figures and alerts that follow from the counts."""
    has_periods = list(counts.index) != [counting.WHOLE]
    n_sets = 1 + len(counts) * (len(counts) > 1)
    parts = {part: counts[part].to_numpy(np.float64) for part in counts.columns.unique(0)}
    totals = {part: amounts.sum(axis=0) for part, amounts in parts.items()}
    whole = Checks(plan, totals, n_sets)
    alerts = list(whole.alerts())
    by_period = {}
    if has_periods:
        periods = {
            name: Checks(plan, {part: amounts[at] for part, amounts in parts.items()}, n_sets)
            for at, name in enumerate(counts.index)
        }
        found = {name: [alert._replace(period=name) for alert in each.alerts()] for name, each in periods.items()}
        alerts += [alert for listed in found.values() for alert in listed if len(periods) > 1]
        by_period = _period_frames(periods, found)
    return Monitoring(
        target=plan.model.target_columns[-1],
        task=plan.model.task,
        n_rows=int(whole.n_rows),
        psi=whole.psi,
        psi_of="score" if plan.score else "rules",
        rate_of=rate_name(plan) if whole.has_labels else None,
        overall=_overall(whole),
        alerts=tuple(alerts),
        notices=(*notices, *plan.notices, *_count_notices(totals)),
        columns=whole.columns(),
        rules=whole.rules(),
        bins=_bins(plan, whole),
        **by_period,
    )


def _count_notices(totals: dict[str, Floats]) -> Iterator[str]:
    if (n_rows := totals[counting.ROWS][0]) < _FEW_ROWS:
        yield f"With {n_rows:.0f} row(s), only a gross change can be told from chance."
    if n_unknown := totals.get(counting.UNKNOWN_LABELS, [0])[0]:
        yield f"{n_unknown:,.0f} row(s) have a label that is no class of the model. They are left out of the rates."


def _overall(checks: Checks) -> dict[str, float]:
    return {name: figures[-1].item() for name, figures in checks.rates().items()}


def _period_frames(periods: dict[str, Checks], alerts: dict[str, list[Alert]]) -> dict[str, Any]:
    def stacked(frames: list[pd.DataFrame]) -> pd.DataFrame:
        return pd.concat(frames, keys=list(periods), names=["period"]).reset_index("period").reset_index(drop=True)

    rows = [
        {"period": name, "rows": int(checks.n_rows), "psi": checks.psi, "alerts": len(alerts[name]), **_overall(checks)}
        for name, checks in periods.items()
    ]
    return {
        "periods": pd.DataFrame(rows),
        "columns_by_period": stacked([checks.columns() for checks in periods.values()]),
        "rules_by_period": stacked([checks.rules().drop(columns="text") for checks in periods.values()]),
    }


def _bins(plan: Plan, checks: Checks) -> pd.DataFrame:
    """The score's bins have no column."""
    rows = []
    for watched in filter(None, [plan.score, *plan.columns]):
        if (before := watched.training) is not None:
            name = None if watched is plan.score else watched.column.name
            new = checks.cells(watched)
            for cell in np.flatnonzero(before + new).tolist():
                value = cell_text(watched.column, watched.bins, cell)
                rows.append([name, value, new[cell] / checks.n_rows, before[cell] / before.sum()])
    return pd.DataFrame(rows, columns=["column", "bin", "share", "training_share"])
