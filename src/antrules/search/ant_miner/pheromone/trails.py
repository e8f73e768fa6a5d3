"""Pheromone, stored sparsely.

A *trail* is the pheromone on all the steps out of one place: one shared base value, and a linked list of the
steps that have been reinforced. A *table* holds the trails of one list position or class; it has one trail on a
vertex graph, and one for each previous vertex on an edge graph.
"""

import math
from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Flags, Floats, Ints
from antrules.kernels.compiler import inline, routine
from antrules.kernels.formulas import call_formula
from antrules.kernels.vectors import fill, total

START = -1
NO_CEILING = 1e300
_END = -1
# The cells of `Trails.in_use`.
_N_TABLES = 0
_N_STEPS = 1
_N_CHANGES = 2
_MAX_TRAILS = 1 << 24
_MAX_STEPS = 1 << 22
# Keeps long searches out of denormal numbers, which are very slow.
_FLOOR = 1e-60
# The most that a user's update may give, which leaves room to raise it to the power alpha.
_MOST_OWN = 1e30


class Trails(NamedTuple):
    bases: Floats
    first_steps: np.ndarray
    next_steps: np.ndarray
    step_trails: np.ndarray
    step_vertices: np.ndarray
    step_values: Floats
    step_marks: Flags  # the steps of the solution that a user's update is about to reward
    in_use: Ints
    table_size: int
    n_vertices: int
    initial: float


