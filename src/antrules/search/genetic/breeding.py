"""The kernels that fill a niche. A population is an array of trees and an array of their scores, best rank first."""

from antrules.kernels.arrays import Records
from antrules.kernels.compiler import inline, kernel
from antrules.kernels.references import by_reference
from antrules.kernels.streams import below, uniform
from antrules.search.genetic.scoring import checked_size, score
from antrules.search.genetic.trees import ROOT, Bench, Op, Problem, copy_tree, subtree_end, whole
from antrules.search.genetic.variation import cross, draw_cuts, grow, hoist, mutate

_TRIES = 100  # random rules drawn for a slot of the first generation, until one fits the limits


@kernel
def breed(
    whole_problem: Problem,
    whole_bench: Bench,
    parents: Records,
    parent_scores: Records,
    crossover: float,
    mutation: float,
    trees: Records,
    scores: Records,
) -> None:
    """Fill `trees` and `scores` with children, or with random rules if there are no parents.

    A slot keeps a size of 0 if no rule within the limits turns up.
    """
    problem = by_reference(whole_problem)
    bench = by_reference(whole_bench)
    for slot in range(len(scores)):
        size = parent = 0
        if len(parents):
            parent = _tournament(bench, len(parents))
            copy_tree(parents[parent], ROOT, bench.child, ROOT)
            _vary(problem, bench, parents, crossover, mutation)
            size = checked_size(problem, bench, bench.child) if draw_cuts(problem, bench) else 0
        for _ in range(0 if len(parents) else _TRIES):
            grow(problem, bench, whole(3))
            copy_tree(bench.fresh, ROOT, bench.child, ROOT)
            size = checked_size(problem, bench, bench.child) if draw_cuts(problem, bench) else 0
            if size:
                break
        if size:
            copy_tree(bench.child, ROOT, trees[slot], ROOT)
            score(problem, bench, bench.child, size, scores, slot)
        elif len(parents):
            copy_tree(parents[parent], ROOT, trees[slot], ROOT)
            scores[slot] = parent_scores[parent]


@inline
def _tournament(bench: Bench, n_parents: int) -> int:
    return min(below(bench.stream, n_parents), below(bench.stream, n_parents))


@inline
def _vary(problem: Problem, bench: Bench, parents: Records, crossover: float, mutation: float) -> None:
    is_changed = uniform(bench.stream) < crossover
    if is_changed:
        cross(problem, bench, parents[_tournament(bench, len(parents))])
    # From the end, because a mutation moves only the nodes after it.
    for at in range(subtree_end(bench.child, ROOT) - 1, -1, -1):
        if uniform(bench.stream) < mutation:
            mutate(problem, bench, at)
            is_changed = True
    if not is_changed and mutation > 0:  # a plain copy would be ranked last
        mutate(problem, bench, below(bench.stream, subtree_end(bench.child, ROOT)))


@kernel
def prune(whole_problem: Problem, whole_bench: Bench, tree: Records, scores: Records) -> None:
    """Drop every operand of AND and OR that adds no effectiveness. `scores` has the tree's, and a spare slot."""
    problem = by_reference(whole_problem)
    bench = by_reference(whole_bench)
    attempt = 0
    while attempt < 2 * subtree_end(tree, ROOT):
        at = attempt >> 1
        second = attempt & 1 == 1
        attempt += 1
        if tree[at].op < Op.NOT:
            copy_tree(tree, ROOT, bench.child, ROOT)
            hoist(bench, at, second)
            score(problem, bench, bench.child, checked_size(problem, bench, bench.child), scores, whole(1))
            if scores[1].effectiveness >= scores[0].effectiveness:
                copy_tree(bench.child, ROOT, tree, ROOT)
                scores[0] = scores[1]
                attempt = 0
