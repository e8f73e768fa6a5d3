"""What becomes of a split once its subtrees are finished: it stays, turns into a leaf, or gives way to a branch."""

import numpy as np

from antrules.kernels.compiler import inline, routine
from antrules.kernels.vectors import copy
from antrules.search.trees.measures import Measure, leaf_sums, tree_quality
from antrules.search.trees.memo import entry_for, mix
from antrules.search.trees.routing import reach
from antrules.search.trees.state import EPSILON, NONE, Grower, n_branches

# Both are C4.5's, in rows: what a split must save to be kept, and what a simpler form may lose and still win.
_NO_BETTER = 1e-3
_PESSIMISTIC_SLACK = 0.1
_TIE = 1e-9


@routine
def make_leaf(grower: Grower, at: int) -> None:
    first, second = leaf_sums(grower, at, grower.counts[at])
    grower.nodes[at].column = NONE
    _set_sums(grower, at, first, second)


@routine
def review(grower: Grower, depth: int, prunes: bool) -> bool:
    """Settle the split. Returns True if its heaviest branch took its place, and must now be visited again."""
    frame = grower.frames[depth]
    at = frame.node
    node = grower.nodes[frame.node]
    errors, heaviest, heaviest_start = _add_up_children(grower, depth)
    if frame.grows and errors >= node.errors - _NO_BETTER:
        make_leaf(grower, at)
        return False
    node.errors = errors
    if not prunes:
        return False
    first, second = leaf_sums(grower, at, grower.counts[at])
    as_tree = _cost(grower, at, node.first, node.second)
    as_leaf = _cost(grower, at, first, second)
    branch = grower.nodes[heaviest]
    as_branch = as_leaf
    if branch.column != NONE:
        key = mix(mix(frame.path + branch.shape, node.column, node.cut), NONE, NONE)
        entry = entry_for(grower, key)
        if entry.key != key:
            n_trials = _reroute(grower, depth, heaviest, heaviest_start)
            entry.key = key
            entry.first, entry.second = _trial_sums(grower, heaviest, n_trials)
        as_branch = _cost(grower, at, entry.first, entry.second)
    slack = _PESSIMISTIC_SLACK if grower.settings.measure == Measure.PESSIMISTIC else _TIE
    if as_leaf <= min(as_tree, as_branch) + slack:
        make_leaf(grower, at)
        return False
    if as_branch > as_tree + slack:
        return False
    if grower.settings.measure != Measure.PESSIMISTIC:
        _adopt_trial(grower, depth, heaviest, heaviest_start)
    node.column = branch.column
    node.cut = branch.cut
    node.branches = branch.branches
    return True


@inline
def _adopt_trial(grower: Grower, depth: int, heaviest: int, heaviest_start: int) -> None:
    """Give the raised leaves their new sums at once, since pruning them again goes by the whole tree's."""
    n_trials = _reroute(grower, depth, heaviest, heaviest_start)
    first, second = _trial_sums(grower, heaviest, n_trials)
    for trial in grower.trials[:n_trials]:
        grower.nodes[trial.node].first = trial.first
        grower.nodes[trial.node].second = trial.second
    _set_sums(grower, grower.frames[depth].node, first, second)


@inline
def _set_sums(grower: Grower, at: int, first: float, second: float) -> None:
    node = grower.nodes[at]
    status = grower.status[0]
    status.first += first - node.first
    status.second += second - node.second
    node.first = first
    node.second = second


@inline
def _add_up_children(grower: Grower, depth: int) -> tuple[float, int, int]:
    """Update its sums and shape. Returns the children's errors, the last heaviest child, and where its rows start."""
    frame = grower.frames[depth]
    node = grower.nodes[frame.node]
    node.first = node.second = 0.0
    node.shape = mix(np.uint64(0), node.column, node.cut)
    errors = 0.0
    largest = 0.0
    heaviest = 0
    heaviest_start = 0
    start = frame.start
    for branch in range(n_branches(grower, node.column)):
        at = grower.children[node.branches + branch]
        if at != NONE:
            child = grower.nodes[at]
            if child.column != NONE:
                node.shape = mix(node.shape ^ child.shape, branch, 0)
            node.first += child.first
            node.second += child.second
            errors += child.errors
            if child.weight >= largest - EPSILON:
                largest = child.weight
                heaviest = at
                heaviest_start = start
            start += child.n_rows
    return errors, heaviest, heaviest_start


@inline
def _cost(grower: Grower, at: int, first: float, second: float) -> float:
    """How bad the whole tree would be if the node had these sums."""
    node = grower.nodes[at]
    status = grower.status[0]
    if grower.settings.measure == Measure.PESSIMISTIC:
        return first
    whole_first = status.first - node.first + first
    whole_second = status.second - node.second + second
    if whole_first + whole_second < EPSILON:  # rounding must not pass for a claim
        whole_first = whole_second = 0.0
    return -tree_quality(grower.settings, whole_first, whole_second, status.positives, status.size)


@routine
def _reroute(grower: Grower, depth: int, heaviest: int, heaviest_start: int) -> int:
    """Add the other branches' rows to copies of the heaviest one's leaves, and return how many leaves got any."""
    frame = grower.frames[depth]
    nodes = grower.nodes
    trial_counts = grower.trial_counts
    elsewhere = 1 - nodes[heaviest].weight / nodes[frame.node].weight
    n_own = nodes[heaviest].n_rows
    n_trials = 0
    for other in range(frame.start, frame.stop - n_own):
        position = other + n_own if other >= heaviest_start else other
        row = grower.rows[np.uint64(position)]
        weight = grower.weights[row] * (elsewhere if position >= frame.cursor else 1.0)
        for place in range(reach(grower, heaviest, row, weight)):
            visit = grower.reached[place]
            leaf = nodes[np.uint64(visit.node)]
            if leaf.trial == NONE:
                leaf.trial = n_trials
                grower.trials[n_trials].node = visit.node
                copy(grower.counts[visit.node], trial_counts[n_trials])
                n_trials += 1
            trial_counts[np.uint32(leaf.trial), grower.labels[row]] += visit.weight
    return n_trials


@routine
def _trial_sums(grower: Grower, heaviest: int, n_trials: int) -> tuple[float, float]:
    first = grower.nodes[heaviest].first
    second = grower.nodes[heaviest].second
    for place in range(n_trials):
        trial = grower.trials[place]
        leaf = grower.nodes[trial.node]
        trial.first, trial.second = leaf_sums(grower, trial.node, grower.trial_counts[place])
        first = first + trial.first - leaf.first
        second = second + trial.second - leaf.second
        leaf.trial = NONE
    return first, second
