"""A predicate as an array of nodes in prefix order, and the arrays that the kernels share."""

from enum import IntEnum, auto
from typing import Any, NamedTuple

import numpy as np

from antrules.kernels.arrays import Bits, Floats, Indices, Ints, Records, record_type
from antrules.kernels.compiler import inline, routine

RELATIONS = ("<", "<=", ">", ">=")
BLOCK_ROWS = 512  # arithmetic runs on this many rows at a time, which stay in the cache
whole: Any = np.int64  # around a literal argument, for which Numba would compile the routine once more
ROOT = whole(0)


class Op(IntEnum):
    """Those up to FLAG are true or false, and the rest are numbers."""

    AND = 0
    OR = auto()
    NOT = auto()
    CUT = auto()  # its child against the constant `cut`, which is NaN until one is drawn
    COMPARE = auto()
    FLAG = auto()  # a test that was worked out beforehand, such as `colour = red`
    LEVEL = auto()  # a date or an ordered category: it can be cut, but not added or compared with another
    NUMBER = auto()
    ADD = auto()
    SUBTRACT = auto()
    MULTIPLY = auto()
    DIVIDE = auto()


FUNCTION_OPS = {
    "and": Op.AND,
    "or": Op.OR,
    "not": Op.NOT,
    "+": Op.ADD,
    "-": Op.SUBTRACT,
    "*": Op.MULTIPLY,
    "/": Op.DIVIDE,
}

# `choice` is a position among the flags, the features or RELATIONS.
NODE = record_type(op=np.int32, choice=np.int32, cut=np.float64)
# `size` counts nodes as the user sees them, and `pattern` is a hash of the rows on which the rule fires.
SCORE = record_type(effectiveness=np.float64, size=np.int64, pattern=np.uint64)


class Features(NamedTuple):
    """Numeric columns and measures, plain numbers first. `marks[f, m]` is the set of the `m * step` lowest rows."""

    values: Floats
    order: Indices
    n_known: Ints
    known: Bits
    marks: Bits
    step: int
    sizes: Ints
    n_numbers: int


class Flags(NamedTuple):
    """Ready-made tests, in families that share a column. Family f runs from `starts[f]` up to `starts[f + 1]`."""

    true: Bits
    false: Bits
    sizes: Ints
    families: Ints
    starts: Ints


class Rows(NamedTuple):
    """Rows are sorted by class. `weights` is empty when all are 1; `totals` includes the class weights."""

    class_starts: Ints
    weights: Floats
    running_weights: Floats
    class_weights: Floats
    totals: Floats


class Grammar(NamedTuple):
    connectives: Ints
    relations: Ints
    operators: Ints
    negation: bool
    max_nodes: int
    max_depth: int
    times_accuracy: bool


class Problem(NamedTuple):
    features: Features
    flags: Flags
    rows: Rows
    grammar: Grammar


class Bench(NamedTuple):
    """One niche's class, random stream and scratch space."""

    label: int
    stream: Bits
    child: Records
    fresh: Records
    depths: Ints
    true: Bits
    false: Bits
    numbers: Floats


@inline
def arity(op: int) -> int:
    if op == Op.NOT or op == Op.CUT:
        return 1
    return 0 if Op.FLAG <= op <= Op.NUMBER else 2


@routine
def subtree_end(tree: Records, at: int) -> int:
    wanted = 1
    while wanted:
        wanted += arity(tree[at].op) - 1
        at += 1
    return at


@inline
def put(tree: Records, at: int, op: int, choice: int) -> int:
    tree[at].op = op
    tree[at].choice = choice
    tree[at].cut = np.nan
    return at + 1


@routine
def copy_tree(source: Records, start: int, out: Records, at: int) -> int:
    """Copy the subtree at `start`, and return where the copy ends."""
    for position in range(start, subtree_end(source, start)):
        out[at] = source[position]
        at += 1
    return at


@routine
def transplant(tree: Records, at: int, donor: Records, start: int) -> None:
    """Replace the subtree at `at` by one of another array, if there is room."""
    end = subtree_end(tree, at)
    length = subtree_end(tree, ROOT)
    growth = subtree_end(donor, start) - start - (end - at)
    if length + growth > len(tree):
        return
    for step in range(length - end):
        position = length - 1 - step if growth > 0 else end + step
        tree[position + growth] = tree[position]
    copy_tree(donor, start, tree, at)
    if tree[at].op > Op.FLAG:
        forget_cut(tree, at)


@inline
def forget_cut(tree: Records, at: int) -> None:
    """A number has changed, so the constant that it was compared with is on the wrong scale."""
    while tree[at].op > Op.FLAG:
        at -= 1
    tree[at].cut = np.nan
