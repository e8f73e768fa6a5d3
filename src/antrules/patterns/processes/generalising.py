"""A small automaton for an irregular log, found by splitting, merging and relinking states."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import product
from math import inf
from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Flags, Floats, Indices
from antrules.patterns.processes.automata import Automaton, minimise
from antrules.patterns.processes.maximal import Block, Variants, rewritten, sample_of
from antrules.patterns.processes.merit import Rating, on_new_cases
from antrules.patterns.processes.occurrences import Occurrences, in_log, on_paths, once
from antrules.patterns.processes.prefixes import DROPPED, TRAP, new_workspace, prefix_tree, rate

_LEAST_SHARES = (0.0, 0.002, 0.005, 0.01, 0.02, 0.04, 0.08)
_N_LEAST_CASES = 20
# Nodes and cells that one climb may visit. A count, unlike a clock, gives the same net on every machine.
_EFFORT = 400_000_000
_EFFORT_OF_CHECKING_A_MOVE = 500  # it runs in Python, at about this many times the cost of a node
# More states than this would use up the effort on the first round of merges.
_MOST_FIRST_STATES = 200
_LEAST_GAIN = 1e-4
_TOO_LARGE = -1e6


class _Cutoffs(NamedTuple):
    """A move is kept if it has this many cases, plus this share of its state's."""

    cases: float
    share: float


def generalise(variants: Variants, max_transitions: int) -> tuple[Automaton, Rating] | None:
    """The best automaton found and its rating, or None if no case fits within the limit.

    It requires each activity that every case has, and repeats none that no case repeats.
    """
    letters = "".join(sorted(set("".join(variants))))
    numbers = {ord(letter): number for number, letter in enumerate(letters)}
    variants = rewritten(variants, lambda trace: trace.translate(numbers))
    facts = in_log(variants)
    sample = sample_of(variants)
    climbs = []
    for by_last in (False, True):
        table = _first_table(sample, len(letters), facts, by_last)
        climb = _Climb(sample, table, facts, inf).run()  # the first table is large, and a limit would stifle it
        if climb.rating().n_transitions > max_transitions:
            climb = _Climb(sample, climb.table, facts, max_transitions).run()
        climbs.append(climb)
    best = max(climbs, key=lambda climb: climb.merit)
    if sample is not variants:
        best = _Climb(variants, best.table, facts, max_transitions)
    return (best.automaton(letters), best.rating()) if best.merit > _TOO_LARGE else None


def _first_table(variants: Variants, n_activities: int, facts: Occurrences, by_last: bool) -> Indices:
    """A state for each set of the required and unrepeated activities done so far, and perhaps each last activity."""
    tracked = facts.always | ~facts.repeatedly

    def after(history: tuple[int, int], activity: int) -> tuple[int, int]:
        return history[0] | (1 << activity & tracked), activity if by_last else -1

    start = (0, -1)
    visits: Counter[tuple[int, int]] = Counter()
    for trace, count in sorted(variants.items()):
        history = start
        for activity in trace:
            history = after(history, ord(activity))
            visits[history] += count
    del visits[start]
    states = {history: state for state, (history, _) in enumerate(visits.most_common(_MOST_FIRST_STATES), TRAP + 1)}
    states[start] = 0
    table = np.full((len(states) + 1, n_activities + 1), TRAP, np.uint32)
    for history, state in states.items():
        table[state] = [*(states.get(after(history, activity), TRAP) for activity in range(n_activities)), 0]
    return table


