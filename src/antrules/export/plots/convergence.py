"""A picture of how a fit's colonies converged."""

from typing import Any

import numpy as np
import pandas as pd

from antrules.errors import InputError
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


def plot_trace(trace: Any, search: int = 1, n_terms: int = 6) -> Any:
    """A matplotlib figure of one search in a learner's `trace_`: quality, variety, and the strongest trails."""
    iterations = trace.iterations[trace.iterations["search"] == search].set_index("iteration")
    if iterations.empty:
        raise InputError(f"the trace has no search {search}")
    figure = new_figure(9, 7)
    quality, variety, pheromone = figure.subplots(3, sharex=True)
    quality.plot(iterations["mean_quality"], ".", markersize=3, color="0.6", label="Mean of the ants")
    quality.plot(iterations["best"], drawstyle="steps-post", label="Best so far")
    quality.set(ylabel="Quality", title=f"Search {search}")
    variety.plot(iterations["entropy"], label="Entropy of the pheromone")
    variety.plot(iterations["diversity"], label="Diversity of the ants")
    variety.set(ylabel="Share of the most", ylim=(0, 1.05))
    for name, shares in _strongest_trails(trace.trails[trace.trails["search"] == search], n_terms).items():
        pheromone.plot(shares, label=name)
    pheromone.set(xlabel="Iteration", ylabel="Share of the pheromone")
    for axes in (quality, variety, pheromone):
        if axes.lines:
            for text in axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False).get_texts():
                text.set_parse_math(False)
    return figure


def _strongest_trails(trails: pd.DataFrame, n_terms: int) -> pd.DataFrame:
    """A column for each of the steps whose share rose highest, and a row for each iteration."""
    steps = trails[trails["term"] != "(each other)"]
    names = steps["term"].where(steps["after"].isin(["(anything)", "(start)"]), steps["after"] + " → " + steps["term"])
    if steps["table"].nunique() > 1:
        names = "table " + steps["table"].astype(str) + ": " + names
    is_shown = names.isin(steps["share"].groupby(names).max().nlargest(n_terms).index)
    return steps[is_shown].groupby(["iteration", names[is_shown]])["share"].max().unstack()
