"""Sets up the kernels' state for one table and one recipe, and runs colonies on it."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from antrules.data.dataset import Dataset
from antrules.kernels.arrays import Bits, Flags, Floats, Records, private_zeros
from antrules.kernels.bitsets import pack, unpack
from antrules.kernels.formulas import formula_address
from antrules.kernels.streams import new_stream
from antrules.model.conditions import Conjunction
from antrules.model.rules import Rule
from antrules.search.ant_miner.graphs.attribute_walk import AttributeWalk
from antrules.search.ant_miner.graphs.dag import Dag
from antrules.search.ant_miner.graphs.layouts import MAX_MIN_INITIAL, build_graph
from antrules.search.ant_miner.graphs.terms import TERM, UNDECIDED, Graph
from antrules.search.ant_miner.memo import new_vector_memo, new_word_memo
from antrules.search.ant_miner.pheromone.archives import age
from antrules.search.ant_miner.pheromone.trails import clear, new_trails
from antrules.search.ant_miner.recipes.recipe import OWN_FUNCTIONS, Recipe
from antrules.search.ant_miner.rules.drafting import N_DRAWN_MEASURES
from antrules.search.ant_miner.rules.solutions import (
    BEST,
    NO_TICKET,
    head_of,
    load_solution,
    new_solutions,
    working_slot,
)
from antrules.search.ant_miner.schemes import LOCAL_EVAPORATION, run_colony
from antrules.search.ant_miner.state import ANT_LOG, DRAFT, PROGRESS, Ant, Search, SearchSettings
from antrules.search.ant_miner.table.decoding import archive_terms, conditions_of
from antrules.search.ant_miner.table.ranks import new_sieve, rank_columns
from antrules.search.ant_miner.trace import Tracer
from antrules.search.shared.colony import new_board
from antrules.search.shared.crew import Crew
from antrules.search.shared.entropy_cuts import new_splitter
from antrules.search.shared.ranked_columns import ranked_columns
from antrules.search.shared.sorted_rows import NO_CLASS, Rows, as_weight, majority, sort_rows

# With fewer numeric columns, or classes, than this, a value costs less than the extra draws.
_WORTH_DEFERRING = 6


class FoundRule(NamedTuple):
    terms: Records
    conditions: Conjunction
    label: int
    quality: float
    table: int


class Miner:
    """Runs one colony after another on the rows of a data set that remain."""

    def __init__(
        self,
        dataset: Dataset,
        recipe: Recipe,
        task: Any,
        seed: int,
        crew: Crew,
        n_labels: int = 1,
        tracer: Tracer | None = None,
    ) -> None:
        self.dataset = dataset
        self.recipe = recipe
        self.crew = crew
        self.tracer = tracer or Tracer()
        self.histories: list[Floats] = []
        self._incumbent = 0
        addresses: dict[str, int] = {}
        crew.off_the_clock(lambda: addresses.update(_own_addresses(recipe)))
        columns = dataset.schema.columns
        rows, order = sort_rows(dataset)
        n_rows = len(rows.labels)
        settings = _settings(recipe, rows, seed, crew.n_threads, addresses)
        max_rules = max(n_labels, _max_rules(settings, rows))
        n_tables = (max_rules if settings.levelled else n_labels) * (
            len(rows.class_totals) if settings.class_per_ant else 1
        )
        ranks = rank_columns(ranked_columns(dataset, order), len(columns), rows)
        layout, graph, trails = build_graph(recipe, columns, ranks, rows, n_tables)
        n_slots = working_slot(settings.n_threads) + (settings.n_ants if settings.stubborn else 1)
        all_rows = pack(np.ones(n_rows, bool))
        n_dynamic = int((graph.vertices["high"] == UNDECIDED).sum())
        self.search = Search(
            board=new_board(),
            settings=settings,
            task=task,
            layout=layout,
            rows=rows,
            ranks=ranks,
            graph=graph,
            deferred=_deferred(recipe, graph, len(rows.class_totals)),
            trails=trails,
            measure_trails=new_trails(N_DRAWN_MEASURES, False, max_rules, MAX_MIN_INITIAL),
            memo=new_word_memo(n_rows, 0 if recipe.graph == "attribute" else n_dynamic + (task.n_sums > 0)),
            all_rows=all_rows,
            remaining=all_rows.copy(),
            solutions=new_solutions(n_slots, max_rules, len(columns) + 1),
            progress=np.zeros(1, PROGRESS),
            history=np.empty((settings.iterations, 2)),
            ant_log=np.zeros(settings.n_ants if self.tracer.is_on else 0, ANT_LOG),
        )
        n_ants = settings.iterations * settings.n_ants
        n_cells = n_rows * len(columns)
        rules_each = max_rules if settings.builds_lists else n_labels
        is_bounded = not (addresses or settings.dynamic_heuristic)
        self._most_steps = n_ants * rules_each * n_cells if is_bounded else math.inf
        self.ants = [_new_ant(self.search, thread) for thread in range(settings.n_threads)]

    @property
    def must_end(self) -> bool:
        """Whether the time is up, or a callback has stopped the fit."""
        return self.crew.seconds_left <= 0 or self.tracer.has_stopped

    def remaining_rows(self) -> np.ndarray[Any, Any]:
        return unpack(self.search.remaining, len(self.search.rows.labels))

    def remaining_totals(self) -> np.ndarray[Any, Any]:
        """The weight of each class among the remaining rows."""
        rows = self.search.rows
        remaining = self.remaining_rows()
        weights = rows.weights[remaining] if len(rows.weights) else None
        return np.bincount(rows.labels[remaining], weights, len(rows.class_totals)).astype(np.int64)

    def rows_of(self, rule: FoundRule) -> Bits:
        """All the rows that a rule covers, whether they remain or not."""
        ranks = self.search.ranks
        covered = self.search.all_rows.copy()
        for _, column, low, high, negated, _ in rule.terms.tolist():
            below = ranks.rows_below[column]
            order = ranks.order[column]
            members = np.zeros(len(order), bool)
            if negated:
                members[order[: below[ranks.n_ranks[column]]]] = True
            members[order[below[low] : below[high]]] = not negated
            covered &= pack(members)
        return covered

    def default_class(self, rules: Sequence[FoundRule]) -> int:
        """The majority of the rows that no rule covers, or of all the rows if there are none."""
        self.search.remaining[:] = self.search.all_rows
        for rule in rules:
            self.search.remaining[:] &= ~self.rows_of(rule)
        return majority(self.search.rows, self.remaining_totals(), NO_CLASS)

    def resume(self, memory: Any, rules: Sequence[Rule]) -> Any:
        """Go on from the pheromone, archives and list of an archive search on other rows. Returns the next `memory`."""
        if memory is not None:
            self.search = self.search._replace(trails=memory[0], layout=memory[1])
            age(self.search.layout.archives)
            self._incumbent = len(self.search.solutions.heads) - 1
            located = [
                (archive_terms(rule.conditions, self.dataset.schema.columns, self.search.ranks), rule) for rule in rules
            ]
            kept = [(terms, rule.prediction) for terms, rule in located if terms is not None]
            load_solution(self.search.solutions, self._incumbent, kept)
        return self.search.trails, self.search.layout

    def forget(self) -> None:
        """Return the pheromone and the archives to their initial state."""
        clear(self.search.trails)
        clear(self.search.measure_trails)
        if isinstance(self.search.layout, AttributeWalk):
            self.search.layout.archives.sizes[:] = 0

    def run(self, label: int = NO_CLASS, context: str = "") -> list[FoundRule]:
        """Run one colony on the remaining rows, and return the rules of its best solution."""
        search = self.search
        settings = self.search.settings
        search.solutions.heads["ticket"][: self._incumbent or None] = NO_TICKET
        search.progress[:] = 0
        progress = search.progress[0]
        best = head_of(search.solutions, BEST)
        progress.label = label
        progress.q0 = settings.q0
        progress.local_evaporation = LOCAL_EVAPORATION
        progress.incumbent = self._incumbent
        progress.hybrid_terms = settings.hybrid_terms or len(self.dataset.schema.columns)
        progress.remaining_rows = self.remaining_totals().sum() * search.rows.unit

        def status() -> str:
            return (
                f"{context}iteration {progress.iteration} of at most {settings.iterations}, quality {best.quality:.4f}"
            )

        def run_ants() -> None:
            self.crew.run(run_colony, search, self.ants, settings.n_ants, status, most_steps=self._most_steps)

        if self.tracer.is_on:
            self._run_traced(run_ants)
        else:
            run_ants()
        self.histories.append(search.history[: progress.iteration].copy())
        if best.ticket == NO_TICKET:
            return []
        rules = search.solutions.rules[BEST, : best.n_rules]
        all_terms = search.solutions.terms[BEST]
        found = []
        for first, n_terms, label, table, _, quality, *_ in rules.tolist():
            if n_terms:
                terms = all_terms[first : first + n_terms].copy()
                found.append(
                    FoundRule(
                        terms, conditions_of(terms, self.dataset.schema.columns, search.ranks), label, quality, table
                    )
                )
        return found

    def _run_traced(self, run_ants: Callable[[], None]) -> None:
        """The colony pauses after each iteration. Its ants keep their tickets, so it finds the same rules."""
        progress = self.search.progress[0]
        self.tracer.begin_search(self.search, self.dataset)
        while True:
            n_ended = progress.iteration
            self.search.ant_log["is_built"] = False
            run_ants()
            if progress.iteration > n_ended:
                self.tracer.end_iteration(self.search)
            if not progress.is_paused:
                return
            progress.must_end = self.must_end


def _own_addresses(recipe: Recipe) -> dict[str, int]:
    """Of the modules that are the user's functions."""
    choices = {module: getattr(recipe, module) for module in OWN_FUNCTIONS}
    return {
        module: formula_address(choice, *OWN_FUNCTIONS[module])
        for module, choice in choices.items()
        if callable(choice)
    }


