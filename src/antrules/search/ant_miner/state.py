"""What the kernels share (`Search`), and what each thread keeps to itself (`Ant`)."""

from typing import Any, NamedTuple

import numpy as np

from antrules.kernels.arrays import Bits, Flags, Floats, Indices, Ints, Records, record_type
from antrules.search.ant_miner.graphs.terms import Graph
from antrules.search.ant_miner.memo import VectorMemo
from antrules.search.ant_miner.pheromone.trails import Trails
from antrules.search.ant_miner.rules.solutions import Solutions
from antrules.search.ant_miner.table.ranks import Ranks, Sieve
from antrules.search.shared.entropy_cuts import Splitter
from antrules.search.shared.sorted_rows import Rows


class SearchSettings(NamedTuple):
    """A recipe, in the kernels' terms."""

    builds_lists: bool
    per_class: bool
    colony: int
    levelled: bool
    class_per_ant: bool
    heuristic: int
    dynamic_heuristic: bool
    heuristic_ceiling: float
    update: int
    quality: int
    list_quality: int
    pruner: int
    prune_when: int
    hybrid_terms: int  # 0 lets the colony choose
    continuous: int
    ranks_by_quality: bool
    n_threads: int
    n_ants: int
    iterations: int
    stagnation: int
    min_weight: int
    max_uncovered: float  # rows, or below 1 a share of them
    q0: float
    alpha: float
    beta: float
    persistence: float
    stubborn: bool
    own_exponents: bool
    # The addresses of the user's own functions, or 0.
    quality_function: int
    heuristic_function: int
    update_function: int
    pruner_function: int
    list_quality_function: int
    seed: int


# How one colony is doing. Ants only read it.
PROGRESS = record_type(
    iteration=np.int64,
    stagnation=np.int64,
    has_restarted=np.bool_,
    is_paused=np.bool_,  # a traced colony goes back to Python after each iteration
    must_end=np.bool_,  # Python's answer, if the paused colony is not to go on
    label=np.int64,  # the class that all rules must predict, if any
    incumbent=np.int64,  # the slot of an earlier list to beat, or 0
    remaining_rows=np.float64,
    q0=np.float64,
    local_evaporation=np.float64,
    best_deposit=np.float64,
    hybrid_terms=np.int64,
    last_signature=np.uint64,
)

# What one ant of the latest iteration built.
ANT_LOG = record_type(is_built=np.bool_, quality=np.float64, n_rules=np.int64, n_terms=np.int64, signature=np.uint64)

# The rule that one thread is working on.
DRAFT = record_type(
    n_terms=np.int64,
    label=np.int64,
    has_fixed_label=np.bool_,
    table=np.int64,
    measure=np.int64,
    quality=np.float64,
    alpha=np.float64,
    beta=np.float64,
    listed_first=np.uint64,  # the fingerprint of the rows in `Ant.listed`
    listed_second=np.uint64,
    n_listed=np.int64,
    base_first=np.uint64,  # the fingerprint of the rows that the heuristic is about
    base_second=np.uint64,
    surveyed_first=np.uint64,  # the fingerprint of the rows that were last added up as the remaining ones
    surveyed_second=np.uint64,
    vector=np.int64,  # its slot in `Ant.vectors`
    is_prepared=np.bool_,
    own_best=np.int64,  # the slot of this ant's own best rule
)


class Search(NamedTuple):
    """`task` (what is predicted) and `layout` (how a rule is built) choose their code by their class."""

    board: Ints
    settings: SearchSettings
    task: Any
    layout: Any
    rows: Rows
    ranks: Ranks
    graph: Graph
    deferred: Flags  # vertices whose heuristic value is worked out only when they are drawn
    trails: Trails
    measure_trails: Trails
    memo: Bits  # intervals, and qualities that are costly
    all_rows: Bits
    remaining: Bits
    solutions: Solutions
    progress: Records
    history: Floats  # per iteration: its best quality, and the best so far
    ant_log: Records  # empty unless the run is traced


class Ant(NamedTuple):
    slot: int  # the solution being built; the next slot is this thread's best of the iteration
    stream: Bits
    draft: Records
    terms: Records
    path: Records  # the terms before pruning
    covers: Bits  # row d: the remaining rows that satisfy the first d terms
    sizes: Ints  # their weights
    term_rows: Bits
    suffixes: Bits
    spare: Bits
    totals: Ints  # by class, of the remaining rows
    base_totals: Ints  # by class, of the rows that a heuristic is computed on
    counts: Ints
    heuristics: Floats  # by vertex, raised to beta; 0 where it is barred
    barred: Flags
    presumed: Flags  # deferred vertices whose heuristic is still the heuristic's ceiling
    weights: Floats
    pheromone: Floats
    spare_weights: Floats
    measure_weights: Floats
    listed: Indices
    sieve: Sieve
    splitter: Splitter
    vectors: VectorMemo
    sums: Floats  # for tasks with numeric targets
