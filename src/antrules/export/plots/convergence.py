"""A picture of how a fit's colonies converged."""

from typing import Any

import numpy as np
import pandas as pd

from antrules.export.plots.figures import new_figure


def plot_history(history: pd.DataFrame) -> Any:
    """A matplotlib figure of a learner's `history_`. The searches of one fit stand side by side."""
    figure = new_figure(8, 3.5)
    axes = figure.subplots()
    steps = np.arange(1, len(history) + 1)
    starts = np.flatnonzero(history["iteration"] == 1)[1:]
    axes.plot(steps, history["iteration_best"], ".", markersize=3, color="0.6", label="Best of the iteration")
    gapped = (np.insert(np.asarray(values, float), starts, np.nan) for values in (steps, history["best"]))
    axes.plot(*gapped, drawstyle="steps-post", label="Best of the search so far")
    axes.vlines(starts + 0.5, 0, 1, transform=axes.get_xaxis_transform(), color="0.85", linewidth=1, zorder=0)
    axes.set(xlabel="Iteration, over all searches", ylabel="Quality")
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure
