"""The two objectives. A test is a pair of bitsets, true and false; a row in neither is unknown."""

import numpy as np

from antrules.kernels.arrays import Bits, Floats, Records
from antrules.kernels.bitsets import ONE, ZERO, count_common_between, fingerprint, set_bit
from antrules.kernels.compiler import inline, routine
from antrules.kernels.intrinsics import lowest_bit
from antrules.kernels.vectors import copy
from antrules.search.genetic.trees import (
    BLOCK_ROWS,
    ROOT,
    Bench,
    Features,
    Op,
    Problem,
    Rows,
    arity,
    subtree_end,
    whole,
)
from antrules.search.shared.quality import Quality, rule_quality


@routine
def checked_size(problem: Problem, bench: Bench, tree: Records) -> int:
    """The number of nodes, or 0 if the tree is too large or too deep."""
    depths = bench.depths
    top = 0
    size = 0
    for at in range(subtree_end(tree, ROOT) - 1, -1, -1):
        op = tree[at].op
        nodes = 1
        depth = 1
        if arity(op) == 0:
            nodes = (problem.flags.sizes if op == Op.FLAG else problem.features.sizes)[tree[at].choice]
            depth = 1 + (nodes > 1)
        for _ in range(arity(op)):
            top -= 1
            depth = max(depth, depths[top] + 1)
        depths[top] = depth
        top += 1
        size += nodes + (op == Op.CUT)
    return size if size <= problem.grammar.max_nodes and depths[0] <= problem.grammar.max_depth else 0


@routine
def score(problem: Problem, bench: Bench, tree: Records, size: int, scores: Records, slot: int) -> None:
    _evaluate(problem, bench, tree)
    fires = bench.true[0]
    rows = problem.rows
    hits = false_alarms = negatives = 0.0
    for label in range(len(rows.totals)):
        weight = _weight_in_class(rows, fires, label) * rows.class_weights[label]
        if label == bench.label:
            hits = weight
        else:
            false_alarms += weight
            negatives += rows.totals[label]
    positives = rows.totals[bench.label]
    value = effectiveness(hits, false_alarms, positives, negatives, problem.grammar.times_accuracy)
    scores[slot].effectiveness = value
    scores[slot].size = size
    scores[slot].pattern = fingerprint(fires)[0]


@inline
def effectiveness(hits: float, false_alarms: float, positives: float, negatives: float, times_accuracy: bool) -> float:
    """Sensitivity times specificity, to twelve places, so that the order of a sum cannot break a tie."""
    misses = positives - hits
    rejections = negatives - false_alarms
    value = rule_quality(whole(Quality.SENS_SPEC.value), hits, false_alarms, misses, rejections, whole(2))
    if times_accuracy:
        value *= rule_quality(whole(Quality.ACCURACY.value), hits, false_alarms, misses, rejections, whole(2))
    return int(value * 1e12 + 0.5) / 1e12


@inline
def _weight_in_class(rows: Rows, fires: Bits, label: int) -> float:
    start = rows.class_starts[label]
    stop = rows.class_starts[label + 1]
    if len(rows.weights) == 0:
        return float(count_common_between(fires, fires, start, stop))
    weight = 0.0
    for word in range(start >> 6, (stop + 63) >> 6):
        rest = fires[word]
        while rest != ZERO:
            row = 64 * word + lowest_bit(rest)
            weight += rows.weights[row] if start <= row < stop else 0.0
            rest &= rest - ONE
    return weight


