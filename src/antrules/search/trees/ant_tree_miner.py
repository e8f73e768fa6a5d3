"""Ant-Tree-Miner, and its form with one tree for each class."""

import math

import numpy as np

from antrules.data.dataset import Dataset
from antrules.data.splits import Dealer, end_to_end
from antrules.data.weights import as_evidence
from antrules.kernels.arrays import Flags, Floats, Ints, private_zeros
from antrules.kernels.streams import new_stream
from antrules.model.rules import rounded
from antrules.model.trees.models import ClassTrees, DecisionTree
from antrules.model.trees.shape import Tree
from antrules.search.shared.colony import new_board
from antrules.search.shared.crew import Crew
from antrules.search.trees.decoding import decode_tree, recounted
from antrules.search.trees.growing import OUTLINE
from antrules.search.trees.iterations import run
from antrules.search.trees.problem import PROGRESS, SOLUTION, Ant, Problem, Recipe, Search, Shelf
from antrules.search.trees.state import NONE, ROOM_GROWTH, GrowerSettings, first_room, new_grower
from antrules.search.trees.table import Table, make_table, row_weights
from antrules.search.trees.trails import new_trails

_LONGEST_HISTORY = 100_000


def learn_ant_tree(
    dataset: Dataset, recipe: Recipe, class_weights: tuple[float, ...] | None, seed: int, crew: Crew
) -> tuple[DecisionTree, list[Floats]]:
    evidence = as_evidence(dataset)
    weights, factors = row_weights(evidence, class_weights)
    table = make_table(dataset, weights)
    problem = _problem(dataset, weights, dataset.labels[None], np.zeros(dataset.n_rows, np.bool_))
    search = _search(table, problem, dataset.n_classes, recipe, seed, crew)
    (tree,) = _best_trees(dataset, table, search, factors)
    if not np.array_equal(evidence.all_weights, dataset.all_weights):
        tree = recounted(tree, dataset, dataset.labels, dataset.all_weights, factors)
    return DecisionTree(dataset.schema, dataset.target, tree, class_weights), [_history(search)]


def learn_class_trees(
    dataset: Dataset,
    recipe: Recipe,
    class_weights: tuple[float, ...] | None,
    seed: int,
    crew: Crew,
    *,
    integrated: bool,
    validation_fraction: float,
) -> tuple[ClassTrees, list[Floats]]:
    """One colony for all the trees if `integrated`, else one for each."""
    evidence, is_held_out = _with_hold_out(dataset, validation_fraction, seed)
    weights, _ = row_weights(evidence, class_weights)
    table = make_table(evidence, weights)
    rng = np.random.default_rng(seed)
    colonies = np.arange(dataset.n_classes).reshape(1 if integrated else dataset.n_classes, -1)
    trees = []
    histories = []
    for done, classes in enumerate(colonies):
        problem = _problem(evidence, weights, evidence.labels == classes[:, None], is_held_out)
        search = _search(table, problem, 2, recipe, int(rng.integers(2**62)), crew, share=1 / (len(colonies) - done))
        trees += _best_trees(evidence, table, search, np.ones(2))
        histories.append(_history(search))
    printed, _ = row_weights(dataset, class_weights)
    # A score adds one row's prior to the counts, which would drown weights that sum to little.
    printed = printed * max(1.0, round(weights.sum() / printed.sum(), 9))
    if not np.array_equal(printed, weights):
        trees = [
            recounted(tree, dataset, (dataset.labels == label).astype(np.int64), printed, np.ones(2))
            for label, tree in enumerate(trees)
        ]
    prior = rounded(np.bincount(dataset.labels, printed) / printed.sum())
    return ClassTrees(dataset.schema, dataset.target, tuple(trees), prior, class_weights), histories


def _with_hold_out(dataset: Dataset, share: float, seed: int) -> tuple[Dataset, Flags]:
    """The rows as evidence, and which of them are held out. A row of counts may appear on both sides."""
    if not share:
        return as_evidence(dataset), np.zeros(dataset.n_rows, np.bool_)
    dealer = Dealer(dataset)
    both, sides = end_to_end(dealer.hold_out(share, seed))
    return dealer.as_evidence(both).of(dataset), sides.astype(np.bool_)


