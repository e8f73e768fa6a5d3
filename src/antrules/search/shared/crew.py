"""Runs a colony on worker threads, while the caller's thread watches the clock, the terminal and Ctrl-C."""

import math
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any, Self

from antrules.search.shared.colony import open_board, request_stop

_POLL_SECONDS = 0.1
_QUIET_SECONDS = 1.0
_BRIEF_STEPS = 2e8

Runner = Callable[[Any, Any], bool]


class Crew:
    """The threads and the time allowance of one fit. A pool that outlived the fit would hang after a fork."""

    def __init__(self, n_threads: int = 1, max_time: float | None = None, progress: bool = False) -> None:
        self.n_threads = n_threads
        self._pool = ThreadPoolExecutor(n_threads, "antrules")
        self._started = time.monotonic()
        self._max_time = math.inf if max_time is None else max_time
        on_terminal = sys.stderr is not None and sys.stderr.isatty()
        self._shows_progress = progress and on_terminal and threading.current_thread() is threading.main_thread()
        self._shown_at = 0.0
        self._abandoned = False
        self._ready: set[Runner] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)
        if self._shown_at:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    @property
    def seconds_left(self) -> float:
        return self._max_time - (time.monotonic() - self._started)

    def run(
        self,
        runner: Runner,
        search: Any,
        ants: Sequence[Any],
        n_ants: int,
        status: Callable[[], str],
        reserve: float = 0.0,
        most_steps: float = math.inf,
    ) -> None:
        """Run one colony, with a thread for each scratch space in `ants`, leaving `reserve` seconds for later ones.

        `most_steps` bounds the cells that its ants can visit. A brief colony needs no watching, and so no thread.
        """
        if runner not in self._ready:
            self.off_the_clock(runner, search, ants[0])  # on a closed board, this only loads or compiles
            self._ready.add(runner)
        open_board(search.board, n_ants, len(ants))
        if most_steps < _BRIEF_STEPS and len(ants) == 1 and self._max_time == math.inf:
            self._work(runner, search, ants[0])
            self.show(status)
            return
        pending = set()
        try:
            for ant in ants:
                pending.add(self._pool.submit(self._work, runner, search, ant))
            while pending:
                self.show(status)
                if (left := self.seconds_left - reserve) <= 0:
                    request_stop(search.board)
                timeout = left if 0 < left < _POLL_SECONDS else _POLL_SECONDS
                done, pending = wait(pending, timeout, FIRST_EXCEPTION)
                for future in done:
                    future.result()
        except BaseException:
            self._abandoned = True
            request_stop(search.board)
            raise

    def off_the_clock(self, function: Callable[..., Any], *arguments: Any) -> None:
        """Call a kernel that has nothing to do: compiling is interruptible here, and not charged to `max_time`."""
        before = time.monotonic()
        function(*arguments)
        self._started += time.monotonic() - before

    def _work(self, runner: Runner, search: Any, ant: Any) -> None:
        while not runner(search, ant) and not self._abandoned:
            time.sleep(0)

    def show(self, status: Callable[[], str]) -> None:
        """On a terminal, say how far a long search has come."""
        elapsed = time.monotonic() - self._started
        if self._shows_progress and elapsed > max(_QUIET_SECONDS, self._shown_at + _POLL_SECONDS):
            print(f"\rSearching, {elapsed:.0f} s: {status()}\x1b[K", end="", file=sys.stderr, flush=True)
            self._shown_at = elapsed
