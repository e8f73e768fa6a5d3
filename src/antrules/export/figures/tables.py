"""The tables of one set of results, as `evaluate` prints them and the report shows them."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from antrules.data.encoding import category_text
from antrules.export.figures.formats import Format, amount, decimal, percent, span, times, with_interval
from antrules.export.figures.parts import Cells
from antrules.study.measures.risk import Risk
from antrules.study.measures.survival import Survival
from antrules.study.results import Evaluation, Measure
from antrules.study.tasks import AMOUNT

Results = Evaluation | Measure
Cell = Callable[[Any], str]

_MOST_CLASSES = 15  # a larger matrix would not fit a page
_GROUP_FIGURES: dict[str, tuple[str, Format]] = {
    "flagged": ("Flagged", percent),
    "miss_rate": ("Events missed", percent),
    "false_alarm_rate": ("False alarms", percent),
    "predicted_risk": ("Predicted risk", percent),
    "event_rate": ("Event rate", percent),
    "error_rate": ("Errors", percent),
    "overconfidence": ("Overconfidence", percent),
    "predicted": ("Predicted", amount),
    "actual": ("Actual", amount),
    "bias": ("Predicted less actual", amount),
    "mae": ("Mean error", amount),
}


def further_figures(results: Results) -> dict[str, str]:
    """Those beyond the headline, by name."""
    if isinstance(results, Measure):
        return {"Mean absolute error": amount(results.mae)} if results.truth.task == AMOUNT else {}
    if (risk := results.risk) is not None:
        return {
            "Event rate": percent(risk.event_rate),
            "KS": decimal(risk.ks),
            "Gini": decimal(2 * results.auc - 1),
            "Average precision": decimal(risk.average_precision),
            "Brier score": decimal(risk.brier),
            "Log-loss skill": decimal(results.log_loss_skill),
            "Calibration error": percent(risk.calibration_error),
        }
    figures = {"Balanced accuracy": percent(results.balanced_accuracy)}
    if results.confidence is not None:
        figures["Log-loss skill"] = decimal(results.log_loss_skill)
        figures["Calibration error"] = percent(results.confidence.calibration_error)
    return figures


def rate_words(results: Results) -> tuple[str, Format]:
    """What a rule's `rate` is for this task, and how it is written."""
    if isinstance(results, Evaluation):
        if results.event is None:
            return "Share in its class", percent
        label = category_text(results.classes[results.event])
        return f"Rate of {label}" if label[:1].isalpha() else "Event rate", percent
    if results.survival is not None:
        return f"Events by time {amount(results.survival.horizon)}", percent
    return ("Mean", amount) if results.truth.task == AMOUNT else (capital(results.name), percent)


def capital(words: str) -> str:
    return words[:1].upper() + words[1:]


def result_tables(results: Results) -> Iterator[Cells]:
    if isinstance(results, Evaluation):
        if results.risk is not None:
            yield _risk_bands(results.risk, rate_words(results)[0])
            yield _cutoffs(results, results.risk)
        yield _confusion(results)
        yield _classes(results)
        if results.risk is None and results.confidence is not None:
            yield _confidence_bands(results.confidence)
    elif results.survival is not None:
        yield _survival_bands(results.survival)
    elif results.bands is not None:
        yield _amount_bands(results.bands)


def group_tables(results: Results) -> Iterator[Cells]:
    for column, figures in () if results.by_group is None else results.by_group.groupby("column", sort=False):
        styles = {name: _GROUP_FIGURES.get(name, (capital(name), decimal)) for name in figures["figure"]}
        rows = [
            [
                str(group),
                amount(part["rows"].iloc[0]),
                *(with_interval(row.value, row.low, row.high, styles[row.figure][1]) for row in _each(part)),
            ]
            for group, part in figures.groupby("group", sort=False)
        ]
        yield Cells(f"By {column}", ["Group", "Rows", *(heading for heading, _ in styles.values())], rows)


def rule_table(results: Results) -> Cells | None:
    if results.rules is None or results.rule_rows is None or results.rules.empty:
        return None
    is_scorecard = results.rule_rows.is_scorecard
    columns: dict[str, Cell] = {"Line" if is_scorecard else "Rule": lambda row: str(row.rule), "Rows": _of("rows")}
    has_classes = isinstance(results, Evaluation) and not is_scorecard
    if has_classes:
        columns["Correct"] = _of("correct")
    words, style = rate_words(results)
    columns[words] = _of("rate", style)
    columns["95% interval"] = lambda row: span(row.rate_low, row.rate_high, style)
    title = f"The rows of this table that each {'line matches' if is_scorecard else 'rule decides'}"
    return _cells(title, results.rules, columns)


