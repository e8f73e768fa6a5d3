"""Monitoring's results, for people."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from antrules.export.figures.formats import NOTHING, amount, decimal, percent
from antrules.export.figures.parts import Axis, Cells, Chart, Series
from antrules.model.text.phrases import quote
from antrules.monitoring.drift.checks import NOTABLE_PSI
from antrules.monitoring.pages import Columns, Page, counted, table

if TYPE_CHECKING:
    from antrules.monitoring.drift.results import Monitoring

_MOST_OF_A_PERIOD = 2
_MOST_BINS = 12
_INDEX = (
    f"The stability index (PSI) is 0 when nothing has changed, and matters from about {NOTABLE_PSI}. "
    "Few rows raise it by chance, and the alerts allow for that."
)


def drift_page(results: "Monitoring") -> Page:
    rows = counted(results.n_rows, "row")
    verdict = f"{counted(len(results.alerts), 'alert')} on {rows}." if results.alerts else f"No alert on {rows}."
    if not np.isnan(results.psi):
        verdict += f" The PSI of the {results.psi_of} is {decimal(results.psi)}."
    tables = [cells for cells in _tables(results) if cells.rows]
    mood = "failed" if results.alerts else "passed"
    title = f"Monitoring the model for {results.target}"
    return Page(title, verdict, mood, list(_findings(results)), tables, list(_charts(results)), results.notices)


def _findings(results: "Monitoring") -> Iterator[str]:
    """Every alert on the whole table, and the first few of each period."""
    by_period: dict[str | None, list[str]] = {}
    for alert in results.alerts:
        by_period.setdefault(alert.period, []).append(alert.message)
    yield from by_period.pop(None, [])
    for period, messages in by_period.items():
        rest = f" (And {n_more} more.)" if (n_more := len(messages) - _MOST_OF_A_PERIOD) > 0 else ""
        yield f"{_period_text(str(period))}: {' '.join(messages[:_MOST_OF_A_PERIOD])}{rest}"


def _tables(results: "Monitoring") -> Iterator[Cells]:
    style = amount if results.task == "amount" else percent
    rates: Columns = {"Labelled": ("labelled", amount), "Found": ("rate", style), "Expected": ("expected_rate", style)}
    found = f"Found is the {results.rate_of}." if results.rate_of else ""
    if results.periods is not None:
        headings: Columns = {
            "Period": ("period", _period_text),
            "Most shifted column": ("column", str),
            "Rows": ("rows", amount),
            "PSI": ("psi", decimal),
            **rates,
            "Alerts": ("alerts", str),
        }
        yield table("By period", results.periods.assign(column=_most_shifted(results)), headings, found, 2)
    headings = {
        "Column": ("column", quote),
        "PSI": ("psi", decimal),
        "Blank": ("blank", percent),
        "Blank before": ("training_blank", percent),
        "Unseen": ("unseen", percent),
        "Unseen before": ("training_unseen", percent),
    }
    note = f"{_INDEX} Unseen values are those that were rare or absent in training."
    yield table("Columns that the rules use", results.columns, headings, note)
    shares: Columns = {"Share": ("share", percent), "Share before": ("training_share", percent)}
    headings = {"Rule": ("rule", str), "Text": ("text", str), "Rows": ("rows", amount), **shares, **rates}
    yield table(f"Rules, with the {results.rate_of}" if found else "Rules", results.rules, headings, n_labels=2)
    alerted = {alert.subject for alert in results.alerts if alert.period is None}
    for name, bins in results.bins.groupby("column", sort=False):
        if name in alerted:
            moved = (bins["share"] - bins["training_share"]).abs().nlargest(_MOST_BINS).index.sort_values()
            yield table(f"Values of {quote(str(name))}", bins.loc[moved], {"Value": ("bin", str), **shares})


def _most_shifted(results: "Monitoring") -> list[str]:
    assert results.periods is not None and results.columns_by_period is not None
    measured = results.columns_by_period.dropna(subset="psi").sort_values("psi").to_dict("records")
    worst = {row["period"]: f"{quote(row['column'])} ({decimal(row['psi'])})" for row in measured}
    return [worst.get(period, NOTHING) for period in results.periods["period"]]


def _charts(results: "Monitoring") -> Iterator[Chart]:
    share = Axis("Share of rows", is_share=True, includes=(0,))
    if (periods := results.periods) is not None and len(periods) > 1:
        places = np.arange(1, len(periods) + 1)
        time = Axis(f"Period: 1 is {periods['period'].iloc[0]}, and {len(periods)} is {periods['period'].iloc[-1]}")
        limit = Series("Starts to matter", places[[0, -1]], [NOTABLE_PSI] * 2, "guide", 1)
        index = Series(f"PSI of the {results.psi_of}", places, periods["psi"], "path")
        yield Chart("Stability by period", time, Axis("PSI", includes=(0,)), [index, limit])
        if results.rate_of:
            axis = Axis(results.rate_of, is_share=results.task != "amount", includes=(0,))
            yield Chart("Outcomes by period", time, axis, _pair(places, periods, "rate", "expected_rate", "path"))
    if len(scores := results.bins[results.bins["column"].isna()]):
        series = _pair(np.arange(1, len(scores) + 1), scores, "share", "training_share", "path")
        yield Chart("Rows in each band of the score", Axis("Band, from the lowest scores"), share, series)
    if len(rules := results.rules):
        series = _pair(rules["rule"], rules, "share", "training_share", "dots")
        yield Chart("Rows under each rule", Axis("Rule", includes=(0, 5)), share, series)


def _pair(places: object, frame: pd.DataFrame, found: str, expected: str, style: str) -> list[Series]:
    if style == "dots":
        return [Series("Expected", places, frame[expected], "ring", 1), Series("Found", places, frame[found], "dots")]
    return [Series("Expected", places, frame[expected], "guide", 1), Series("Found", places, frame[found], "path")]


def _period_text(period: str) -> str:
    return period if period.isprintable() else quote(period)
