"""Runs the fits that the journal lacks, and stores each as it finishes."""

import hashlib
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import Any, NamedTuple, Self

import pandas as pd
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from antrules.data.splits import Fold
from antrules.io.files import FilePath
from antrules.kernels.threads import thread_count
from antrules.study.contenders import needs_encoding, picks_its_columns, seeded, with_encoding
from antrules.study.fingerprints import code_digest, fingerprint, frame_fingerprint
from antrules.study.folds import fit_arguments
from antrules.study.journal import Journal
from antrules.study.scores import Figures, Fit
from antrules.study.tables import Table
from antrules.study.workers import Cluster, LocalProcesses, ThisProcess

_SECONDS_BETWEEN_LINES = 10
_SECONDS_BETWEEN_FRAMES = 0.2


class Entrant(NamedTuple):
    """A seeded learner, and the digest of its class and settings."""

    learner: Any
    digest: str
    picks_its_columns: bool


def enter(learner: Any, seed: int) -> Entrant:
    learner = seeded(learner, seed)
    return Entrant(learner, fingerprint(learner), picks_its_columns(learner))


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
        self._digests = {table.name: _table_digest(table) for table in tables}
        self._needs_encoding = {table.name: needs_encoding(table.inputs) for table in tables}
        self._encoded: dict[str, Any] = {}
        self._n_workers = min(thread_count(n_jobs), expected)
        self._scheduler = scheduler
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

    def plan(self, table: Table, fold: Fold, entrant: Entrant) -> Fit:
        fit_arguments(entrant.learner, table.weights, None)  # refuses a learner that cannot take weights
        digest = hashlib.sha256(f"{code_digest()} {self._digests[table.name]} {entrant.digest}".encode())
        for rows, weights in fold:
            digest.update(f" {len(rows)} ".encode() + rows.tobytes() + (b"" if weights is None else weights.tobytes()))
        learner = entrant.learner
        if self._needs_encoding[table.name]:
            if entrant.digest not in self._encoded:
                self._encoded[entrant.digest] = with_encoding(learner)
            learner = self._encoded[entrant.digest]
        return Fit(digest.hexdigest(), table.name, fold, learner, entrant.picks_its_columns)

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


def _table_digest(table: Table) -> str:
    frames = [frame_fingerprint(pd.DataFrame(part)) for part in (table.inputs, table.labels)]
    groups = None if table.groups is None else table.groups.to_numpy()
    return fingerprint([frames, groups, table.left_out, table.task])


class _Tally:
    """Progress on standard error: a bar on a terminal, and otherwise a line now and then, for logs."""

    def __init__(self, total: int, is_shown: bool) -> None:
        self._total = total
        self._done = 0
        self._failed = 0
        self._is_shown = is_shown
        self._shown_at = time.monotonic()
        self._bar: Progress | None = None
        if is_shown and sys.stderr is not None and sys.stderr.isatty():
            columns = BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}"), TimeRemainingColumn()
            # Refreshing by itself would take a thread, which rules out forking the workers.
            self._bar = Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False)
            self._task = self._bar.add_task("fits", total=total)
            self._bar.start()

    def advance(self, n_fits: int, has_failed: bool = False) -> None:
        self._done += n_fits
        self._failed += has_failed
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
