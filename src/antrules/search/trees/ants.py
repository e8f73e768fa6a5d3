"""One ant: it draws each node's column by pheromone and heuristic, prunes, and scores the result."""

import math
from typing import Any

from antrules.kernels.compiler import inline, routine
from antrules.kernels.streams import spin
from antrules.kernels.vectors import fill, total
from antrules.search.trees.growing import choose, clear, plant, visit
from antrules.search.trees.measures import Measure, leaf_score, tree_quality
from antrules.search.trees.memo import entry_for, mix
from antrules.search.trees.problem import Ant, Heuristic, Problem
from antrules.search.trees.routing import reach
from antrules.search.trees.scoring import cut_code, score_column, score_columns
from antrules.search.trees.state import NONE, Grower
from antrules.search.trees.trails import edge_key, read_edge

_TIE = 1e-10
_SPLIT_KEY = -2  # no cut has this code


@routine
def build_trees(ant: Ant, problem: Problem, prunes: bool) -> float:
    """Leave the trees at `ant.roots`, and return their quality."""
    grower = ant.grower
    status = ant.grower.status[0]
    # The pessimistic estimate is local, so it prunes while the tree grows. The other measures need the whole tree,
    # and held-out rows must be counted in before they can judge.
    n_passes = 1 if grower.settings.measure == Measure.PESSIMISTIC else 2
    if grower.settings.held_out:
        n_passes = 3
    clear(grower)
    for tree in range(len(ant.roots)):
        ant.tree[0] = tree
        ant.roots[tree] = plant(grower, problem.labels[tree], problem.rows, tree)
        status.prior = problem.priors[tree]
        status.positives = problem.positives[tree]
        status.size = problem.size
        for turn in range(n_passes):
            n_rows = len(problem.rows) if turn else problem.n_training
            visit(ant, grower, ant.roots[tree], n_rows, turn == 0, prunes and turn == n_passes - 1)
    if status.is_full:
        return 0.0
    if len(ant.roots) > 1:
        return _joint_quality(ant, problem)
    root = grower.nodes[ant.roots[0]]
    return tree_quality(grower.settings, root.first, root.second, status.positives, status.size)


@choose.register(Ant)
def _draw(ant: Any, grower: Any, depth: int) -> int:
    tree = ant.tree[0]
    chances = ant.chances
    if ant.is_dynamic or not ant.has_appeal[tree]:  # the first node that asks is a root, which has all the rows
        _measure_appeal(ant, grower, depth)
    column = cut = branch = NONE
    if depth > 0:
        above = grower.frames[depth - 1]
        column = grower.nodes[above.node].column
        cut = grower.nodes[above.node].cut
        branch = above.branch
    read_edge(ant.trails, edge_key(tree, depth, column, cut, branch), chances)
    appeal = ant.appeal[tree]
    banned_at = grower.banned_at
    for column in range(len(chances)):
        chances[column] *= appeal[column] if banned_at[column] > depth else 0.0
    while total(chances) > 0:
        column = spin(ant.stream, chances, total(chances))
        if _can_split(grower, depth, column):
            return column
        if grower.table.is_sorted[column]:
            break
        chances[column] = 0.0
        banned_at[column] = depth
    return NONE


@inline
def _can_split(grower: Grower, depth: int, column: int) -> bool:
    key = mix(grower.frames[depth].path, column, _SPLIT_KEY)
    split = grower.splits[column]
    entry = entry_for(grower, key)
    if entry.key != key:
        score_column(grower, depth, column)
        entry.key = key
        entry.first = split.is_valid
        entry.second = cut_code(grower, column) if split.is_valid else NONE
    split.cut = int(entry.second)
    return entry.first != 0


@inline
def _measure_appeal(ant: Ant, grower: Grower, depth: int) -> None:
    appeal = ant.appeal[ant.tree[0]]
    ant.has_appeal[ant.tree[0]] = True
    if ant.heuristic == Heuristic.NONE:
        fill(appeal, 1.0)
        return
    score_columns(grower, depth)
    for column in range(len(appeal)):
        split = grower.splits[column]
        worth = split.gain if ant.heuristic == Heuristic.GAIN else split.ratio
        appeal[column] = worth if split.is_valid and split.gain > _TIE else 0.0


@inline
def _joint_quality(ant: Ant, problem: Problem) -> float:
    """The measure of the model in which every class has its tree."""
    grower = ant.grower
    measure = ant.grower.settings.measure
    n_trees = len(ant.roots)
    scores = ant.tallies[0]
    right = ant.tallies[1]
    wrong = ant.tallies[2]
    fill(right, 0.0)
    fill(wrong, 0.0)
    loss = 0.0
    for row in problem.rows[problem.first_judge :]:
        winner = _score_row(ant, problem, row)
        truth = problem.classes[row]
        weight = grower.table.weights[row]
        right[winner] += weight * (winner == truth)
        wrong[winner] += weight * (winner != truth)
        if measure == Measure.LOG_LOSS:
            loss -= weight * math.log(scores[truth] / total(scores))
        elif measure == Measure.QUADRATIC:
            whole = total(scores)
            for tree in range(n_trees):
                loss += weight * (scores[tree] / whole - (tree == truth)) ** 2 / 2
    if measure == Measure.ACCURACY:
        return total(right) / problem.size
    if measure == Measure.PESSIMISTIC:
        loss = total(wrong)
        for root in ant.roots:
            loss += (grower.nodes[root].first - grower.nodes[root].second) / n_trees
    quality = 0.0
    for tree in range(n_trees):
        first = loss if measure <= Measure.LOG_LOSS else right[tree]
        quality += tree_quality(grower.settings, first, wrong[tree], problem.positives[tree], problem.size)
    return quality / n_trees


@inline
def _score_row(ant: Ant, problem: Problem, row: int) -> int:
    """Leave each tree's score in the first row of `tallies`, and return the winner."""
    grower = ant.grower
    scores = ant.tallies[0]
    winner = problem.preference[0]
    for tree in problem.preference:
        scores[tree] = 0.0
        for place in range(reach(grower, ant.roots[tree], row, 1.0)):
            leaf = grower.reached[place].node
            share = grower.reached[place].weight
            scores[tree] += share * leaf_score(grower, leaf, grower.counts[leaf], problem.priors[tree])
        winner = tree if scores[tree] > scores[winner] + _TIE else winner
    return winner
