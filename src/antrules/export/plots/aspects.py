"""A chart of the opinions on each aspect."""

from typing import Any

import pandas as pd

from antrules.export.palette import BLUE, VERMILION
from antrules.export.plots.figures import new_figure


def plot_aspects(aspects: pd.DataFrame, top: int = 25) -> Any:
    """Draw the most discussed rows of a frame with `aspect`, `support`, `positive` and `negative`."""
    shown = aspects.sort_values("support", ascending=False, kind="stable").head(top)
    figure = new_figure(7, 1.2 + 0.26 * len(shown))
    axes = figure.add_subplot()
    rows = range(len(shown))
    axes.barh(rows, -shown["negative"].to_numpy(float), color=VERMILION, label="negative")
    axes.barh(rows, shown["positive"].to_numpy(float), color=BLUE, label="positive")
    axes.set_yticks(rows, shown["aspect"].tolist(), parse_math=False)
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(lambda posts, _: f"{abs(posts):g}")
    axes.set_xlabel("posts")
    axes.legend(frameon=False, loc="lower right")
    return figure
