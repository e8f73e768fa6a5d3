"""C4.5: each node tests the column with the best gain ratio, among those with at least average gain."""

from typing import Any, NamedTuple

import numpy as np

from antrules.data.dataset import Dataset
from antrules.kernels.arrays import Flags, Floats, Indices, Records
from antrules.kernels.compiler import kernel
from antrules.kernels.references import by_reference
from antrules.model.trees.models import DecisionTree
from antrules.search.trees.decoding import decode_tree, recounted
from antrules.search.trees.growing import OUTLINE, choose, plant, visit, write_outline
from antrules.search.trees.scoring import cut_code, score_columns
from antrules.search.trees.state import EPSILON, NONE, ROOM_GROWTH, Grower, GrowerSettings, first_room, new_grower
from antrules.search.trees.table import make_table, row_weights

# Both are Quinlan's. A gain this close to the mean counts as reaching it.
_GAIN_SLACK = 1e-3
# A column with this many categories for each row is left out of the mean gain, which it would inflate.
_MANY_CATEGORIES = 0.3


class Greedy(NamedTuple):
    counts_in_mean: Flags


def learn_c45(
    dataset: Dataset,
    printed: Floats | None = None,
    *,
    prune: bool = True,
    min_cases: float = 2,
    confidence: float = 0.25,
    class_weights: tuple[float, ...] | None = None,
) -> DecisionTree:
    """A tree on every column of the dataset's schema. The rows need not hold every class.

    The dataset's weights are evidence. The leaves count the `printed` weights instead, if those are given.
    """
    weights, factors = row_weights(dataset, class_weights)
    table = make_table(dataset, weights)
    labels = dataset.labels.astype(np.uint32)
    counts_in_mean = table.is_sorted | (table.n_values < _MANY_CATEGORIES * weights.sum())
    chooser = Greedy(counts_in_mean if counts_in_mean.any() else ~counts_in_mean)
    settings = GrowerSettings(dataset.n_classes, float(min_cases), float(confidence))
    room = first_room(table)
    rows = np.arange(dataset.n_rows, dtype=np.uint32)
    while True:
        grower = new_grower(table, settings, room)
        outline = np.empty(room, OUTLINE)
        counts = grower.trial_counts  # free once the tree has grown
        if size := _grow(chooser, grower, labels, rows, bool(prune), outline, counts):
            tree = decode_tree(dataset.schema, table, outline[:size], counts[:size] / factors)
            break
        room *= ROOM_GROWTH
    if printed is not None and not np.array_equal(printed, dataset.all_weights):
        tree = recounted(tree, dataset, dataset.labels, printed, factors)
    return DecisionTree(dataset.schema, dataset.target, tree, class_weights)


@kernel
def _grow(
    chooser: Greedy, scratch: Grower, labels: Indices, rows: Indices, prunes: bool, outline: Records, counts: Floats
) -> int:
    """The number of nodes written, or 0 if the room ran out."""
    grower = by_reference(scratch)
    root = plant(grower, labels, rows, 0)
    visit(chooser, grower, root, len(rows), len(rows) > 0, prunes)
    return 0 if grower.status[0].is_full else write_outline(grower, root, outline, counts, 0)


@choose.register(Greedy)
def _best_ratio(chooser: Any, grower: Any, depth: int) -> int:
    score_columns(grower, depth)
    splits = grower.splits
    gains = 0.0
    n_gains = 0
    for column in range(len(splits)):
        if splits[column].is_valid and chooser.counts_in_mean[column]:
            gains = gains + splits[column].gain
            n_gains = n_gains + 1
        elif not (splits[column].is_valid or grower.table.is_sorted[column]):
            grower.banned_at[column] = min(grower.banned_at[column], depth)  # fewer rows cannot make it valid
    best = NONE
    best_ratio = 0.0
    for column in range(len(splits) if n_gains else 0):
        split = splits[column]
        if split.is_valid and split.gain >= gains / n_gains - _GAIN_SLACK and split.ratio > best_ratio + EPSILON:
            best = column
            best_ratio = split.ratio
    if best != NONE:
        splits[best].cut = cut_code(grower, best)
    return best
