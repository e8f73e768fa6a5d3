"""Pictures of experiments, as Matplotlib figures."""

import math
from typing import TYPE_CHECKING, Any

from antrules.errors import InputError, import_extra
from antrules.export.experiments.comparisons import SCORE_NAMES
from antrules.export.palette import COLOURS, colour
from antrules.export.plots.figures import new_figure
from antrules.study.tasks import SCORES

if TYPE_CHECKING:
    from antrules.study.compare import Comparison
    from antrules.study.tune import Tuning

_MARKERS = "osD^v"
_MOST_PANELS = 12
_PANELS_ACROSS = 3


def plot_critical_difference(comparison: "Comparison", score: str | None = None) -> Any:
    """Mean ranks on a line. A bar joins learners that the Holm-corrected tests cannot tell apart."""
    score = comparison.score_named(score)
    ranking = comparison.ranking(score)
    if ranking is None:
        raise InputError(f"ranks need two learners that have {SCORE_NAMES[score]} on every table")
    ranks = ranking.ranks
    half = math.ceil(len(ranking.ranks) / 2)
    first_label = 1.2 + 0.5 * len(ranking.groups)
    margin = 0.085 * max(map(len, ranks.index)) + 0.7
    figure = new_figure(4.5 + 2 * margin, 1.1 + 0.24 * (first_label + half))
    axes = figure.add_subplot()
    left = 1 - 0.03 * len(ranks)
    right = 1.03 * len(ranks)
    for place, (name, rank) in enumerate(ranks.items()):
        is_left = place < half
        depth = first_label + (place if is_left else len(ranks) - 1 - place)
        edge = left if is_left else right
        axes.plot([rank, rank, edge], [0, depth, depth], color="0.45", linewidth=0.8)
        label = f"{name} ({rank:.2f}) " if is_left else f" {name} ({rank:.2f})"
        axes.text(edge, depth, label, ha="right" if is_left else "left", va="center", parse_math=False)
    for number, group in enumerate(ranking.groups):
        axes.plot(
            ranks[[group[0], group[-1]]], [0.6 + 0.5 * number] * 2, color=colour(0), linewidth=4, solid_capstyle="round"
        )
    axes.set(xlim=(left, right), ylim=(first_label + half - 0.5, 0), yticks=[])
    axes.set_xticks(range(1, len(ranks) + 1, math.ceil(len(ranks) / 16)))
    axes.xaxis.tick_top()
    axes.spines[["left", "right", "bottom"]].set_visible(False)
    axes.set_title(f"Mean rank by {SCORE_NAMES[score]} over {ranking.n_units} {ranking.unit}", fontsize="medium")
    axes.set_xlabel("Bars join learners that do not differ at p < 0.05", color="0.35", fontsize="small")
    return figure


def plot_accuracy_and_size(comparison: "Comparison", score: str | None = None) -> Any:
    """Each learner's mean score against its conditions. A learner without a size is a level line."""
    score = comparison.score_named(score)
    scores = SCORES[score].scale * comparison.scores(score).dropna(axis=1).mean()
    if scores.empty:
        raise InputError(f"no learner has {SCORE_NAMES[score]} on every table")
    sizes = comparison.scores("n_conditions").clip(lower=1).map(math.log).mean(skipna=False).map(math.exp).to_dict()
    figure = new_figure(6 + 0.08 * max(map(len, scores.index)), max(4, 0.6 + 0.2 * len(scores)))
    axes = figure.add_subplot()
    handles = []
    scores = scores.sort_values(ascending=SCORES[score].is_loss)
    for number, (name, mean) in enumerate(scores.items()):
        marker = _MARKERS[number // len(COLOURS) % len(_MARKERS)]
        if math.isnan(sizes[name]):
            handles.append(axes.axhline(mean, color=colour(number), linestyle="--", linewidth=1))
        else:
            handles += axes.plot(sizes[name], mean, marker, color=colour(number))
    _label_axes(axes, score, "conditions (geometric mean over tables)")
    key = figure.legend(handles, list(scores.index), loc="outside right upper", frameon=False, fontsize="small")
    for text in key.get_texts():
        text.set_parse_math(False)
    return figure


def plot_trials(tuning: "Tuning") -> Any:
    """The trials of each search on all the rows, with the best score at each size. At most twelve are drawn."""
    trials = tuning.trials[(tuning.trials["fold"] == "all") & tuning.trials["n_conditions"].notna()]
    searches = list(trials.groupby(["table", "learner"], sort=False))[:_MOST_PANELS]
    if not searches:
        raise InputError("no search on all the rows has models with a size")
    across = min(_PANELS_ACROSS, len(searches))
    down = math.ceil(len(searches) / across)
    figure = new_figure(4.5 * across, 3.4 * down)
    for number, ((table, learner), search) in enumerate(searches, 1):
        axes = figure.add_subplot(down, across, number)
        points = search.assign(
            x=search["n_conditions"].clip(lower=1), y=SCORES[tuning.score].scale * search[tuning.score]
        ).sort_values("x")
        axes.plot("x", "y", ".", data=points, color="0.6", label="trial")
        axes.step(
            "x", "y", "o-", data=points[points["on_front"]], where="post", markersize=4, label="best for its size"
        )
        axes.plot("x", "y", "C2s", data=points[points["trial"] == 0], fillstyle="none", markersize=9, label="as given")
        axes.plot("x", "y", "C3*", data=points[points["chosen"]], markersize=12, label="chosen")
        axes.set_title(f"{learner} on {table}", fontsize="medium", parse_math=False)
        _label_axes(axes, tuning.score, "conditions")
    figure.axes[0].legend(frameon=False, fontsize="small")
    return figure


def _label_axes(axes: Any, score: str, size: str) -> None:
    ticker = import_extra("matplotlib.ticker", "plots")
    axes.set(xscale="log", xlabel=size, ylabel=SCORE_NAMES[score] + ("" if SCORES[score].is_loss else " %"))
    axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    axes.xaxis.set_minor_formatter(ticker.LogFormatter(minor_thresholds=(2, 0.5)))
    axes.spines[["top", "right"]].set_visible(False)