def _settings(recipe: Recipe, rows: Rows, seed: int, n_threads: int, addresses: dict[str, int]) -> SearchSettings:
    is_single = recipe.colony == "single"
    modules = ("colony", "heuristic", "update", "quality", "list_quality", "pruner", "prune_when", "continuous")
    return SearchSettings(
        **{module: recipe.code(module) for module in modules},
        builds_lists=recipe.builds_lists,
        per_class=recipe.is_unordered,
        levelled=recipe.graph in ("level", "attribute"),
        class_per_ant=recipe.class_choice == "per_ant",
        dynamic_heuristic=bool(recipe.dynamic_heuristic),
        heuristic_ceiling=math.log2(max(2, len(rows.class_totals))) if recipe.heuristic == "entropy" else 1.0,
        hybrid_terms=0 if recipe.hybrid_terms == "auto" else int(recipe.hybrid_terms),
        ranks_by_quality=recipe.conflict == "quality",
        n_threads=min(n_threads, int(recipe.n_ants)) if recipe.colony == "population" else 1,
        n_ants=1 if is_single else int(recipe.n_ants),
        iterations=int(recipe.n_ants if is_single else recipe.iterations),
        stagnation=int(recipe.n_converge if is_single else recipe.stagnation),
        min_weight=min(as_weight(rows, recipe.min_cases), 2**60),
        max_uncovered=min(float(recipe.max_uncovered), 1e13),
        q0=float(recipe.q0),
        alpha=float(recipe.alpha),
        beta=float(recipe.beta),
        persistence=float(recipe.persistence),
        stubborn=bool(recipe.stubborn),
        own_exponents=bool(recipe.own_exponents),
        **{f"{module}_function": addresses.get(module, 0) for module in OWN_FUNCTIONS},
        seed=seed,
    )


