"""A picture of a Petri net. All lengths are in inches."""

import textwrap
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from antrules.errors import InputError
from antrules.export.petri.layout import lay_out
from antrules.export.plots.figures import new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from antrules.patterns.processes.nets import PetriNet, Transition

Point = tuple[float, float]

MAX_TRANSITIONS = 500
_LETTER = 0.075
_LINE = 0.135
_RADIUS = 0.11
_GAP = 0.14
_FORWARD = "#44546a"
_BACK = "#c55a11"
_MOST_PIXELS = 40e6


def plot_net(net: "PetriNet") -> "Figure":
    """Boxes show how often cases fire them; busy arcs are thick, and those that lead back up are orange."""
    if len(net.transitions) > MAX_TRANSITIONS:
        raise InputError(
            f"{len(net.transitions):,} transitions are too many to draw; write DOT, or set max_transitions"
        )
    captions = [_caption(transition) for transition in net.transitions]
    sizes = [(2 * _RADIUS, 2 * _RADIUS)] * net.n_places + [_size(lines) for lines in captions]
    layout = lay_out(net, [width + _GAP for width, _ in sizes])
    band = max(height for _, height in sizes)
    points = [(x, layer * (band / 2 + 0.5)) for x, layer in zip(layout.across, layout.layers, strict=True)]
    axes = _canvas(points, margin=max(width for width, _ in sizes) / 2 + 0.3)
    busiest = max(transition.uses for transition in net.transitions) or 1
    for route in layout.routes:
        transition = net.transitions[max(route[0], route[-1]) - net.n_places]
        bends = [band if layout.layers[node] % 2 else 2 * _RADIUS for node in route[1:-1]]
        heights = [sizes[route[0]][1], *bends, sizes[route[-1]][1]]
        _draw_arc(axes, [points[node] for node in route], heights, 0.5 + 2.5 * (transition.uses / busiest) ** 0.7)
    for place in range(net.n_places):
        _draw_place(axes, points[place], is_source=place == net.source, is_sink=place == net.sink)
    for node, lines in enumerate(captions, net.n_places):
        _draw_transition(axes, points[node], sizes[node], lines)
    return axes.figure


def _caption(transition: "Transition") -> list[str]:
    return [] if transition.label is None else [*textwrap.wrap(transition.label, 16), f"{transition.uses:,}"]


def _size(lines: list[str]) -> Point:
    return (_LETTER * max(map(len, lines)) + 0.2, _LINE * len(lines) + 0.1) if lines else (0.3, 0.08)


def _canvas(points: list[Point], margin: float) -> Any:
    left = min(x for x, _ in points) - margin
    right = max(x for x, _ in points) + margin
    top = -0.3
    bottom = max(y for _, y in points) + 0.3
    width = right - left
    height = bottom - top
    dpi = min(110, (_MOST_PIXELS / (width * height)) ** 0.5, 60_000 / max(width, height))
    figure = new_figure(width, height, dpi, layout=None)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left, right), ylim=(bottom, top))
    axes.set_axis_off()
    return axes


def _draw_arc(axes: Any, route: list[Point], heights: list[float], width: float) -> None:
    """Straight through each layer, so that it passes between the boxes, and curved from one to the next."""
    from matplotlib.patches import FancyArrowPatch
    from matplotlib.path import Path

    down = 1 if route[-1][1] > route[0][1] else -1
    aside = 0 if down > 0 else 0.07  # keeps the two arcs of a short loop apart
    corners: list[Point] = []
    codes = []
    for number, ((from_x, from_y), (to_x, to_y)) in enumerate(pairwise(route)):
        from_x = from_x + aside
        to_x = to_x + aside
        from_y = from_y + down * heights[number] / 2
        to_y = to_y - down * heights[number + 1] / 2
        third = (to_y - from_y) / 3
        corners += [(from_x, from_y), (from_x, from_y + third), (to_x, to_y - 2 * third), (to_x, to_y)]
        codes += [Path.LINETO if number else Path.MOVETO, *[Path.CURVE4] * 3]
    colour = _FORWARD if down > 0 else _BACK
    axes.add_artist(
        FancyArrowPatch(path=Path(corners, codes), arrowstyle="->", mutation_scale=8, color=colour, lw=width)
    )


def _draw_place(axes: Any, point: Point, *, is_source: bool, is_sink: bool) -> None:
    from matplotlib.patches import Circle

    axes.add_artist(Circle(point, _RADIUS, facecolor="white", edgecolor="black", zorder=3))
    if is_source or is_sink:
        axes.add_artist(Circle(point, _RADIUS / 2, fill=is_source, color="black", zorder=3))


def _draw_transition(axes: Any, point: Point, size: Point, lines: list[str]) -> None:
    from matplotlib.patches import Rectangle

    corner = (point[0] - size[0] / 2, point[1] - size[1] / 2)
    axes.add_artist(Rectangle(corner, *size, facecolor="#e8f0fa" if lines else "black", edgecolor="black", zorder=3))
    axes.text(*point, "\n".join(lines), ha="center", va="center", fontsize=8, parse_math=False, zorder=4)
