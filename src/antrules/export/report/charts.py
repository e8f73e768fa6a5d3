"""The report's bars and chart, as HTML and SVG, so that it needs no plotting library."""

import math
from collections.abc import Iterable, Sequence

from antrules.export.palette import colour

_LEFT, _RIGHT, _TOP, _BOTTOM = 50, 620, 20, 220

Point = tuple[float, float]


def bar(parts: Iterable[tuple[str, float]]) -> str:
    """Each part is a colour and a share of the width."""
    spans = "".join(f'<span style="width:{share:.2%};background:{fill}"></span>' for fill, share in parts)
    return f'<span class="bar">{spans}</span>'


def front_chart(points: Sequence[Point], chosen: Point, baseline: float) -> str:
    """Accuracy against conditions, with the reported model ringed."""
    sizes, accuracies = zip(*points, chosen, (0, baseline), strict=True)
    step = math.ceil(max(*sizes, 1) / 8)
    widest = step * math.ceil(max(*sizes, 1) / step)
    low, high = min(95, 5 * math.floor(20 * min(accuracies))), min(100, 5 * math.floor(20 * max(accuracies)) + 5)

    def across(size: float) -> float:
        return round(_LEFT + 10 + (_RIGHT - _LEFT - 20) * size / widest, 1)

    def up(accuracy: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (100 * accuracy - low) / (high - low), 1)

    def label(x: float, y: float, text: object, anchor: str = "middle") -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="#59636e">{text}</text>'

    parts = []
    for percent in range(low, high + 1, 5 if high - low <= 40 else 10):
        parts.append(f'<path d="M{_LEFT} {up(percent / 100)}H{_RIGHT}" stroke="#e8ecf0"/>')
        parts.append(label(_LEFT - 6, up(percent / 100) + 4, f"{percent}%", "end"))
    parts += [label(across(size), _BOTTOM + 18, size) for size in range(0, int(widest) + 1, step)]
    parts.append(label((_LEFT + _RIGHT) / 2, _BOTTOM + 38, "Conditions"))
    parts.append(f'<path d="M{_LEFT} {up(baseline)}H{_RIGHT}" stroke="#59636e" stroke-dasharray="4 4"/>')
    parts.append(label((_LEFT + _RIGHT) / 2, up(baseline) - 5, "Commonest class"))
    placed = [(across(size), up(accuracy)) for size, accuracy in sorted(points)]
    parts.append(f'<polyline points="{" ".join(f"{x},{y}" for x, y in placed)}" fill="none" stroke="{colour(0)}"/>')
    parts += [f'<circle cx="{x}" cy="{y}" r="4" fill="{colour(0)}"/>' for x, y in placed]
    x, y = across(chosen[0]), up(chosen[1])
    parts.append(f'<circle cx="{x}" cy="{y}" r="7" fill="none" stroke="{colour(5)}" stroke-width="2.5"/>')
    parts.append(label(x, y - 11, "These rules", "end" if x > (_LEFT + _RIGHT) / 2 else "start"))
    described = "Accuracy on unseen rows against the number of conditions"
    return f'<svg viewBox="0 0 640 265" role="img" aria-label="{described}">{"".join(parts)}</svg>'
