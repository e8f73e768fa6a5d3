"""The colony loop: ants build solutions, then the trails are updated, until the search ends.

Every thread runs the same loop. Each ant is a numbered ticket; a thread claims tickets until none is left,
and whoever finishes the iteration's last ant does the update and releases the next tickets. An ant's random
stream depends only on its ticket, so the number of threads cannot change the result.

A search is a NamedTuple with a `board`, for which `build` and `update` are registered.
"""

from typing import Any

import numpy as np

from antrules.kernels.arrays import Ints
from antrules.kernels.compiler import hook, inline
from antrules.kernels.intrinsics import atomic_add, atomic_load, atomic_replace

# Cells of the board. Those that different threads write are a cache line apart.
_CLAIMED = 0
_RELEASED = 1
_CLOSED = 2
_FINISHED = 16
_STOP = 32
_SHARE = 33
_N_ANTS = 34
# Idle turns before a thread goes back to Python, which gives up the core: about a tenth of a millisecond.
_PATIENCE = 100_000


@hook
def build(search: Any, ant: Any, ticket: int) -> None:
    """Let one ant build a solution in its thread's scratch space. Ants of an iteration run at once."""
    raise NotImplementedError


@hook
def update(search: Any, ant: Any) -> bool:
    """End an iteration, and say whether another should follow. No ant runs meanwhile."""
    raise NotImplementedError


def new_board() -> Ints:
    board = np.zeros(48, np.int64)
    board[_CLOSED] = board[_SHARE] = 1
    return board


def open_board(board: Ints, n_ants: int, n_threads: int) -> None:
    """Release the first iteration. Tickets go on from the last run, so no two ants share a stream."""
    board[_CLOSED] = 0
    board[_STOP] = 0
    board[_N_ANTS] = n_ants
    board[_SHARE] = 1 if n_threads == 1 else 2 * n_threads
    board[_RELEASED] += n_ants


def request_stop(board: Ints) -> None:
    board[_STOP] = 1


@inline
def must_stop(board: Ints) -> bool:
    """Whether an ant should wrap up what it has."""
    return atomic_load(board, _STOP) != 0


@inline
def work(search: Any, ant: Any) -> bool:
    """One thread's part of the search. Returns True when the search is over, or False after a long wait."""
    board = search.board
    idle = 0
    while idle < _PATIENCE:
        ticket = atomic_load(board, _CLAIMED)
        released = atomic_load(board, _RELEASED)
        batch = max(1, (released - ticket) // board[_SHARE])
        if ticket < released and atomic_replace(board, _CLAIMED, ticket, ticket + batch):
            for claimed in range(ticket, ticket + batch):
                build(search, ant, claimed)
            if atomic_add(board, _FINISHED, batch) + batch == released:
                _end_iteration(search, ant)
            idle = 0
        elif atomic_load(board, _CLOSED) != 0:
            return True
        else:
            idle += 1
    return False


@inline
def _end_iteration(search: Any, ant: Any) -> None:
    board = search.board
    if update(search, ant) and not must_stop(board):
        atomic_add(board, _RELEASED, board[_N_ANTS])
    else:
        atomic_add(board, _CLOSED, 1)
