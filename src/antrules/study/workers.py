"""Where fits run: in this process, in local processes, or on a Dask cluster. Each yields fits as they finish."""

import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any

# Not the loky package: importing it takes the start method "loky" from joblib, whose own workers then fail to clean up.
from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import threadpool_limits

from antrules.errors import InputError, import_extra
from antrules.kernels.interrupts import ctrl_c_delayed
from antrules.study.fingerprints import code_digest
from antrules.study.scores import Figures, Fit, failure, score_fit
from antrules.study.tables import Table

Finished = Iterator[tuple[Fit, Figures]]

_CRASHED = "the worker process died during this fit, perhaps for lack of memory"
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_CONNECT_SECONDS = 10
_WAKE_SECONDS = 0.1
_worker_tables: dict[str, Table] = {}


class ThisProcess:
    def __init__(self, tables: Mapping[str, Table]) -> None:
        self._tables = tables

    def run(self, fits: Sequence[Fit]) -> Finished:
        for fit in fits:
            yield fit, score_fit(fit, self._tables[fit.table])

    def close(self) -> None:
        pass


class LocalProcesses:
    """Each process receives the tables once."""

    def __init__(self, tables: Mapping[str, Table], n_workers: int) -> None:
        self._tables = tables
        self._n_workers = n_workers
        self._pool: Any = None
        self._lifeline: Sequence[Any] = ()
        self._running: dict[Future[Figures], Fit] = {}

    def run(self, fits: Sequence[Fit]) -> Finished:
        waiting = deque(fits)
        most_running = 2 * self._n_workers + 1  # what loky dispatches at once, so that closing never waits for a fit
        while waiting:
            suspects: list[Fit] = []
            yield from self._until_crash(waiting, most_running, suspects)
            for fit in suspects:  # alone, so that only a fit that kills its process is blamed
                guilty: list[Fit] = []
                yield from self._until_crash(deque([fit]), 1, guilty)
                if guilty:
                    yield fit, failure(_CRASHED)

    def close(self) -> None:
        if self._pool is None:
            return
        with ctrl_c_delayed():
            # Loky's own thread crashes if the workers are killed before it has dispatched every fit.
            while not all(future.running() or future.done() for future in self._running):
                time.sleep(0.001)
            self._pool.shutdown(kill_workers=True)
            self._pool = None
            self._running = {}
            for end in self._lifeline:
                end.close()

    def _until_crash(self, waiting: deque[Fit], most_running: int, unfinished: list[Fit]) -> Finished:
        if self._pool is None:
            self._lifeline = multiprocessing.Pipe(duplex=False)
            self._pool = ProcessPoolExecutor(
                self._n_workers,
                context=multiprocessing.get_context("fork") if _may_fork(waiting) else None,
                initializer=_start_worker,
                initargs=(self._tables, *self._lifeline),
                env=_ONE_THREAD,
            )
        # Unlike `concurrent.futures.wait`, this holds no lock that Ctrl-C could leave locked.
        finished = SimpleQueue[Future[Figures]]()
        try:
            while waiting or self._running:
                while waiting and len(self._running) < most_running:
                    with ctrl_c_delayed(), _new_workers_shielded():
                        future = self._pool.submit(_score_locally, waiting[0])
                        self._running[future] = waiting.popleft()
                        future.add_done_callback(finished.put)
                future = _next_finished(finished)
                figures = future.result()
                yield self._running.pop(future), figures
        except BrokenExecutor:
            unfinished.extend(self._running.values())
            self.close()


def _next_finished(finished: SimpleQueue[Future[Figures]]) -> Future[Figures]:
    """Waits in short spells, because on Windows Ctrl-C cannot end a wait that has no time limit."""
    while True:
        with suppress(Empty):
            return finished.get(timeout=_WAKE_SECONDS)


@contextmanager
def _new_workers_shielded() -> Iterator[None]:
    """A worker that starts meanwhile inherits the mask, so Ctrl-C cannot strike it while it is still importing."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _may_fork(fits: Iterable[Fit]) -> bool:
    """A fork saves each worker seconds of importing, but another thread or library could leave it holding a lock."""
    learners = {id(fit.learner): fit.learner for fit in fits}.values()
    parts = (part for learner in learners for part in (learner, *learner.get_params().values()))
    homes = {type(part).__module__.partition(".")[0] for part in parts if hasattr(part, "fit")}
    return sys.platform == "linux" and threading.active_count() == 1 and homes <= {"antrules", "sklearn"}


def _start_worker(tables: Mapping[str, Table], own_end: Any, parents_end: Any) -> None:
    """Nothing is sent down the pipe. Every system closes it when the parent dies, and then the worker leaves too."""

    def leave_with_parent() -> None:
        with suppress(EOFError, OSError):
            own_end.recv_bytes()
        os._exit(1)

    parents_end.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=leave_with_parent, daemon=True).start()
    threadpool_limits(1)  # a fork has its libraries loaded already
    _worker_tables.update(tables)


def _score_locally(fit: Fit) -> Figures:
    return score_fit(fit, _worker_tables[fit.table])


class Cluster:
    """Tables travel as tasks, not as scattered data, so that the scheduler can replace what a lost worker held."""

    def __init__(self, tables: Mapping[str, Table], address: str) -> None:
        self._dask = import_extra("distributed", "cluster")
        try:
            self._client = self._dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        self._tables = tables
        self._sent: dict[str, Any] = {}

    def run(self, fits: Sequence[Fit]) -> Finished:
        submit = self._client.submit
        code = code_digest()
        running = {submit(_score_remotely, fit, self._send(fit.table), code, pure=False): fit for fit in fits}
        for future, outcome in self._dask.as_completed(
            running, loop=self._client.loop, with_results=True, raise_errors=False
        ):
            if future.status == "finished":
                yield running.pop(future), outcome
            elif future.status != "error":
                raise InputError("lost the Dask scheduler; finished fits are stored, and the same command resumes")
            elif isinstance(outcome[1], self._dask.KilledWorker):
                yield running.pop(future), failure(_CRASHED)
            else:
                raise InputError(f"a Dask worker cannot run the fits: {outcome[1]}") from outcome[1]

    def close(self) -> None:
        self._client.close()

    def _send(self, name: str) -> Any:
        if name not in self._sent:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self._sent[name] = self._client.submit(_hold, self._tables[name], pure=False)
        return self._sent[name]


def _hold(table: Table) -> Table:
    return table


def _score_remotely(fit: Fit, table: Table, expected_code: str) -> Figures:
    if code_digest() != expected_code:
        raise InputError("its antrules, NumPy, pandas or scikit-learn differs from this machine's")
    return score_fit(fit, table)
