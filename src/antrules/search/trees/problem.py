"""What a colony of tree-building ants works on, and what it keeps."""

from dataclasses import dataclass
from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Bits, Flags, Floats, Indices, Ints, Records, record_type
from antrules.search.trees.measures import Measure
from antrules.search.trees.state import Grower
from antrules.search.trees.trails import Trails


class Heuristic(IntEnum):
    GAIN_RATIO = 0
    GAIN = auto()
    NONE = auto()


@dataclass(frozen=True)
class Recipe:
    n_ants: int
    iterations: int
    stagnation: int
    persistence: float
    min_cases: float
    confidence: float
    prune: bool
    heuristic: Heuristic
    dynamic_heuristic: bool
    measure: Measure = Measure.PESSIMISTIC
    own_measure: int = 0  # the address of the compiled function, for `Measure.OWN`


class Problem(NamedTuple):
    """An ant builds one tree for each row of `labels`. Several trees are scored together, on `classes`."""

    labels: Indices
    classes: Indices
    rows: Indices  # the training rows, then any that are held out
    n_training: int
    first_judge: int  # the rows from here on score the trees
    priors: Floats
    positives: Floats  # for each tree, the weight of its class among the judges
    size: float
    preference: Ints


SOLUTION = record_type(quality=np.float64, size=np.int64, ticket=np.int64)
PROGRESS = record_type(iteration=np.int64, stagnant=np.int64, was_reset=np.bool_, is_full=np.bool_)


class Shelf(NamedTuple):
    """Each thread has a slot for its best solution of the iteration, and a spare. The last is the best so far."""

    solutions: Records
    outlines: Records
    counts: Floats
    starts: Ints  # of each tree in the outline, and then its end


class Ant(NamedTuple):
    grower: Grower
    trails: Trails
    stream: Bits
    slot: int
    heuristic: int
    is_dynamic: bool
    tree: Ints  # the one being built
    roots: Ints
    appeal: Floats  # each tree's heuristic for each column
    has_appeal: Flags
    chances: Floats
    tallies: Floats


class Search(NamedTuple):
    board: Ints
    problem: Problem
    trails: Trails
    shelf: Shelf
    progress: Records
    history: Floats
    seed: int
    iterations: int
    stagnation: int
    prunes: bool
