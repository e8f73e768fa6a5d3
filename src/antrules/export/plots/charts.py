"""The report's charts as Matplotlib figures. Each takes the result of `evaluate`, or of `audit`."""

from typing import TYPE_CHECKING, Any

from antrules.errors import InputError
from antrules.export.figures import charts
from antrules.export.figures.parts import Chart
from antrules.export.figures.tables import Results
from antrules.export.palette import colour
from antrules.export.plots.figures import new_figure

if TYPE_CHECKING:
    from antrules.study.audit import Audit

_STYLES: dict[str, dict[str, Any]] = {
    "line": {},
    "dots": {"marker": "o", "linestyle": ""},
    "path": {"marker": "o"},
    "ring": {"marker": "o", "linestyle": "", "markersize": 11, "fillstyle": "none", "markeredgewidth": 2},
    "guide": {"linestyle": "--", "linewidth": 1},
}
_RISK = "rows of both of two classes"


def plot_roc(results: "Results | Audit") -> Any:
    """The share of events caught against the share of other rows flagged."""
    return _plot(charts.roc_chart(_named(results)), _RISK)


def plot_precision_recall(results: "Results | Audit") -> Any:
    """The share of events among the flagged rows against the share of events caught."""
    return _plot(charts.precision_recall_chart(_named(results)), _RISK)


def plot_gains(results: "Results | Audit") -> Any:
    """The share of events caught against the share of all rows flagged."""
    return _plot(charts.gains_chart(_named(results)), _RISK)


def plot_calibration(results: "Results | Audit") -> Any:
    """What happened against what was predicted, by band: for classes, an amount or survival."""
    return _plot(charts.calibration_chart(_named(results)), "classes, an amount or survival")


def plot_bands(results: "Results | Audit") -> Any:
    """An amount's mean error in each band of the prediction."""
    return _plot(charts.band_chart(_named(results)), "an amount")


def plot_survival(results: "Results | Audit") -> Any:
    """A Kaplan-Meier curve for each band of score. Of an audit, the held-out rows are shown."""
    return _plot(charts.survival_chart(next(iter(_named(results).values()))), "survival")


def plot_readability(audit: "Audit") -> Any:
    """Lists and scorecards of several sizes, beside a linear model and boosting. Takes the result of `audit`."""
    peers = getattr(audit, "peers", None)
    chart = None if peers is None else charts.readability_chart(peers.models, audit.held_out.headline)
    return _plot(chart, "an audit of classes, an amount or survival")


def _named(results: "Results | Audit") -> charts.Named:
    return {"These rows": results} if isinstance(results, Results) else results.unseen


def _plot(chart: Chart | None, needed: str) -> Any:
    if chart is None:
        raise InputError(f"this plot needs results for {needed}")
    axes = new_figure(5.5, 4.2).subplots()
    for series in chart.series:
        axes.plot(series.x, series.y, color=colour(series.colour), label=series.name, **_STYLES[series.style])
        if series.low is not None:
            axes.vlines(series.x, series.low, series.high, color=colour(series.colour))
    for axis, described in ((axes.xaxis, chart.x), (axes.yaxis, chart.y)):
        axis.set_label_text(described.title)
        if described.is_share:
            axis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")
    axes.update_datalim([(0, height) for height in chart.y.includes], updatex=False)
    axes.autoscale_view()
    axes.set_title(chart.title)
    axes.legend()
    return axes.figure
