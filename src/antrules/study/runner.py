"""Runs the fits that the journal lacks, and stores each as it finishes."""

import hashlib
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import Any, NamedTuple, Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from antrules.io.files import FilePath
from antrules.kernels.threads import thread_count
from antrules.study.contenders import needs_encoding, seeded, with_encoding
from antrules.study.fingerprints import code_digest, fingerprint
from antrules.study.journal import Journal
from antrules.study.scores import Figures, Fit
from antrules.study.tables import Split, Table
from antrules.study.workers import Cluster, LocalProcesses, ThisProcess

_SECONDS_BETWEEN_LINES, _SECONDS_BETWEEN_FRAMES = 10, 0.2


class Entrant(NamedTuple):
    """A seeded learner, and the digest of its class and settings."""

    learner: Any
    digest: str


def enter(learner: Any, seed: int) -> Entrant:
    learner = seeded(learner, seed)
    return Entrant(learner, fingerprint(learner))


class Runner:
    """`expected` is the number of fits that will be asked for in all. Workers start only if there is work."""

    def __init__(
        self,
        tables: Sequence[Table],
        expected: int,
        output: FilePath | None,
        n_jobs: int | None,
        scheduler: str | None,
        progress: bool,
    ) -> None:
        self._tables = {table.name: table for table in tables}
        self._needs_encoding = {table.name: needs_encoding(table.inputs) for table in tables}
        self._encoded: dict[str, Any] = {}
        self._n_workers, self._scheduler = min(thread_count(n_jobs), expected), scheduler
        self._cleanup = ExitStack()
        self._journal = Journal(output)
        self._cleanup.callback(self._journal.close)
        self._stored_before = set(self._journal.fits)
        self._tally = _Tally(expected, progress)
        self._cleanup.callback(self._tally.close)
        self.n_reused = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def plan(self, table: Table, split: Split, entrant: Entrant) -> Fit:
        key = hashlib.sha256(f"{code_digest()} {table.digest} {split.digest} {entrant.digest}".encode()).hexdigest()
        if not self._needs_encoding[table.name]:
            return Fit(key, table.name, split, entrant.learner)
        if entrant.digest not in self._encoded:
            self._encoded[entrant.digest] = with_encoding(entrant.learner)
        return Fit(key, table.name, split, self._encoded[entrant.digest])

    def run(self, fits: Sequence[Fit]) -> list[Figures]:
        """The figures of each fit, in the order given, wherever and whenever it ran."""
        missing = {fit.key: fit for fit in fits if fit.key not in self._journal.fits}
        self.n_reused += sum(fit.key in self._stored_before for fit in fits)
        self._tally.advance(len(fits) - len(missing))
        for fit, figures in self._workers.run(list(missing.values())) if missing else ():
            self._journal.add(fit.key, figures)
            self._tally.advance(1, "error" in figures)
        return [self._journal.fits[fit.key] for fit in fits]

    @cached_property
    def _workers(self) -> Cluster | LocalProcesses | ThisProcess:
        workers: Cluster | LocalProcesses | ThisProcess
        if self._scheduler is not None:
            workers = Cluster(self._tables, self._scheduler)
        else:
            workers = (
                LocalProcesses(self._tables, self._n_workers) if self._n_workers > 1 else ThisProcess(self._tables)
            )
        self._cleanup.callback(workers.close)
        return workers


class _Tally:
    """Progress on standard error: a bar on a terminal, and otherwise a line now and then, for logs."""

    def __init__(self, total: int, is_shown: bool) -> None:
        self._total, self._done, self._failed = total, 0, 0
        self._is_shown, self._shown_at = is_shown, time.monotonic()
        self._bar: Progress | None = None
        if is_shown and sys.stderr is not None and sys.stderr.isatty():
            columns = BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}"), TimeRemainingColumn()
            # Refreshing by itself would take a thread, which rules out forking the workers.
            self._bar = Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False)
            self._task = self._bar.add_task("fits", total=total)
            self._bar.start()

    def advance(self, n_fits: int, has_failed: bool = False) -> None:
        self._done, self._failed = self._done + n_fits, self._failed + has_failed
        what = f"fits, {self._failed} failed" if self._failed else "fits"
        waited = time.monotonic() - self._shown_at
        if self._bar and waited > _SECONDS_BETWEEN_FRAMES:
            self._bar.update(self._task, completed=self._done, description=what, refresh=True)
        elif self._is_shown and waited > _SECONDS_BETWEEN_LINES:
            print(f"{self._done}/{self._total} {what}", file=sys.stderr, flush=True)
        else:
            return
        self._shown_at = time.monotonic()

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
