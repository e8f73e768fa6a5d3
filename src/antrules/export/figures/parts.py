"""What a table or a chart holds, apart from how it is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Cells:
    """A table of text. The first `n_labels` columns are names; the rest are figures."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    n_labels: int = 1


@dataclass(frozen=True)
class Series:
    """Points of a chart. A "path" is a line with dots, and a "guide" is a dashed line to compare with.

    Attributes:
        name: What the legend calls it. Without a name it is not listed.
        colour: A position in the palette.
        low, high: The ends of a whisker at each point.
    """

    name: str
    x: Any
    y: Any
    style: Literal["line", "dots", "path", "ring", "guide"] = "line"
    colour: int = 0
    low: Any = None
    high: Any = None


@dataclass(frozen=True)
class Axis:
    """`is_share` shows it in percent. It spans the data, and also the values in `includes`."""

    title: str
    is_share: bool = False
    includes: tuple[float, ...] = ()


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    note: str = ""
