"""Figures as people read them. What could not be measured is a dash."""

import math
from collections.abc import Callable

Format = Callable[[float], str]

NOTHING = "-"
_LARGEST_PLAIN = 1e15


def percent(share: float) -> str:
    return NOTHING if math.isnan(share) else f"{share:.1%}"


def decimal(figure: float) -> str:
    """A figure between about -1 and 1, such as an AUC."""
    return NOTHING if math.isnan(figure) else f"{figure:z.3f}"


def times(ratio: float) -> str:
    return NOTHING if math.isnan(ratio) else f"{ratio:.2f}"


def amount(figure: float) -> str:
    """A count, a sum of weights or a quantity: to four digits, or whole if it has more."""
    if math.isnan(figure):
        return NOTHING
    return f"{figure:,.0f}" if 1000 <= abs(figure) < _LARGEST_PLAIN else f"{figure:z.4g}"


def span(low: float, high: float, style: Format = percent) -> str:
    if math.isnan(low):
        return NOTHING
    return style(low) if style(low) == style(high) else f"{style(low)} to {style(high)}"


def with_interval(value: float, low: float, high: float, style: Format = percent) -> str:
    return style(value) if math.isnan(low) or math.isnan(value) else f"{style(value)} ({span(low, high, style)})"


def visible(text: str) -> str:
    """With what cannot be seen spelt out, so that it cannot hide, reorder its neighbours or steer a terminal."""
    return text if text.isprintable() else "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


FORMATS: dict[str, Callable[..., str]] = {
    style.__name__: style for style in (percent, decimal, times, amount, span, with_interval)
}
