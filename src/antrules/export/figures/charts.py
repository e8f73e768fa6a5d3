"""The charts of results, as the report draws them and Matplotlib plots them. None shows a single row."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from antrules.export.figures.formats import amount
from antrules.export.figures.parts import Axis, Chart, Series
from antrules.export.figures.tables import Results, capital
from antrules.export.palette import COLOURS
from antrules.study.measures.risk import Risk
from antrules.study.results import Evaluation, Headline, Measure
from antrules.study.tasks import AMOUNT

Named = Mapping[str, Results]
"""Results of one model, by the name of the rows that they are from."""

_CURVE_STEPS = 150
_GREY = len(COLOURS) - 1
_WHOLE = (0.0, 1.0)
_BAND_COLOURS = (5, 1, 2, 4, 0)  # from warm to cool


def result_charts(named: Named) -> list[Chart]:
    """Those that suit the task."""
    curves = [survival_chart(results, name) for name, results in named.items()]
    charts = [roc_chart(named), precision_recall_chart(named), gains_chart(named), *curves]
    return [chart for chart in (*charts, calibration_chart(named), band_chart(named)) if chart is not None]


def roc_chart(named: Named) -> Chart | None:
    curves = _curves(named, "false_alarm_rate", "recall")
    if not curves:
        return None
    axes = (Axis("Other rows flagged", True, _WHOLE), Axis("Events caught", True, _WHOLE))
    return Chart("ROC curve", *axes, [*curves, Series("Chance", _WHOLE, _WHOLE, "guide", _GREY)])


def gains_chart(named: Named) -> Chart | None:
    curves = _curves(named, "flagged", "recall")
    if not curves:
        return None
    axes = (Axis("Rows flagged, riskiest first", True, _WHOLE), Axis("Events caught", True, _WHOLE))
    return Chart("Gains", *axes, [*curves, Series("Chance", _WHOLE, _WHOLE, "guide", _GREY)])


def precision_recall_chart(named: Named) -> Chart | None:
    risks = _risks(named)
    if not risks:
        return None
    curves = [Series(name, *_precisions(risk), colour=at) for at, (name, risk) in enumerate(risks.items())]
    rate = next(iter(risks.values())).event_rate
    axes = (Axis("Events caught (recall)", True, _WHOLE), Axis("Events among the flagged", True, (0,)))
    return Chart("Precision and recall", *axes, [*curves, Series("Chance", _WHOLE, (rate, rate), "guide", _GREY)])


def calibration_chart(named: Named) -> Chart | None:
    """For an amount, this is predicted against actual."""
    first = next(iter(named.values()))
    is_amount = first.truth.task == AMOUNT
    observed, low, high = ("actual", "p10", "p90") if is_amount else ("rate", "low", "high")
    dots = [
        Series(name, bands["predicted"], bands[observed], "dots", at, bands[low], bands[high])
        for at, (name, bands) in enumerate(_bands(named).items())
        if bands["predicted"].notna().any()
    ]
    if not dots:
        return None
    ends = (min(np.nanmin(each.x) for each in dots), max(np.nanmax(each.x) for each in dots))
    series = [*dots, Series("As predicted", ends, ends, "guide", _GREY)]
    if is_amount:
        note = "Each dot is a band's mean, and its line spans the middle 80% of the rows."
        return Chart("Predicted against actual", Axis("Predicted"), Axis("Actual"), series, note)
    if isinstance(first, Measure):
        assert first.survival is not None
        titles = (f"Predicted risk by time {amount(first.survival.horizon)}", "Observed")
    else:
        titles = ("Predicted risk", "Event rate") if first.risk else ("Probability of the predicted class", "Right")
    note = "Each dot is a band, with its 95% interval."
    return Chart("Calibration", Axis(titles[0], True), Axis(titles[1], True), series, note)


def band_chart(named: Named) -> Chart | None:
    """For an amount, the errors in each band."""
    if next(iter(named.values())).truth.task != AMOUNT:
        return None
    paths = [
        Series(name, each["predicted"], each["mae"], "path", at)
        for at, (name, each) in enumerate(_bands(named).items())
    ]
    return Chart("Errors by band", Axis("Predicted"), Axis("Mean error", includes=(0,)), paths)


def survival_chart(results: Results, rows: str = "") -> Chart | None:
    if not isinstance(results, Measure) or results.survival is None:
        return None
    series = []
    for at, (band, curve) in enumerate(results.survival.curves.groupby("band")):
        steps = (np.repeat(curve["time"].to_numpy(), 2)[1:], np.repeat(curve["survival"].to_numpy(), 2)[:-1])
        series.append(Series(f"Band {band}", *steps, colour=_BAND_COLOURS[at]))
    title = "Survival by band of score" + (f": {rows.lower()}" if rows else "")
    return Chart(title, Axis("Time"), Axis("Without the event", True, _WHOLE), series, "Band 1 has the highest scores.")


def readability_chart(models: pd.DataFrame, headline: Headline) -> Chart:
    """Takes an audit's `peers.models`, whose first is the reported one."""
    known = models.dropna(subset="score")
    others = known.drop(index=0, errors="ignore")
    widths = (0, max(1, known["n_conditions"].max()))
    series = []
    for shape, part in others.sort_values("n_conditions").groupby("shape"):
        name = capital(str(shape))
        if part["n_conditions"].isna().all():
            series.append(
                Series(name, widths, [part["score"].iloc[0]] * 2, "guide", 2 if shape == "boosted trees" else 3)
            )
        else:
            series.append(Series(f"{name}s", part["n_conditions"], part["score"], "path", int(shape == "list")))
    series.append(Series("This model", models["n_conditions"][:1], models["score"][:1], "ring", 5))
    title = capital(headline.name)
    return Chart(f"{title} against size", Axis("Conditions"), Axis(title, headline.is_share), series)


def _risks(named: Named) -> dict[str, Risk]:
    """Curves need rows of both kinds."""
    risks = {name: results.risk for name, results in named.items() if isinstance(results, Evaluation)}
    return {name: risk for name, risk in risks.items() if risk is not None and 0 < risk.event_rate < 1}


def _bands(named: Named) -> dict[str, pd.DataFrame]:
    return {name: results.bands for name, results in named.items() if results.bands is not None}


def _curves(named: Named, across: str, up: str) -> list[Series]:
    outlines = {name: risk.outline(_CURVE_STEPS) for name, risk in _risks(named).items()}
    return [Series(name, curve[across], curve[up], colour=at) for at, (name, curve) in enumerate(outlines.items())]


def _precisions(risk: Risk) -> tuple[Any, Any]:
    """Between two cut-offs, precision follows the counts. A straight line would overstate it."""
    curve = risk.curve
    recalls = np.linspace(0, 1, _CURVE_STEPS + 1)[1:]
    return recalls, recalls * risk.event_rate / np.interp(recalls - 1e-12, curve["recall"], curve["flagged"])
