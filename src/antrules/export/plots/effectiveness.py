"""A picture of the trade between the effectiveness and the size of evolved rules."""

from typing import Any

from antrules.errors import InputError
from antrules.export.palette import COLOURS, colour
from antrules.export.plots.figures import new_figure

_MARKERS = "os^Dv"


def plot_effectiveness(model: Any) -> Any:
    """A Matplotlib figure with a line for each class. The rules that the model uses are filled in.

    Args:
        model: Evolved rules, or the estimator that learnt them.
    """
    model = getattr(model, "model_", model)
    front = getattr(getattr(model, "syntax", None), "front", ())
    if not front:
        raise InputError("only rules that the genetic learner found have a front to plot")
    figure = new_figure(7.5, 4.2)
    axes = figure.add_subplot()
    lines = {}
    for position, label in enumerate(model.target.classes):
        if points := [point for point in front if point.prediction == position]:
            style = {"color": colour(position), "marker": _MARKERS[position // len(COLOURS) % len(_MARKERS)]}
            _, nodes, scores, _ = zip(*points, strict=True)
            (lines[label],) = axes.step(nodes, scores, where="post", markerfacecolor="white", **style)
            used = [point for point in points if point.used]
            axes.scatter([point.nodes for point in used], [point.effectiveness for point in used], zorder=3, **style)
    axes.set(xlabel="size in nodes (filled: in the model)", ylabel="effectiveness on the training rows")
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.spines[["top", "right"]].set_visible(False)
    names = list(map(str, lines))
    columns = 1 + len(lines) // 16
    key = figure.legend(lines.values(), names, loc="outside right upper", ncols=columns, frameon=False)
    for text in key.get_texts():
        text.set_parse_math(False)
    return figure
