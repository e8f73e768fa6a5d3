"""The prefix tree of a log, and the compiled rating of a state table against it.

A *state table* gives the next state for every state and activity; its last column stands for the end of a
case. Its model has just the moves that enough cases take, and none that lead to the state `TRAP`.
"""

from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Bytes, Floats, Indices
from antrules.kernels.compiler import kernel, routine
from antrules.kernels.vectors import fill, total
from antrules.patterns.processes.maximal import Variants

# What a prefix has met on its way, and what a move is. The least along a path counts.
DROPPED, UNIQUE, SHARED = range(3)
TRAP = 1
# A case that needs a move of its own would not fit if it were new. It still counts a little, for tiny logs.
_WORTH = np.array([0.0, 0.1, 1.0])


class PrefixTree(NamedTuple):
    """Nodes by depth, so that neighbours do not wait for each other. Node 0 is the empty prefix."""

    parents: Indices
    activities: Indices
    cases: Floats  # that share the prefix
    ending: Floats  # the same, but only at the end of a case
    rivals: Floats  # the cases that share the parent


class Workspace(NamedTuple):
    """Filled by `rate`. Moves are numbered as the cells of the table."""

    moves: Indices  # into each node
    states: Indices  # at each node
    standing: Bytes  # of each node
    traffic: Floats  # along each move
    verdicts: Bytes  # on each move
    choices: Floats  # steps that each state allows, ending included


def prefix_tree(variants: Variants, n_activities: int) -> PrefixTree:
    parents = [0]
    activities = [0]
    cases = [variants.total()]
    level = [(0, trace + chr(n_activities), count) for trace, count in sorted(variants.items())]
    for depth in range(max(map(len, variants)) + 1):
        deeper = []
        for parent, trace, count in level:
            if len(parents) == 1 or parent != parents[-1] or ord(trace[depth]) != activities[-1]:
                parents.append(parent)
                activities.append(ord(trace[depth]))
                cases.append(0)
            cases[-1] += count
            if depth + 1 < len(trace):
                deeper.append((len(parents) - 1, trace, count))
        level = deeper
    weights = np.array(cases, float)
    return PrefixTree(
        parents=np.array(parents, np.uint32),
        activities=np.array(activities, np.uint32),
        cases=weights,
        ending=weights * (np.array(activities) == n_activities),
        rivals=weights[parents],
    )


def new_workspace(tree: PrefixTree, n_states: int, width: int) -> Workspace:
    return Workspace(
        moves=np.zeros_like(tree.parents),
        states=np.zeros_like(tree.parents),
        standing=np.full(len(tree.parents), SHARED, np.uint8),
        traffic=np.zeros(n_states * width),
        verdicts=np.zeros(n_states * width, np.uint8),
        choices=np.zeros(n_states),
    )


@kernel
def rate(
    tree: PrefixTree, table: Indices, least_cases: float, least_share: float, work: Workspace
) -> tuple[float, float, int]:
    """The fitness to expect on new cases, the precision and the number of moves kept."""
    n_states, width = table.shape
    fill(work.traffic[: table.size], 0.0)
    for node in range(1, len(tree.parents)):
        state = work.states[tree.parents[node]]
        activity = tree.activities[node]
        move = np.uint32(state * width + activity)
        work.moves[node] = move
        work.states[node] = table[state, activity]
        work.traffic[move] += tree.cases[node]
    n_kept = 0
    for state in range(n_states):
        n_kept += _judge_moves(work, table, state, least_cases, least_share)
    fitting = 0.0
    observed = 0.0
    allowed = tree.cases[0] * work.choices[0]
    for node in range(1, len(tree.parents)):
        standing = min(work.standing[tree.parents[node]], work.verdicts[work.moves[node]])
        work.standing[node] = standing
        is_played = standing != DROPPED
        observed += is_played * tree.rivals[node]
        allowed += is_played * (tree.cases[node] - tree.ending[node]) * work.choices[work.states[node]]
        fitting += tree.ending[node] * _WORTH[standing]
    return fitting / tree.cases[0], observed / max(allowed, 1.0), n_kept


@routine
def _judge_moves(work: Workspace, table: Indices, state: int, least_cases: float, least_share: float) -> int:
    """A move costs precision each time that its state is visited, so a busy state asks more of it."""
    width = table.shape[1]
    traffic = work.traffic[state * width : (state + 1) * width]
    verdicts = work.verdicts[state * width :]
    needed = least_cases + least_share * total(traffic)
    n_kept = 0
    for activity in range(width):
        kept = traffic[activity] >= needed and table[state, activity] != TRAP
        verdicts[activity] = kept * (SHARED if traffic[activity] > 1 else UNIQUE)
        n_kept += kept
    work.choices[state] = n_kept
    return n_kept
