"""Ant-Tree-Miner's part in the colony loop."""

from typing import Any

from antrules.kernels.compiler import inline, kernel, routine
from antrules.kernels.references import by_reference
from antrules.kernels.streams import seed_stream
from antrules.kernels.vectors import copy
from antrules.search.shared.colony import build, must_stop, update, work
from antrules.search.trees.ants import build_trees
from antrules.search.trees.growing import write_outline
from antrules.search.trees.problem import Ant, Search, Shelf
from antrules.search.trees.state import NONE
from antrules.search.trees.trails import bounds, deposit, edge_key, evaporate, forget, settle

_LEAST_QUALITY = 1e-6  # a tree of no quality must still leave the pheromone positive
# Qualities are compared on this grid, so that rounding cannot make equal trees differ.
_GRID = 1e10


@kernel
def run(search: Search, ant: Ant) -> bool:
    return work(by_reference(search), by_reference(ant))


@build.register(Search)
def _build(search: Any, ant: Any, ticket: int) -> None:
    shelf = search.shelf
    kept = search.shelf.solutions[ant.slot]
    if kept.ticket != NONE and must_stop(search.board):
        return
    seed_stream(ant.stream, search.seed, ticket)
    quality = int(build_trees(ant, search.problem, search.prunes) * _GRID + 0.5) / _GRID
    if ant.grower.status[0].is_full:
        search.progress[0].is_full = True
    elif kept.ticket == NONE or quality >= kept.quality:
        # Written to the thread's spare slot first, because its size decides a tie.
        spare = ant.slot + 1
        starts = shelf.starts[spare]
        for tree in range(len(ant.roots)):
            root = ant.roots[tree]
            starts[tree + 1] = write_outline(ant.grower, root, shelf.outlines[spare], shelf.counts[spare], starts[tree])
        found = shelf.solutions[spare]
        found.quality = quality
        found.size = starts[-1]
        found.ticket = ticket
        if _beats(found, kept):
            _move(shelf, spare, ant.slot)


@update.register(Search)
def _update(search: Any, ant: Any) -> bool:
    shelf = search.shelf
    progress = search.progress[0]
    trails = search.trails
    if progress.is_full:
        return False
    slot = 0
    last = len(shelf.solutions) - 1
    for other in range(2, last, 2):
        slot = other if _beats(shelf.solutions[other], shelf.solutions[slot]) else slot
    leader = shelf.solutions[slot]
    best = shelf.solutions[last]
    if best.ticket == NONE or leader.quality > best.quality:
        _set_bounds(search, slot, len(ant.chances))
    if _beats(leader, best):
        _move(shelf, slot, last)
        progress.stagnant = 0
    else:
        progress.stagnant += leader.quality == best.quality and leader.size == best.size
    _reinforce(search, slot)
    evaporate(trails)
    if progress.iteration < len(search.history):
        search.history[progress.iteration, 0] = leader.quality
        search.history[progress.iteration, 1] = best.quality
    progress.iteration += 1
    for other in range(last):
        shelf.solutions[other].ticket = NONE
    if progress.stagnant > search.stagnation:
        if progress.was_reset:
            return False
        forget(trails)
        progress.stagnant = 0
        progress.was_reset = True
    return progress.iteration < search.iterations


@inline
def _beats(one: Any, other: Any) -> bool:
    """By quality, then by size. Between equals the earlier ant wins, whichever thread ran it."""
    if one.ticket == NONE or other.ticket == NONE:
        return one.ticket != NONE
    if one.quality != other.quality:
        return one.quality > other.quality
    return one.size < other.size or (one.size == other.size and one.ticket < other.ticket)


@routine
def _move(shelf: Shelf, source: int, target: int) -> None:
    shelf.solutions[target] = shelf.solutions[source]
    copy(shelf.starts[source], shelf.starts[target])
    for at in range(shelf.solutions[source].size):
        shelf.outlines[target, at] = shelf.outlines[source, at]
        copy(shelf.counts[source, at], shelf.counts[target, at])


@inline
def _set_bounds(search: Search, slot: int, n_columns: int) -> None:
    trails = search.trails
    starts = search.shelf.starts[slot]
    quality = max(search.shelf.solutions[slot].quality, _LEAST_QUALITY)
    settle(trails)
    for tree in range(len(starts) - 1):
        n_nodes = starts[tree + 1] - starts[tree]
        trails.lowest[tree], trails.highest[tree] = bounds(quality, n_columns, n_nodes, trails.persistence)


@inline
def _reinforce(search: Search, slot: int) -> None:
    outline = search.shelf.outlines[slot]
    starts = search.shelf.starts[slot]
    quality = max(search.shelf.solutions[slot].quality, _LEAST_QUALITY)
    for tree in range(len(starts) - 1):
        for at in range(starts[tree], starts[tree + 1]):
            node = outline[at]
            if node.column != NONE:
                column, cut = (outline[node.parent].column, outline[node.parent].cut) if node.depth else (NONE, NONE)
                deposit(search.trails, tree, edge_key(tree, node.depth, column, cut, node.branch), node.column, quality)