def _problem(dataset: Dataset, weights: Floats, labels: Ints | Flags, is_held_out: Flags) -> Problem:
    judges = is_held_out if is_held_out.any() else ~is_held_out
    trains = ~is_held_out
    priors = (labels[:, trains] * weights[trains]).sum(axis=1) / weights[trains].sum()
    return Problem(
        labels=np.ascontiguousarray(labels + 2 * is_held_out, np.uint32),
        classes=dataset.labels.astype(np.uint32),
        rows=np.argsort(is_held_out, kind="stable").astype(np.uint32),
        n_training=int(trains.sum()),
        first_judge=int((~judges).sum()),
        priors=priors,
        positives=(labels[:, judges] * weights[judges]).sum(axis=1),
        size=float(weights[judges].sum()),
        preference=np.argsort(-priors, kind="stable"),
    )


def _search(
    table: Table, problem: Problem, n_classes: int, recipe: Recipe, seed: int, crew: Crew, share: float = 1.0
) -> Search:
    """Run a colony, for at most this share of the time that is left."""
    held_out = n_classes if problem.first_judge else 0
    settings = GrowerSettings(
        n_classes=n_classes,
        min_cases=recipe.min_cases,
        confidence=recipe.confidence,
        measure=int(recipe.measure),
        held_out=held_out,
        by_ants=True,
        own_measure=recipe.own_measure,
    )
    room = first_room(table, len(problem.labels))
    n_threads = min(crew.n_threads, recipe.n_ants)
    reserve = max(0.0, crew.seconds_left) * (1 - share) if math.isfinite(crew.seconds_left) else 0.0
    while True:
        search = _new_search(problem, n_classes, recipe, seed, room, n_threads)
        ants = [_new_ant(table, settings, recipe, search, room, 2 * thread) for thread in range(n_threads)]
        crew.run(run, search, ants, recipe.n_ants, lambda search=search: _status(search), reserve)  # type: ignore[misc]
        if not search.progress[0].is_full:
            return search
        room *= ROOM_GROWTH


def _new_search(problem: Problem, n_classes: int, recipe: Recipe, seed: int, room: int, n_threads: int) -> Search:
    n_trees, n_rows = problem.labels.shape
    n_slots = 2 * n_threads + 1
    shelf = Shelf(
        solutions=np.zeros(n_slots, SOLUTION),
        outlines=np.empty((n_slots, room), OUTLINE),
        counts=np.empty((n_slots, room, n_classes)),
        starts=np.zeros((n_slots, n_trees + 1), np.int64),
    )
    shelf.solutions["ticket"] = NONE
    return Search(
        board=new_board(),
        problem=problem,
        trails=new_trails(n_trees, n_rows, recipe.iterations, recipe.persistence),
        shelf=shelf,
        progress=np.zeros(1, PROGRESS),
        history=np.empty((min(recipe.iterations, _LONGEST_HISTORY), 2)),
        seed=seed,
        iterations=recipe.iterations,
        stagnation=recipe.stagnation,
        prunes=recipe.prune,
    )


def _new_ant(table: Table, settings: GrowerSettings, recipe: Recipe, search: Search, room: int, slot: int) -> Ant:
    n_trees = len(search.problem.labels)
    n_columns = len(table.codes)
    return Ant(
        grower=new_grower(table, settings, room),
        trails=search.trails,
        stream=new_stream(),
        slot=slot,
        heuristic=int(recipe.heuristic),
        is_dynamic=recipe.dynamic_heuristic,
        tree=private_zeros((1,), np.int64),
        roots=private_zeros((n_trees,), np.int64),
        appeal=private_zeros((n_trees, n_columns), np.float64),
        has_appeal=private_zeros((n_trees,), np.bool_),
        chances=private_zeros((n_columns,), np.float64),
        tallies=private_zeros((3, n_trees), np.float64),
    )


def _status(search: Search) -> str:
    return f"iteration {search.progress[0].iteration}, best quality {search.shelf.solutions[-1].quality:.4f}"


def _history(search: Search) -> Floats:
    return search.history[: search.progress[0].iteration]


def _best_trees(dataset: Dataset, table: Table, search: Search, factors: Floats) -> list[Tree]:
    *roots, size = search.shelf.starts[-1].tolist()
    outline = search.shelf.outlines[-1, :size]
    counts = search.shelf.counts[-1, :size] / factors
    return [decode_tree(dataset.schema, table, outline, counts, root) for root in roots]