@inline
def _evaluate(problem: Problem, bench: Bench, tree: Records) -> None:
    """Leave the tree's truth at the bottom of the bench's stack."""
    true = bench.true
    false = bench.false
    top = 0
    for at in range(subtree_end(tree, ROOT) - 1, -1, -1):
        op = tree[at].op
        if op == Op.AND or op == Op.OR:
            top -= 1
            needs_both, needs_one = (true, false) if op == Op.AND else (false, true)
            _join(needs_both[top - 1], needs_both[top], needs_one[top - 1], needs_one[top])
        elif op == Op.NOT:
            for word in range(true.shape[1]):
                true[top - 1, word], false[top - 1, word] = false[top - 1, word], true[top - 1, word]
        elif op == Op.FLAG:
            copy(problem.flags.true[tree[at].choice], true[top])
            copy(problem.flags.false[tree[at].choice], false[top])
            top += 1
        elif op < Op.FLAG:
            # `>` and `>=` are `<=` and `<` with the two sides exchanged.
            relation = tree[at].choice
            low, high = (true[top], false[top]) if relation < 2 else (false[top], true[top])
            if op == Op.CUT and arity(tree[at + 1].op) == 0:
                _cut_feature(problem.features, tree[at + 1].choice, tree[at].cut, 1 <= relation <= 2, low, high)
            else:
                _compare(problem.features, bench.numbers, tree, at, 1 <= relation <= 2, low, high)
            top += 1


@inline
def _join(both: Bits, both_too: Bits, either: Bits, either_too: Bits) -> None:
    for word in range(len(both)):
        both[word] &= both_too[word]
    for word in range(len(either)):
        either[word] |= either_too[word]


@inline
def _cut_feature(features: Features, feature: int, cut: float, inclusive: bool, low: Bits, high: Bits) -> None:
    """Start from the nearest ready-made set of low rows, and add the few that it lacks."""
    values = features.values[feature]
    order = features.order[feature]
    known = features.known[feature]
    n_low = 0
    limit = features.n_known[feature]
    while n_low < limit:
        middle = (n_low + limit) >> 1
        value = values[order[middle]]
        if value < cut or (inclusive and value == cut):
            n_low = middle + 1
        else:
            limit = middle
    mark = n_low // features.step
    copy(features.marks[feature, mark], low)
    for position in range(mark * features.step, n_low):
        set_bit(low, whole(order[np.uint64(position)]))
    for word in range(len(high)):
        high[word] = known[word] & ~low[word]


@routine
def _compare(features: Features, stack: Floats, tree: Records, at: int, inclusive: bool, low: Bits, high: Bits) -> None:
    n_rows = features.values.shape[1]
    for start in range(0, n_rows, BLOCK_ROWS):
        count = min(BLOCK_ROWS, n_rows - start)
        compute_sides(features, stack, tree, at, start, count)
        for offset in range(0, count, 64):
            left = stack[1, offset:]
            right = stack[0, offset:]
            less = more = same = ZERO
            for bit in range(min(64, count - offset)):
                less |= np.uint64(left[bit] < right[bit]) << np.uint64(bit)
                more |= np.uint64(left[bit] > right[bit]) << np.uint64(bit)
                same |= np.uint64(left[bit] == right[bit]) << np.uint64(bit)
            word = (start + offset) >> 6
            low[word], high[word] = (less | same, more) if inclusive else (less, more | same)


@routine
def compute_sides(features: Features, stack: Floats, tree: Records, at: int, start: int, count: int) -> None:
    """For some rows, put a comparison's left side in `stack[1]` and its right side in `stack[0]`."""
    top = 0
    if tree[at].op == Op.CUT:
        cut = tree[at].cut
        for row in range(count):
            stack[0, row] = cut
        top = 1
    for node in range(subtree_end(tree, at) - 1, at, -1):
        op = tree[node].op
        if op <= Op.NUMBER:
            copy(features.values[tree[node].choice, start : start + count], stack[top])
            top += 1
        else:
            top -= 1
            _apply(op, stack[top], stack[top - 1], count)


@inline
def _apply(op: int, left: Floats, right: Floats, count: int) -> None:
    for row in range(count):
        if op == Op.DIVIDE:
            result = left[row] / right[row]
        elif op == Op.MULTIPLY:
            result = left[row] * right[row]
        else:
            result = left[row] + right[row] if op == Op.ADD else left[row] - right[row]
        right[row] = result if abs(result) < np.inf else np.nan
