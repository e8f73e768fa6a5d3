"""Runs the search on threads. An idle thread takes half of a busy one's shallowest branches."""

import threading
from collections.abc import Callable
from itertools import pairwise
from typing import Generic, TypeVar

import numpy as np

from antrules.kernels.arrays import Ints
from antrules.kernels.threads import threaded_map
from antrules.patterns.sequences.closure import new_fitting
from antrules.patterns.sequences.index import Index
from antrules.patterns.sequences.projection import new_tally
from antrules.patterns.sequences.search import (
    BURST_NODES,
    DEPTH,
    FRAME_SIZE,
    OCCURRENCE_TOP,
    STEP,
    SUPPORT,
    TOKEN_TOP,
    Goal,
    Task,
    Workspace,
    run_burst,
)

Piece = TypeVar("Piece")
# The steps that lead to some branches, and the lowest and highest step among those branches.
Branches = tuple[list[int], int, int]


class Search(Generic[Piece]):
    """`collect` turns the nodes of each burst into a piece, on the thread that found them."""

    def __init__(
        self, index: Index, goal: Goal, supports: Ints, n_threads: int, collect: Callable[[Ints], Piece]
    ) -> None:
        self.index = index
        self.goal = goal
        self.supports = supports
        self.n_threads = n_threads
        self.collect = collect
        self.changed = threading.Condition()
        self.n_idle = 0
        self.over = False
        self.pieces: dict[tuple[int, ...], list[Piece]] = {}
        load = np.cumsum(supports.astype(float) ** 2)
        cuts = [0, *np.searchsorted(load, load[-1] * np.arange(1, n_threads) / n_threads).tolist(), len(load)]
        self.waiting: list[Branches] = [([], low, high - 1) for low, high in pairwise(cuts) if low < high]

    def run(self) -> list[Piece]:
        """All pieces in lexicographic order, however the work was shared."""
        with threaded_map(self.n_threads) as run_each:
            try:
                others = run_each(self._work, range(1, self.n_threads))
                self._work(0)
            finally:
                self._finish()
            list(others)  # raises what they raised
        return [piece for start in sorted(self.pieces) for piece in self.pieces[start]]

    def _work(self, thread: int) -> None:
        try:
            worker = _Worker(self.index, self.goal, thread, self.n_threads)
            while branches := self._take():
                pieces = self.pieces[(*branches[0], branches[1])] = []
                worker.begin(branches, self.supports)
                while worker.n_frames and not self.over:
                    if len(nodes := worker.advance()):
                        pieces.append(self.collect(nodes))
                    if self.n_idle > len(self.waiting) and worker.n_frames > 1:
                        with self.changed:
                            self.waiting.append(worker.give_away())
                            self.changed.notify()
        finally:
            self._finish()

    def _take(self) -> Branches | None:
        with self.changed:
            self.n_idle += 1
            while not (self.waiting or self.over or self.n_idle == self.n_threads):
                self.changed.wait(timeout=0.1)  # on Windows, Ctrl-C cannot end a wait without a limit
            if self.over or not self.waiting:
                return None
            self.n_idle -= 1
            return self.waiting.pop()

    def _finish(self) -> None:
        with self.changed:
            self.over = True
            self.changed.notify_all()


class _Worker:
    def __init__(self, index: Index, goal: Goal, thread: int, n_threads: int) -> None:
        self.index = index
        self.goal = goal
        self.tally = new_tally(index.n_items)
        self.fitting = new_fitting(index, goal.max_length)
        room = (len(index.tokens) - index.n_tokens - 1) // n_threads
        self.token_top = index.n_tokens + 1 + thread * room
        self.space = Workspace(
            frames=np.empty((2 * index.n_items + 64, FRAME_SIZE), np.int64),
            occurrences=np.empty(index.n_tokens + 64, np.int64),
            path=np.empty(goal.max_length + 16, np.int64),
            nodes=np.empty((BURST_NODES + goal.max_length, SUPPORT + 1), np.int64),
            token_stop=self.token_top + room,
        )
        self.task = Task(0, 0, 0)
        self.n_frames = 0

    def begin(self, branches: Branches, supports: Ints) -> None:
        """Start from single items. The search finds its own way down to deeper branches."""
        path, lowest, highest = branches
        self.task = Task(len(path), lowest, highest)
        self.space.path[: len(path)] = path
        items = np.array(path[:1]) if path else np.arange(highest, lowest - 1, -1)
        self.n_frames = len(items)
        frames = self.space.frames[: len(items)]
        frames[:, DEPTH] = 1
        frames[:, STEP] = items
        frames[:, SUPPORT] = supports[items]
        frames[:, TOKEN_TOP] = self.token_top

    def advance(self) -> Ints:
        self.n_frames, n_nodes, cramped = run_burst(
            self.index, self.goal, self.task, self.space, self.tally, self.fitting, self.n_frames
        )
        if cramped:
            self._enlarge()
        return self.space.nodes[:n_nodes]

    def give_away(self) -> Branches:
        """Give up the last branches, so that what each thread finds stays one run of the order."""
        frames = self.space.frames[: self.n_frames]
        depth = frames[0, DEPTH]
        load = np.cumsum(frames[frames[:, DEPTH] == depth, SUPPORT].astype(float) ** 2)
        given = min(int(np.searchsorted(load, load[-1] / 2)) + 1, self.n_frames - 1)
        branches = self.space.path[: depth - 1].tolist(), int(frames[given - 1, STEP]), int(frames[0, STEP])
        self.n_frames -= given
        frames[: self.n_frames] = frames[given:].copy()
        return branches

    def _enlarge(self) -> None:
        """Make room for the children of the top frame, however many they are."""
        frames = self.space.frames
        occurrences = self.space.occurrences
        if self.n_frames + 2 * self.index.n_items > len(frames):
            frames = np.concatenate([frames, frames])
        if frames[self.n_frames - 1, OCCURRENCE_TOP] + 2 * self.index.n_tokens > len(occurrences):
            occurrences = np.concatenate([occurrences, occurrences])
        self.space = self.space._replace(frames=frames, occurrences=occurrences)
