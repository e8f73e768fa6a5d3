"""The depth-first search. It runs in short bursts, so that Python can collect, share out work and stop.

Patterns come out as the nodes of a tree in lexicographic order. A node is its depth, its last step and its
support; a support of 0 marks a node that only leads to wanted ones.
"""

from typing import NamedTuple

from antrules.kernels.arrays import Ints
from antrules.kernels.compiler import inline, kernel, routine
from antrules.patterns.constants import NO, YES, signed
from antrules.patterns.sequences.closure import Fitting, can_grow, load_pattern, skips_companion
from antrules.patterns.sequences.index import LOW_HALF, Index
from antrules.patterns.sequences.projection import Tally, count_steps, deliver, seed, shrink

# LEAVES are the patterns that cannot grow at their end: a superset of the maximal ones that is quick to find.
FREQUENT, CLOSED, MAXIMAL, LEAVES = range(4)
# A frame is a node that awaits its visit. Its occurrences are FIRST to STOP; memory from the tops on is free.
DEPTH, STEP, SUPPORT, FIRST, STOP, OCCURRENCE_TOP, TOKEN_TOP = range(7)
FRAME_SIZE = 7
BURST_NODES = 4096
BURST_TOKENS = 400_000


class Goal(NamedTuple):
    kind: int
    minimum: int
    min_length: int
    max_length: int
    required: Ints
    prunes: bool  # false if max_length could leave a pattern closed by ruling out its extensions


class Workspace(NamedTuple):
    frames: Ints
    occurrences: Ints
    path: Ints
    nodes: Ints
    token_stop: int


class Task(NamedTuple):
    """The subtrees under the first `depth` steps of the path, whose next step is `lowest` to `highest`."""

    depth: int
    lowest: int
    highest: int


@kernel
def run_burst(
    index: Index, goal: Goal, task: Task, space: Workspace, tally: Tally, fitting: Fitting, n_frames: int
) -> tuple[int, int, bool]:
    """Visit frames for a while. Return the frames left, the nodes written, and whether space ran out."""
    n_nodes = written_depth = effort = 0
    while n_frames and n_nodes < BURST_NODES and effort < BURST_TOKENS:
        frame = space.frames[n_frames - 1]
        depth = frame[DEPTH]
        support = frame[SUPPORT]
        space.path[depth - 1] = frame[STEP]
        written_depth = min(written_depth, depth - 1)
        wanted = depth > task.depth and _has_shape(index, goal, space.path[:depth])
        n_children = 0
        if depth < goal.max_length:
            if depth == 1:
                frame[FIRST] = 1
                frame[STOP] = frame[OCCURRENCE_TOP] = seed(index, frame[STEP], space.occurrences, signed(1))
            own = space.occurrences[frame[FIRST] : frame[STOP]]
            effort += 8 * len(own)
            n_children, visited = count_steps(index, tally, own, goal.minimum)
            effort += visited
            if goal.kind != FREQUENT and depth > task.depth:
                fit, barren = _judge(index, goal, fitting, space.path[:depth], own, support, n_children)
                wanted &= fit
                n_children *= not barren
        if n_children:
            grown = _branch(index, goal, task, space, tally, n_frames, n_children, visited)
            if grown < 0:
                return n_frames, n_nodes, True
            n_frames = grown
        else:
            n_frames -= 1
        if wanted:
            n_nodes = _write(space, n_nodes, written_depth, depth, support)
            written_depth = depth
    return n_frames, n_nodes, False


@inline
def _has_shape(index: Index, goal: Goal, steps: Ints) -> bool:
    for item in goal.required:
        present = False
        for step in steps:
            present |= step == item or step == index.n_items + item
        if not present:
            return False
    return len(steps) >= goal.min_length