def _risk_bands(risk: Risk, rate_name: str) -> Cells:
    columns = {
        "Band": _of("band"),
        "Risk": lambda row: span(row.lowest, row.highest),
        "Rows": _of("rows"),
        "Predicted": _of("predicted", percent),
        rate_name: _of("rate", percent),
        "95% interval": lambda row: span(row.low, row.high),
        "Lift": _of("lift", times),
        "Rows so far": _of("flagged", percent),
        "Events so far": _of("caught", percent),
    }
    return _cells(
        "Gains, lift and calibration by band", risk.bands, columns, "Lift is a band's rate over that of all rows."
    )


def _cutoffs(results: Evaluation, risk: Risk) -> Cells:
    miss, alarm = risk.usual_costs
    own = {"name": "The model's own", **(results.decisions or {})}
    nobody = {"name": "Flag no row", **risk.decided(np.zeros(len(risk.risks), np.bool_), risk.usual_costs)}
    others = [{"name": f"Risk from {100 * row['cutoff']:g}%", **row} for row in risk.cutoffs().to_dict("records")]
    columns = {
        "Cut-off": lambda row: row.name,
        "Rows flagged": _of("flagged", percent),
        "Events caught": _of("recall", percent),
        "Precision": _of("precision", percent),
        "Missed": _of("missed"),
        "False alarms": _of("false_alarms"),
        "Cost per 100 rows": lambda row: f"{100 * row.cost:,.1f}",
    }
    costs = f"a missed event costs {amount(miss)} and a false alarm {amount(alarm)}"
    note = (
        f"By the costs that the model was fitted with, {costs}."
        if risk.costs
        else f"The model names no costs, so here {costs}."
    )
    note += " Precision is the share of flagged rows that have the event."
    return _cells("What each cut-off would flag, catch and cost", pd.DataFrame([own, nobody, *others]), columns, note)


def _confusion(results: Evaluation) -> Cells:
    names = list(map(category_text, results.classes))
    counts = results.confusion
    if len(names) <= _MOST_CLASSES:
        rows = [[name, *map(amount, row)] for name, row in zip(names, counts, strict=True)]
        return Cells("Confusion matrix (true class down, predicted class across)", ["", *names], rows)
    errors = [(count, true, said) for (true, said), count in np.ndenumerate(counts) if count and true != said]
    worst = sorted(errors, reverse=True)[:_MOST_CLASSES]
    rows = [[names[true], names[said], amount(count)] for count, true, said in worst]
    return Cells("The commonest errors", ["True class", "Predicted", "Rows"], rows, n_labels=2)


def _classes(results: Evaluation) -> Cells:
    columns = {
        "Class": lambda row: category_text(row.label),
        "Rows": _of("rows"),
        "Found (recall)": lambda row: with_interval(row.recall, row.low, row.high),
        "AUC": lambda row: with_interval(row.auc, row.auc_low, row.auc_high, decimal),
    }
    return _cells("Each class", results.per_class().rename(columns={"class": "label"}), columns)


def _confidence_bands(confidence: Risk) -> Cells:
    columns = {
        "Probability": lambda row: span(row.lowest, row.highest),
        "Rows": _of("rows"),
        "Expected right": _of("predicted", percent),
        "Right": _of("rate", percent),
        "95% interval": lambda row: span(row.low, row.high),
    }
    return _cells("Calibration, by the probability of the predicted class", confidence.bands, columns)


def _amount_bands(bands: pd.DataFrame) -> Cells:
    columns = {
        "Band": _of("band"),
        "Rows": _of("rows"),
        "Predicted": _of("predicted"),
        "Actual": _of("actual"),
        "95% interval": lambda row: span(row.low, row.high, amount),
        "Middle 80% of rows": lambda row: span(row.p10, row.p90, amount),
        "Mean error": _of("mae"),
        "RMSE": _of("rmse"),
    }
    note = "Predicted and actual are means. The mean error ignores the sign, and RMSE is the root mean squared error."
    return _cells("Errors by band of the prediction", bands, columns, note)


def _survival_bands(survival: Survival) -> Cells:
    horizon = amount(survival.horizon)
    columns = {
        "Band": _of("band"),
        "Rows": _of("rows"),
        "Events": _of("events"),
        f"Predicted by time {horizon}": _of("predicted", percent),
        f"Observed by time {horizon}": _of("rate", percent),
        "95% interval": lambda row: span(row.low, row.high),
    }
    note = "Band 1 has the highest scores. Observed rates are Kaplan-Meier estimates, which allow for censored rows."
    return _cells("Events by band of score", survival.bands, columns, note)


def _cells(title: str, frame: pd.DataFrame, columns: dict[str, Cell], note: str = "") -> Cells:
    return Cells(title, list(columns), [[cell(row) for cell in columns.values()] for row in _each(frame)], note)


def _each(frame: pd.DataFrame) -> Iterator[Any]:
    return iter(frame.itertuples(index=False))


def _of(name: str, style: Format = amount) -> Cell:
    return lambda row: style(getattr(row, name))
