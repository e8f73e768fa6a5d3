"""Random trees, crossover and mutation. All of them work on `bench.child`."""

import numpy as np

from antrules.kernels.arrays import Bits, Ints, Records
from antrules.kernels.bitsets import has_bit
from antrules.kernels.compiler import inline, routine
from antrules.kernels.streams import below, uniform
from antrules.search.genetic.scoring import compute_sides
from antrules.search.genetic.trees import (
    ROOT,
    Bench,
    Op,
    Problem,
    arity,
    copy_tree,
    forget_cut,
    put,
    subtree_end,
    transplant,
    whole,
)

_TWO_SIDED = 0.2  # the share of comparisons whose right side is not a constant
_NEGATED = 0.1  # the share of new tests that start with NOT
_ARITHMETIC = 0.4  # the chance of each operator in a new number, up to two
_NEIGHBOURS = 12  # a constant moves to the nearest of this many sampled values, or of twice or four times as many
_TRIES = 50  # random draws before giving up
_ONE_ROW = whole(1)


@routine
def _draw(stream: Bits, limit: int) -> int:
    return below(stream, limit)


@routine
def _chance(stream: Bits) -> float:
    return uniform(stream)


@inline
def _pick(stream: Bits, options: Ints) -> int:
    return options[_draw(stream, len(options))]


@routine
def _draw_row(problem: Problem, bench: Bench) -> int:
    """A row in proportion to its weight; half the time, one of the niche's class."""
    rows = problem.rows
    running = rows.running_weights
    low = 0
    high = rows.class_starts[-1]
    if _chance(bench.stream) < 0.5:
        low = rows.class_starts[bench.label]
        high = rows.class_starts[bench.label + 1]
    point = running[low] + _chance(bench.stream) * (running[high] - running[low])
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if running[middle] <= point else (low, middle)
    return low


@routine
def _draw_flag(problem: Problem, bench: Bench, family: int) -> int:
    """A member of the family, if possible one that holds for a random row."""
    flags = problem.flags
    row = _draw_row(problem, bench)
    start = flags.starts[family]
    count = flags.starts[family + 1] - flags.starts[family]
    for _ in range(min(2 * count, 64)):
        flag = start + _draw(bench.stream, count)
        if has_bit(flags.true[flag], row):
            break
    return flag


@routine
def _grow_number(problem: Problem, bench: Bench, at: int) -> int:
    """Write a column, or arithmetic on a few, to `bench.fresh`, and return where it ends."""
    operators = problem.grammar.operators
    n_operators = 0
    while len(operators) and n_operators < 2 and _chance(bench.stream) < _ARITHMETIC:
        at = put(bench.fresh, at, _pick(bench.stream, operators), 0)
        n_operators += 1
    for _ in range(n_operators + 1):
        at = put(bench.fresh, at, Op.NUMBER.value, _draw(bench.stream, problem.features.n_numbers))
    return at


@routine
def _grow_test(problem: Problem, bench: Bench, at: int) -> int:
    features = problem.features
    grammar = problem.grammar
    stream = bench.stream
    fresh = bench.fresh
    if grammar.negation and _chance(stream) < _NEGATED:
        at = put(fresh, at, Op.NOT.value, 0)
    n_features = len(features.sizes)
    source = _draw(stream, n_features + len(problem.flags.starts) - 1)
    if source >= n_features:
        return put(fresh, at, Op.FLAG.value, _draw_flag(problem, bench, source - n_features))
    is_number = source < features.n_numbers
    two_sided = is_number and features.n_numbers > 1 and _chance(stream) < _TWO_SIDED
    at = put(fresh, at, Op.COMPARE.value if two_sided else Op.CUT.value, _pick(stream, grammar.relations))
    if not is_number:
        return put(fresh, at, Op.LEVEL.value, source)
    for _ in range(1 + two_sided):
        at = _grow_number(problem, bench, at)
    return at


@routine
def grow(problem: Problem, bench: Bench, most_tests: int) -> None:
    """Write some random tests, joined, to `bench.fresh`."""
    connectives = problem.grammar.connectives
    at = ROOT
    n_tests = 1 + _draw(bench.stream, most_tests) if len(connectives) else 1
    for _ in range(n_tests - 1):
        at = put(bench.fresh, at, _pick(bench.stream, connectives), 0)
    for _ in range(n_tests):
        at = _grow_test(problem, bench, at)