def _deferred(recipe: Recipe, graph: Graph, n_classes: int) -> Flags:
    """A Pittsburgh ant meets new rows at almost every rule, yet draws few vertices: the costly ones can wait."""
    needs_all = recipe.q0 > 0 or recipe.dynamic_heuristic or recipe.heuristic == "correlation"
    if not recipe.builds_lists or needs_all or callable(recipe.heuristic):
        return np.zeros(len(graph.vertices), bool)
    is_dynamic = graph.vertices["high"] == UNDECIDED
    return np.where(is_dynamic, is_dynamic.sum() >= _WORTH_DEFERRING, n_classes >= _WORTH_DEFERRING)


def _max_rules(settings: SearchSettings, rows: Rows) -> int:
    if not settings.builds_lists:
        return 1
    n_rows = len(rows.labels)
    return n_rows if settings.per_class else min(n_rows, int(rows.class_totals.sum()) // settings.min_weight + 1)


def _new_ant(search: Search, thread: int) -> Ant:
    rows = search.rows
    n_vertices = len(search.graph.vertices)
    n_rows = len(rows.labels)
    n_classes = len(rows.class_totals)
    depth = len(search.ranks.n_ranks) + 2
    covers, term_rows, suffixes = private_zeros((3, depth, len(search.all_rows)), np.uint64)
    totals, base_totals, counts = private_zeros((3, n_classes), np.int64)
    width = max(n_vertices, n_classes, 3) if isinstance(search.layout, Dag) else n_vertices
    heuristics, weights, pheromone, spare_weights = private_zeros((4, width), np.float64)
    return Ant(
        slot=working_slot(thread),
        stream=new_stream(),
        draft=private_zeros((1,), DRAFT),
        terms=private_zeros((depth,), TERM),
        path=private_zeros((depth,), TERM),
        covers=covers,
        sizes=private_zeros((depth,), np.int64),
        term_rows=term_rows,
        suffixes=suffixes,
        spare=private_zeros((2, len(search.all_rows)), np.uint64),
        totals=totals,
        base_totals=base_totals,
        counts=counts,
        heuristics=heuristics,
        barred=private_zeros((width,), np.bool_),
        presumed=private_zeros((width,), np.bool_),
        weights=weights,
        pheromone=pheromone,
        spare_weights=spare_weights,
        measure_weights=private_zeros((2, N_DRAWN_MEASURES), np.float64),
        listed=np.empty(n_rows, np.uint32),
        sieve=new_sieve(n_rows),
        splitter=new_splitter(n_rows, n_classes, rows.xlogx, rows.unit),
        vectors=new_vector_memo(n_vertices, 4096),
        sums=private_zeros((4, search.task.n_sums), np.float64),
    )