def new_trails(n_vertices: int, on_edges: bool, n_tables: int, initial: float) -> Trails:
    """Room is reserved for the worst case, but memory is only taken as it is written."""
    table_size = n_vertices + 1 if on_edges else 1
    n_trails = table_size * max(1, min(n_tables, _MAX_TRAILS // table_size))
    n_steps = min(_MAX_STEPS, n_trails * n_vertices)
    return Trails(
        bases=np.empty(n_trails),
        first_steps=np.empty(n_trails, np.int32),
        next_steps=np.empty(n_steps, np.int32),
        step_trails=np.empty(n_steps, np.int32),
        step_vertices=np.empty(n_steps, np.uint32),
        step_values=np.empty(n_steps),
        step_marks=np.empty(n_steps, bool),
        in_use=np.zeros(3, np.int64),
        table_size=table_size,
        n_vertices=n_vertices,
        initial=initial,
    )


def reinforced_steps(trails: Trails) -> tuple[Ints, Ints, Floats]:
    """Copies of each stored step's trail, vertex and pheromone."""
    used = slice(trails.in_use[_N_STEPS])
    return (
        trails.step_trails[used].astype(np.int64),
        trails.step_vertices[used].astype(np.int64),
        trails.step_values[used].copy(),
    )


@inline
def power(base: float, exponent: float) -> float:
    if exponent == 1:
        return base
    if exponent == 2:
        return base * base
    return base * base * base if exponent == 3 else math.pow(base, exponent)


@inline
def clear(trails: Trails) -> None:
    trails.in_use[_N_TABLES] = 0
    trails.in_use[_N_STEPS] = 0
    _note_change(trails)


@inline
def version_of(trails: Trails) -> int:
    """A positive number that rises whenever any pheromone changes."""
    return trails.in_use[_N_CHANGES] + 1


@inline
def trail_of(trails: Trails, table: int, previous: int) -> int:
    """The trail that leaves `previous`. Tables beyond the last share the last."""
    first = min(table * trails.table_size, len(trails.bases) - trails.table_size)
    return first + min(previous + 1, trails.table_size - 1)


@inline
def weigh(trails: Trails, trail: int, alpha: float, heuristics: Floats, out: Floats) -> None:
    """Each vertex's pheromone, to the power `alpha`, times its heuristic."""
    exists = trail < trails.in_use[_N_TABLES] * trails.table_size
    base = power(trails.bases[trail] if exists else trails.initial, alpha)
    for vertex in range(len(out)):
        out[vertex] = base * heuristics[vertex]
    vertices = trails.step_vertices
    values = trails.step_values
    next_steps = trails.next_steps
    step = trails.first_steps[trail] if exists else _END
    while step != _END:
        at = np.uint64(step)
        out[vertices[at]] = power(values[at], alpha) * heuristics[vertices[at]]
        step = next_steps[at]


@routine
def open_tables(trails: Trails, n_tables: int) -> None:
    """Give the first `n_tables` tables their initial pheromone, if they have none yet."""
    opened = trails.in_use[_N_TABLES]
    wanted = max(opened, min(n_tables, len(trails.bases) // trails.table_size))
    for trail in range(opened * trails.table_size, wanted * trails.table_size):
        trails.bases[trail] = trails.initial
        trails.first_steps[trail] = _END
    trails.in_use[_N_TABLES] = wanted


@routine
def value_of(trails: Trails, trail: int, vertex: int) -> float:
    """One step's pheromone. The table must be open."""
    step = _find_step(trails, trail, vertex)
    return trails.bases[trail] if step == _END else trails.step_values[step]


@routine
def adjust(trails: Trails, trail: int, vertex: int, factor: float, amount: float, ceiling: float) -> None:
    """Multiply one step's pheromone by `factor` and add `amount`, up to the ceiling. The table must be open."""
    _note_change(trails)
    step = _find_step(trails, trail, vertex)
    if step == _END:
        _add_step(trails, trail, vertex, min(ceiling, trails.bases[trail] * factor + amount))
    else:
        trails.step_values[step] = min(ceiling, trails.step_values[step] * factor + amount)


@routine
def share_out(trails: Trails, trail: int, first: int, shares: Floats, has_step: Flags) -> None:
    """Deal the pheromone of the vertices from `first` on among them again. `has_step` is scratch space."""
    _note_change(trails)
    base = trails.bases[trail]
    pheromone = 0.0
    fill(has_step, False)
    step = trails.first_steps[trail]
    while step != _END:
        place = trails.step_vertices[step] - first
        if 0 <= place < len(shares):
            pheromone = pheromone + trails.step_values[step]
            has_step[place] = True
        step = trails.next_steps[step]
    for place in range(len(shares)):
        if not has_step[place]:
            pheromone += base
            _add_step(trails, trail, first + place, base)
    per_share = pheromone / total(shares)
    step = trails.first_steps[trail]
    while step != _END:
        place = trails.step_vertices[step] - first
        if 0 <= place < len(shares):
            trails.step_values[step] = per_share * shares[place]
        step = trails.next_steps[step]


@routine
def normalise(trails: Trails, trail: int) -> None:
    """Make one trail sum to 1."""
    _note_change(trails)
    base = trails.bases[trail]
    whole = base * trails.n_vertices
    step = trails.first_steps[trail]
    while step != _END:
        whole += trails.step_values[step] - base
        step = trails.next_steps[step]
    trails.bases[trail] = max(_FLOOR, base / whole)
    step = trails.first_steps[trail]
    while step != _END:
        trails.step_values[step] = max(_FLOOR, trails.step_values[step] / whole)
        step = trails.next_steps[step]


@routine
def evaporate(trails: Trails, kept: float, lowest: float, highest: float) -> None:
    """Multiply all the pheromone by `kept`, and clip it."""
    _note_change(trails)
    bases = trails.bases
    values = trails.step_values
    for trail in range(trails.in_use[_N_TABLES] * trails.table_size):
        bases[trail] = min(highest, max(lowest, bases[trail] * kept))
    for step in range(trails.in_use[_N_STEPS]):
        values[step] = min(highest, max(lowest, values[step] * kept))


@routine
def mark_step(trails: Trails, trail: int, vertex: int) -> None:
    """Count a step as used in the next `apply_formula`. The table must be open."""
    adjust(trails, trail, vertex, 1.0, 0.0, NO_CEILING)  # gives it a value of its own
    step = _find_step(trails, trail, vertex)
    if step != _END:
        trails.step_marks[step] = True


@routine
def apply_formula(trails: Trails, address: int, quality: float, best: float, iteration: float) -> None:
    """Pass all the pheromone through a user's update."""
    _note_change(trails)
    bases = trails.bases
    values = trails.step_values
    for trail in range(trails.in_use[_N_TABLES] * trails.table_size):
        bases[trail] = _within_range(call_formula(address, bases[trail], 0.0, quality, best, iteration))
    for step in range(trails.in_use[_N_STEPS]):
        used = 1.0 * trails.step_marks[step]
        values[step] = _within_range(call_formula(address, values[step], used, quality, best, iteration))
        trails.step_marks[step] = False


@inline
def _within_range(pheromone: float) -> float:
    """NaN becomes the floor."""
    return min(pheromone, _MOST_OWN) if pheromone > _FLOOR else _FLOOR


@inline
def _note_change(trails: Trails) -> None:
    trails.in_use[_N_CHANGES] += 1


@inline
def _add_step(trails: Trails, trail: int, vertex: int, value: float) -> None:
    step = trails.in_use[_N_STEPS]
    if step < len(trails.step_values):
        trails.step_trails[step] = trail
        trails.step_marks[step] = False
        trails.step_vertices[step] = vertex
        trails.step_values[step] = value
        trails.next_steps[step] = trails.first_steps[trail]
        trails.first_steps[trail] = step
        trails.in_use[_N_STEPS] += 1


@inline
def _find_step(trails: Trails, trail: int, vertex: int) -> int:
    step = trails.first_steps[trail]
    while step != _END and trails.step_vertices[step] != vertex:
        step = trails.next_steps[step]
    return step
