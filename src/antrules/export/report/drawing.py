"""Where a chart's parts lie in an SVG picture, so that the report needs no plotting library."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from antrules.export.figures.parts import Axis, Chart, Series

_MOST_STEPS = 5
_SUFFIXES = ((1e9, "bn"), (1e6, "m"), (1e3, "k"))
_SHORTENED_RANGE = (1e4, 1e12)


class Scale:
    """An axis between round numbers, drawn from `start` to `end`."""

    def __init__(self, axis: Axis, columns: Iterable[Any], start: float, end: float) -> None:
        values = np.concatenate([np.asarray(column, np.float64) for column in (axis.includes, *columns)])
        values = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
        self._step = _round_step(np.ptp(values) or abs(values[0]) or 1.0)
        self._first = math.floor(values.min() / self._step + 1e-6)
        self._last = max(self._first + 1, math.ceil(values.max() / self._step - 1e-6))
        self._is_share = axis.is_share
        self.start = start
        self.end = end

    def place(self, value: float) -> float:
        share = (value / self._step - self._first) / (self._last - self._first)
        return round(float(self.start + share * (self.end - self.start)), 1)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        values = [self._step * count for count in range(self._first, self._last + 1)]
        largest = max(map(abs, values))
        return [(self.place(value), self._label(value, largest)) for value in values]

    def _label(self, value: float, largest: float) -> str:
        if self._is_share:
            return f"{100 * value:g}%"
        if value and _SHORTENED_RANGE[0] <= largest < _SHORTENED_RANGE[1]:
            unit, suffix = next(pair for pair in _SUFFIXES if largest >= pair[0])
            return f"{value / unit:g}{suffix}"
        return f"{value:g}"


class Drawing:
    width = 380
    height = 270

    def __init__(self, chart: Chart) -> None:
        heights = [part for each in chart.series for part in (each.y, each.low, each.high) if part is not None]
        self.x = Scale(chart.x, [each.x for each in chart.series], 60, self.width - 20)
        self.y = Scale(chart.y, heights, self.height - 42, 10)

    def points(self, series: Series) -> list[tuple[float, float]]:
        pairs = zip(series.x, series.y, strict=True)
        return [(self.x.place(x), self.y.place(y)) for x, y in pairs if math.isfinite(x + y)]

    def whiskers(self, series: Series) -> list[tuple[float, float, float]]:
        if series.low is None:
            return []
        ends = zip(series.x, series.low, series.high, strict=True)
        known = [(x, low, high) for x, low, high in ends if math.isfinite(x + low + high)]
        return [(self.x.place(x), self.y.place(low), self.y.place(high)) for x, low, high in known]


def _round_step(extent: float) -> float:
    """The least of 1, 2 and 5 times a power of ten that covers the extent in a few steps."""
    least = extent / _MOST_STEPS
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least * (1 - 1e-6))
