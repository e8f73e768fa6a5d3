"""Intervals on a timeline."""

from typing import Any

import numpy as np
import pandas as pd

from antrules.export.palette import colour
from antrules.export.plots.figures import new_figure


def plot_timeline(intervals: pd.DataFrame, day_start: float | None = None, title: str = "") -> Any:
    """Draw a frame of `sequence`, `label`, `start` and `end`: a band per label, and in it a line per sequence.

    With `day_start`, times are seconds from that many seconds after midnight, and are shown as hours of the day.
    """
    bands, labels = pd.factorize(intervals["label"])
    lines, sequences = pd.factorize(intervals["sequence"])
    figure = new_figure(9, min(40, 1.5 + 0.55 * len(labels)))
    axes = figure.add_subplot()
    times = intervals[["start", "end"]].to_numpy(float)
    times = times if day_start is None else (times + day_start) / 3600
    heights = bands + 0.8 * ((lines + 0.5) / max(1, len(sequences)) - 0.5)
    colours = [colour(band) for band in bands.tolist()]
    axes.hlines(heights, *times.T, colors=colours, linewidth=np.clip(25 / max(1, len(sequences)), 0.5, 6))
    axes.scatter(times[:, 0], heights, s=4, c=colours)  # or a short use would vanish
    axes.set_yticks(range(len(labels)), [str(label) for label in labels], parse_math=False)
    axes.invert_yaxis()
    axes.set_xlabel("time" if day_start is None else "hour of the day")
    axes.set_title(title, parse_math=False, wrap=True)
    return figure