@routine
def _sample_left_side(problem: Problem, bench: Bench, at: int) -> float:
    compute_sides(problem.features, bench.numbers, bench.child, at, _draw_row(problem, bench), _ONE_ROW)
    return bench.numbers[1, 0]


@routine
def draw_cuts(problem: Problem, bench: Bench) -> bool:
    """Give each new comparison a constant: its left side on a random row. False if no row seems to have one."""
    child = bench.child
    for at in range(subtree_end(child, ROOT)):
        tries = 0
        while child[at].op == Op.CUT and np.isnan(child[at].cut):
            if tries == _TRIES:
                return False
            child[at].cut = _sample_left_side(problem, bench, at)
            tries += 1
    return True


@inline
def _nudge(problem: Problem, bench: Bench, at: int) -> None:
    """Move a constant to the nearest of a few sampled values. Unlike a normal step, this suits any skew."""
    cut = bench.child[at].cut
    nearest = np.nan
    direction = 1.0 if _chance(bench.stream) < 0.5 else -1.0
    for _ in range(_NEIGHBOURS << _draw(bench.stream, whole(3))):
        value = _sample_left_side(problem, bench, at)
        if (value - cut) * direction > 0 and not (value - nearest) * direction >= 0:
            nearest = value
    bench.child[at].cut = nearest


@inline
def _kind(problem: Problem, op: int) -> int:
    """Subtrees of one kind may be exchanged. Without arithmetic, a column stays with its constant."""
    if op <= Op.FLAG:
        return 1
    return 2 if op >= Op.NUMBER and len(problem.grammar.operators) else 0


@routine
def cross(problem: Problem, bench: Bench, donor: Records) -> None:
    """Replace a random subtree by one of the donor's, of the same kind."""
    child = bench.child
    length = subtree_end(bench.child, ROOT)
    donor_length = subtree_end(donor, ROOT)
    for _ in range(_TRIES):
        at = _draw(bench.stream, length)
        start = _draw(bench.stream, donor_length)
        if _kind(problem, child[at].op) == _kind(problem, donor[start].op) != 0:
            transplant(child, at, donor, start)
            return


@routine
def hoist(bench: Bench, at: int, second: bool) -> None:
    """Replace a node by one of its children."""
    copy_tree(bench.child, subtree_end(bench.child, at + 1) if second else at + 1, bench.fresh, ROOT)
    transplant(bench.child, at, bench.fresh, ROOT)


@routine
def mutate(problem: Problem, bench: Bench, at: int) -> None:
    child = bench.child
    grammar = problem.grammar
    stream = bench.stream
    op = child[at].op
    move = _draw(stream, whole(4))
    if op == Op.LEVEL:
        _nudge(problem, bench, at - 1)
    elif move == 0 and arity(op) and op != Op.CUT and op != Op.COMPARE:
        hoist(bench, at, op != Op.NOT and _chance(stream) < 0.5)
    elif move == 1 and op != Op.NOT and op != Op.NUMBER:
        _swap_function(problem, bench, at)
    elif op > Op.FLAG:
        _grow_number(problem, bench, ROOT)
        transplant(child, at, bench.fresh, ROOT)
    elif move == 0 and op == Op.CUT:
        _nudge(problem, bench, at)
    elif move == 2 or len(grammar.connectives) == 0:
        grow(problem, bench, whole(2))
        transplant(child, at, bench.fresh, ROOT)
    else:  # keep the subtree, and join a new test to it
        end = put(bench.fresh, ROOT, _pick(stream, grammar.connectives), 0)
        _grow_test(problem, bench, copy_tree(child, at, bench.fresh, end))
        transplant(child, at, bench.fresh, ROOT)


@inline
def _swap_function(problem: Problem, bench: Bench, at: int) -> None:
    node = bench.child[at]
    grammar = problem.grammar
    if node.op == Op.FLAG:
        node.choice = _draw_flag(problem, bench, problem.flags.families[node.choice])
    elif node.op == Op.CUT or node.op == Op.COMPARE:
        node.choice = _pick(bench.stream, grammar.relations)
    elif node.op < Op.NOT:
        node.op = _pick(bench.stream, grammar.connectives)
    else:
        node.op = _pick(bench.stream, grammar.operators)
        forget_cut(bench.child, at)
