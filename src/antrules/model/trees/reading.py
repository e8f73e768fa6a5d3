"""Trees from their text. The bars before a branch give its depth."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from antrules.data.schema import Target
from antrules.errors import InputError
from antrules.model.conditions import Condition, Operator
from antrules.model.text.page import Page, sections
from antrules.model.text.phrases import WORD
from antrules.model.text.tokens import QUOTED, Line
from antrules.model.trees import base, models
from antrules.model.trees.models import ClassTrees, DecisionTree
from antrules.model.trees.shape import OTHERWISE, Tree

_NUMBER = r"[0-9]{1,9}\."
_BRANCH = re.compile(rf"{_NUMBER}|\||ALWAYS\b|({QUOTED}|{WORD.pattern})( ?[<>=!]| ({OTHERWISE}|is|in|not)\b)", re.I)
_CLASS_TREE = re.compile("Tree for ")


class _Leaf(NamedTuple):
    """`says` is the class, or whether the tree's class is claimed. It and the score must agree with the counts."""

    line: Line
    counts: Sequence[float]
    says: int
    score: float | None = None


def read_tree(page: Page) -> DecisionTree | None:
    if (name := page.named_in(models.TREE_HEADING)) is None:
        return None
    page.read_legend()
    target = Target(name, page.required_note(models.CLASS_ORDER, Line.labels))
    _read_selection(page)
    return tree_reader(page, target)(page.heading, None)


def tree_reader(page: Page, target: Target) -> Callable[[Line, range | None], DecisionTree]:
    """Takes the notes that trees share, and gives a reader of the tree under a heading."""
    page.skip(*base.NOTES)
    class_weights = page.note(base.CLASS_WEIGHTS, lambda line: line.class_weights(target.classes))

    def read(heading: Line, within: range | None) -> DecisionTree:
        tree, leaves = _read_shape(page, heading, within, partial(_read_class_leaf, target))
        model = DecisionTree(page.schema, target, tree, class_weights, page.origin)
        for position, leaf in enumerate(leaves):
            if leaf.says != model.backed[position]:
                raise _against_counts(leaf, model.outcome_text(position))
        return model

    return read


def read_class_trees(page: Page) -> ClassTrees | None:
    if (name := page.named_in(models.CLASS_TREES_HEADING)) is None:
        return None
    page.read_legend()
    page.skip(*base.NOTES, models.SCORES)
    _read_selection(page)
    titles = page.take_matching(_CLASS_TREE)
    prior = _read_priors(page, titles)
    target = Target(name, tuple(prior))
    trees = []
    leaves = []
    for position, (title, within) in enumerate(sections(titles)):
        tree, own = _read_shape(page, title, within, partial(_read_scored_leaf, target, position))
        trees.append(tree)
        leaves += own
    weights = page.note(models.APPLIED_WEIGHTS, lambda line: line.class_weights(target.classes))
    model = ClassTrees(page.schema, target, tuple(trees), tuple(prior.values()), weights, page.origin)
    for position, leaf in enumerate(leaves):
        score = model.scores[position]
        if leaf.says != (score > 0.5) or leaf.score not in (None, float(f"{score:.3g}")):
            raise _against_counts(leaf, model.outcome_text(position))
    page.note(models.TIES, lambda line: line.expect_labels([target.classes[at] for at in model.preference]))
    return model


def _read_selection(page: Page) -> None:
    for line in page.take(base.SELECTION):
        page.origin[base.KEPT_ROWS] = line.text.strip().removesuffix(" rows.")


def _read_priors(page: Page, titles: Sequence[Line]) -> dict[str | float, float]:
    prior: dict[str | float, float] = {}
    for title in titles:
        with Line(title.number, title.text.removesuffix(".")).reading() as line:
            line.expect("Tree for")
            label = line.label()
            line.expect(", prior")
            share = line.amount()
            if label in prior or not 0 < share <= 1:
                raise InputError("each class has one tree, with a prior above 0 and up to 1")
            prior[label] = share
    if not prior:
        raise page.heading.error("each tree must start with a line such as 'Tree for yes, prior 0.5.'")
    return prior


def _read_shape(
    page: Page, heading: Line, within: range | None, read_leaf: Callable[[Line], _Leaf]
) -> tuple[Tree, list[_Leaf]]:
    found = page.take_matching(_BRANCH, within)
    lines = [Line(line.number, re.sub(f"^{_NUMBER}", "", line.text)) for line in found]
    if not lines:
        raise heading.error("no tree follows")
    depths = [0]
    tests: list[Condition | None] = [None]
    leaves: dict[int, _Leaf] = {}
    for line in lines:
        with line.reading():
            if len(lines) == 1 and line.accept("ALWAYS"):
                leaves[0] = read_leaf(line)
                break
            depths.append(_read_depth(line, depths[-1], follows_leaf=len(tests) - 1 in leaves))
            tests.append(_read_test(page, line))
            if line.accept("THEN"):
                leaves[len(tests) - 1] = read_leaf(line)
    if len(tests) - 1 not in leaves:
        raise lines[-1].error("this branch needs THEN, or branches under it")
    tree = Tree(tuple(depths), tuple(tests), np.array([leaf.counts for leaf in leaves.values()]))
    for node, fault in tree.faults(page.schema):
        raise lines[max(0, node - 1)].error(fault)
    return tree, list(leaves.values())


def _read_depth(line: Line, above: int, follows_leaf: bool) -> int:
    depth = 1
    while line.accept("|"):
        depth += 1
    if follows_leaf and depth > above:
        raise InputError("the line above is a leaf, so no branch can stand under it")
    if not follows_leaf and depth != above + 1:
        raise InputError(f"expected {above} bar(s) here, unless the line above lacks its THEN")
    return depth


def _read_test(page: Page, line: Line) -> Condition:
    column = page.column(line.name())
    if line.accept(OTHERWISE):
        return Condition(column.name, Operator.IS_KNOWN)
    test = page.comparison(line, column)
    line.accept(f"or {OTHERWISE}")
    return test


def _read_class_leaf(target: Target, line: Line) -> _Leaf:
    """A leaf without brackets counts one row of its class."""
    prediction = line.class_position(target.classes)
    if line.next_kind == "end":
        return _Leaf(line, [float(at == prediction) for at in range(len(target.classes))], prediction)
    return _Leaf(line, line.class_figures(target.classes), prediction)


def _read_scored_leaf(target: Target, position: int, line: Line) -> _Leaf:
    claims = not line.accept("not")
    if line.class_position(target.classes) != position:
        raise InputError("a leaf names the class of its own tree, with or without 'not'")
    score = None
    if line.accept("( score"):
        score = line.amount()
        line.expect(")")
    if line.next_kind == "end":
        return _Leaf(line, [float(not claims), float(claims)], claims, score)
    return _Leaf(line, line.named_figures("rest", "own"), claims, score)


def _against_counts(leaf: _Leaf, outcome: str) -> InputError:
    return leaf.line.error(f"a leaf follows its counts, which give {outcome}; change them, or delete the brackets")