class _Climb:
    """Hill climbing on a state table, and on the cut-offs that decide which of its moves are kept."""

    def __init__(self, variants: Variants, table: Indices, facts: Occurrences, max_transitions: float) -> None:
        self.variants = variants
        self.table = table
        self.facts = facts
        self.max_transitions = max_transitions
        self.width = table.shape[1]
        self.tree = prefix_tree(variants, self.width - 1)
        self.work = new_workspace(self.tree, len(table), self.width)
        self.effort = 0
        self._choose_cutoffs()

    def run(self) -> "_Climb":
        before = -inf
        while self.merit > before + _LEAST_GAIN and self.effort < _EFFORT:
            before = self.merit
            for state in reversed(range(TRAP + 1, len(self.table))):
                self._take_best(self._merges(state))
            for state, activity in self._kept_moves():
                self._take_best(self._relinks(state, activity))
            self._drop_unvisited_states()
            self._choose_cutoffs()
        return self

    def automaton(self, letters: str) -> Automaton:
        """Only what whole cases use, so that no state is a dead end."""
        kept = self._traffic()[1].tolist()
        table = self.table.tolist()
        automaton = Automaton([{} for _ in table], set())
        for trace in self.variants:
            states = [0]
            for activity in trace:
                states.append(table[states[-1]][ord(activity)])
            if all(kept[state][activity] for state, activity in zip(states, [*map(ord, trace), -1], strict=True)):
                automaton.accepting.add(states[-1])
                for step, activity in enumerate(trace):
                    automaton.edges[states[step]][Block(letters[ord(activity)])] = states[step + 1]
        return minimise(automaton)

    def rating(self) -> Rating:
        return self._rate(self.table, self.cutoffs)

    def _rate(self, table: Indices, cutoffs: _Cutoffs) -> Rating:
        if len(table) > len(self.work.choices):
            self.work = new_workspace(self.tree, 2 * len(table), self.width)
        self.effort += len(self.tree.parents) + table.size
        fitness, precision, n_moves = rate(self.tree, table, *cutoffs, self.work)
        return Rating(on_new_cases(fitness, n_moves, self.tree.cases[0]), precision, n_moves + 1)

    def _merit(self, table: Indices, cutoffs: _Cutoffs) -> float:
        """Among models that are too large, the smallest is best."""
        rating = self._rate(table, cutoffs)
        if not rating.fitness:
            return -inf
        return rating.merit if rating.n_transitions <= self.max_transitions else _TOO_LARGE - rating.n_transitions

    def _keeps_facts(self, table: Indices) -> bool:
        """Judge the table that was rated last."""
        moves: list[list[tuple[Occurrences, int]]] = [[] for _ in range(len(table))]
        accepting = set()
        cells = np.flatnonzero(self.work.verdicts[: table.size] != DROPPED)
        for cell, target in zip(cells.tolist(), table.ravel()[cells].tolist(), strict=True):
            state, activity = divmod(cell, self.width)
            if activity == self.width - 1:
                accepting.add(state)
            else:
                moves[state].append((once(activity), target))
        self.effort += _EFFORT_OF_CHECKING_A_MOVE * len(cells)
        return not accepting or on_paths(moves.__getitem__, accepting).keeps_to(self.facts)

    def _choose_cutoffs(self) -> None:
        least_cases = np.unique(np.geomspace(1, self.tree.cases[0], _N_LEAST_CASES).round()).tolist()
        self.merit = -inf
        self.cutoffs = _Cutoffs(inf, 0.0)
        for cutoffs in map(_Cutoffs._make, product(reversed(least_cases), reversed(_LEAST_SHARES))):
            merit = self._merit(self.table, cutoffs)
            if merit > self.merit and self._keeps_facts(self.table):
                self.merit = merit
                self.cutoffs = cutoffs

    def _take_best(self, tables: Iterable[Indices]) -> None:
        for table in tables:
            if self.effort >= _EFFORT:
                return
            merit = self._merit(table, self.cutoffs)
            if merit > self.merit + _LEAST_GAIN and self._keeps_facts(table):
                self.table = table
                self.merit = merit

    def _merges(self, state: int) -> Iterator[Indices]:
        """Another state takes this one's arrivals, and those of its moves that it has no use for itself."""
        table = self.table
        is_unused = self._traffic()[0] == 0
        if is_unused[state].all():
            return
        for other in self._visited_states():
            if other != state:
                merged = table.copy()
                merged[other] = np.where(is_unused[other] & ~is_unused[state], table[state], table[other])
                merged[merged == state] = other
                yield merged

    def _relinks(self, state: int, activity: int) -> Iterator[Indices]:
        """The move leads to another state, or to a copy of its target, which can then specialise."""
        table = self.table
        target = table[state, activity]
        for other in self._visited_states():
            relinked = table.copy()
            relinked[state, activity] = other
            yield relinked
        for copy in (table[target], np.where(table[target] == target, np.uint32(len(table)), table[target])):
            split = np.vstack([table, copy])
            split[state, activity] = len(table)
            yield split

    def _traffic(self) -> tuple[Floats, Flags]:
        """The cases along each move, and whether it is kept."""
        self.rating()
        traffic = self.work.traffic[: self.table.size].reshape(self.table.shape)
        verdicts = self.work.verdicts[: self.table.size].reshape(self.table.shape)
        return traffic, verdicts != DROPPED

    def _visited_states(self) -> list[int]:
        return np.flatnonzero(self._traffic()[1].any(axis=1)).tolist()

    def _kept_moves(self) -> list[list[int]]:
        """State and activity, the busiest first."""
        traffic, kept = self._traffic()
        moves = np.argwhere(kept[:, :-1])
        return moves[np.argsort(-traffic[tuple(moves.T)], kind="stable")].tolist()

    def _drop_unvisited_states(self) -> None:
        visited = self._traffic()[0].sum(axis=1) > 0
        visited[TRAP] = True
        new_numbers = np.where(visited, np.cumsum(visited) - 1, TRAP).astype(np.uint32)
        self.table = new_numbers[self.table[visited]]
        self.table[:, -1] = 0  # ending leads nowhere, so it must not seem to lead to the trap
        self.table[TRAP] = TRAP
