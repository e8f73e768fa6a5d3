"""A tree as a picture. It reads from left to right, with a line for each leaf, so long names and large trees fit."""

import unicodedata
from collections.abc import Iterator
from html import escape

from antrules.errors import InputError
from antrules.export.palette import tint
from antrules.model.base import Model
from antrules.model.text.phrases import quote
from antrules.model.trees.base import TreeModel

_LETTER = 7.3
_LINE = 30
_BOX = 22
_GAP = 24
_PAD = 8
_SPLIT_FILL = "#f2f2f2"


def to_svg(model: Model) -> str:
    """An SVG drawing of a tree model. Leaves carry their rule numbers, and take their class's colour."""
    if not isinstance(model, TreeModel):
        raise InputError(f"only a tree can be drawn, not a {getattr(model, 'kind', type(model).__name__)} model")
    shapes = []
    width = 0.0
    top = float(_LINE)
    for position, tree in enumerate(model.trees):
        for shape, right in _draw(model, position, top):
            shapes.append(shape)
            width = max(width, right + _PAD)
        top += _LINE * (len(tree.counts) + 1)
    size = f'width="{width:.0f}" height="{top - _LINE:.0f}" viewBox="0 0 {width:.0f} {top - _LINE:.0f}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="monospace" font-size="12" role="img">',
            f"<title>{escape(model.heading)}</title>",
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )


def _draw(model: TreeModel, position: int, top: float) -> Iterator[tuple[str, float]]:
    """Each shape of one tree, and its right edge."""
    tree = model.trees[position]
    offset = model.offsets[position]
    heights = {node: top + _LINE * leaf for node, leaf in tree.leaves.items()}
    for node in reversed(range(len(tree.depths))):
        if children := tree.children[node]:
            heights[node] = (heights[children[0]] + heights[children[-1]]) / 2
    rights: list[float] = []
    for node, parent in enumerate(tree.parents):
        left = rights[parent] + _GAP if node else _PAD
        middle = heights[node]
        if node:
            yield _link(rights[parent], heights[parent], middle), left
        text = tree.branch_text(model.schema, node) if node else model.tree_title(position) or quote(model.target.name)
        rights.append(left + _width(text))
        yield _box(left, middle, text, _SPLIT_FILL), rights[node]
        if node in tree.leaves:
            leaf = offset + tree.leaves[node]
            text = f"{leaf + 1}. {model.outcome_text(leaf)} {model.figures_text(leaf)}"
            fill = tint(model.backed[leaf])
            yield _link(rights[node], middle, middle), rights[node]
            yield _box(rights[node] + _GAP, middle, text, fill), rights[node] + _GAP + _width(text)


def _width(text: str) -> float:
    return 2 * _PAD + _LETTER * sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def _link(left: float, start: float, end: float) -> str:
    return f'<path d="M{left:.1f} {start:.1f}h{_GAP / 2}V{end:.1f}h{_GAP / 2}" fill="none" stroke="#777"/>'


def _box(left: float, middle: float, text: str, fill: str) -> str:
    place = f'x="{left:.1f}" y="{middle - _BOX / 2:.1f}" width="{_width(text):.1f}" height="{_BOX}"'
    label = f'<text x="{left + _PAD:.1f}" y="{middle + 4:.1f}" xml:space="preserve">{escape(text)}</text>'
    return f'<rect {place} rx="4" fill="{fill}" stroke="#777"/>{label}'