@routine
def _judge(
    index: Index, goal: Goal, fitting: Fitting, steps: Ints, own: Ints, support: int, n_children: int
) -> tuple[bool, bool]:
    """Whether the pattern is of the wanted kind, and whether it is certain that no descendant is."""
    n_itemsets = load_pattern(index, fitting, steps)
    if goal.kind == CLOSED and not can_grow(index, fitting, n_itemsets, own, support, support, NO):
        return True, False
    if not n_children:
        if goal.kind == MAXIMAL:
            return not can_grow(index, fitting, n_itemsets, own, support, goal.minimum, NO), False
        return goal.kind == LEAVES, False
    return False, goal.prunes and (
        (index.has_itemsets and skips_companion(index, fitting, n_itemsets, own))
        or can_grow(index, fitting, n_itemsets, own, support, support, YES)
    )


@routine
def _branch(
    index: Index, goal: Goal, task: Task, space: Workspace, tally: Tally, n_frames: int, n_steps: int, visited: int
) -> int:
    """Replace the top frame with its children. Return the number of frames, or -1 if they do not fit."""
    frame = space.frames[n_frames - 1]
    depth = frame[DEPTH]
    top = frame[OCCURRENCE_TOP]
    token_top = frame[TOKEN_TOP]
    own = space.occurrences[frame[FIRST] : frame[STOP]]
    steps = tally.frequent[:n_steps]
    useful = 0
    for step in steps:
        useful += tally.counts[step] & LOW_HALF
    if top + useful > len(space.occurrences) or n_frames + n_steps > len(space.frames):
        return -1
    last_level = depth + 1 == goal.max_length
    fits = token_top + visited + len(own) + 2 < space.token_stop
    if index.shrinkable and fits and 4 * useful < 3 * visited and not last_level:
        _keep(index, tally, steps, 1)
        token_top = shrink(index, tally, own, token_top)
        _keep(index, tally, steps, 0)

    lowest, highest = (task.lowest, task.highest) if depth == task.depth else (0, 2 * index.n_items)
    if depth < task.depth:
        lowest = highest = space.path[depth]
    _sort_falling(steps)
    first_child = n_frames = n_frames - 1
    for step in steps:
        if lowest <= step <= highest:
            child = space.frames[n_frames]
            child[DEPTH] = depth + 1
            child[STEP] = step
            child[SUPPORT] = tally.counts[step] >> 32
            child[FIRST] = tally.cursors[step] = top
            top += tally.counts[step] & LOW_HALF if index.has_itemsets or index.expiring else child[SUPPORT]
            # The later siblings lie below and are still needed; the earlier ones will be done with.
            child[OCCURRENCE_TOP] = top
            child[TOKEN_TOP] = token_top
            n_frames += 1
    if not last_level:
        deliver(index, tally, own, space.occurrences)
    for number in range(first_child, n_frames):
        step = space.frames[number, STEP]
        space.frames[number, STOP] = tally.cursors[step]
        tally.cursors[step] = 0
    return n_frames


@inline
def _keep(index: Index, tally: Tally, steps: Ints, flag: int) -> None:
    for step in steps:
        tally.kept[step - (step >= index.n_items) * index.n_items] = flag


@inline
def _sort_falling(values: Ints) -> None:
    """Shell sort: NumPy's sort allocates."""
    gap = 1
    while 9 * gap < len(values):
        gap = 3 * gap + 1
    while gap:
        for start in range(gap, len(values)):
            value = values[start]
            place = start
            while place >= gap and values[place - gap] < value:
                values[place] = values[place - gap]
                place -= gap
            values[place] = value
        gap //= 3


@inline
def _write(space: Workspace, n_nodes: int, written_depth: int, depth: int, support: int) -> int:
    """Write the pattern on the path, after those of its ancestors that this burst has not written yet."""
    for level in range(written_depth, depth):
        node = space.nodes[n_nodes]
        node[DEPTH] = level + 1
        node[STEP] = space.path[level]
        node[SUPPORT] = 0
        n_nodes += 1
    space.nodes[n_nodes - 1, SUPPORT] = support
    return n_nodes
