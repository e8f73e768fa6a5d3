"""Where protected groups clearly fare differently, in words."""

from collections.abc import Iterator
from itertools import islice

import pandas as pd

from antrules.study.intervals import Rate, is_beyond

Figures = dict[str, dict[str, Rate]]
"""By figure, and then by group."""

_FAIR_RATIO = 0.8  # the four-fifths rule
_COMPARED = {
    "flagged": "The share flagged",
    "miss_rate": "The share of events missed",
    "false_alarm_rate": "The rate of false alarms",
    "error_rate": "The error rate",
    "mae": "The mean error",
    "predicted_risk": "The mean predicted risk",
}


def find_gaps(by_group: pd.DataFrame) -> Iterator[str]:
    """For each column: the first figure on which two groups differ, and the first group whose predictions are off."""
    columns: dict[str, Figures] = {}
    for row in by_group.dropna().to_dict("records"):
        groups = columns.setdefault(row["column"], {}).setdefault(row["figure"], {})
        groups[row["group"]] = Rate(row["value"], row["low"], row["high"])
    for column, figures in columns.items():
        yield from islice(_differences(column, figures), 1)
        yield from islice(_misjudged(column, figures, "predicted_risk", "event_rate", ".1%"), 1)
        yield from islice(_misjudged(column, figures, "predicted", "actual", ",.4g"), 1)


def _differences(column: str, figures: Figures) -> Iterator[str]:
    for figure in (name for name in _COMPARED if name in figures):
        highest, most = max(figures[figure].items(), key=lambda group: group[1].low)
        lowest, least = min(figures[figure].items(), key=lambda group: group[1].high)
        if most.low > least.high and least.value < _FAIR_RATIO * most.value:
            style = ",.4g" if figure == "mae" else ".1%"
            yield (
                f"{_COMPARED[figure]} is {most.value:{style}} where {column!r} is {highest}, "
                f"and {least.value:{style}} where it is {lowest}."
            )


def _misjudged(column: str, figures: Figures, said: str, seen: str, style: str) -> Iterator[str]:
    for group, observed in figures.get(seen, {}).items():
        if group not in figures.get(said, {}):
            continue
        predicted = figures[said][group].value
        smaller, larger = sorted((abs(predicted), abs(observed.value)))
        if is_beyond(predicted, observed, len(figures[seen])) and smaller < _FAIR_RATIO * larger:
            yield f"Where {column!r} is {group}, {predicted:{style}} was predicted but {observed.value:{style}} seen."
