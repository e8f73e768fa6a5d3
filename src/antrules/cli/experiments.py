"""What `compare` and `tune` share: their options, their tables and learners, and the end of a run."""

import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from cyclopts import Parameter

from antrules.cli.console import notice
from antrules.cli.tables import Reading, read_options
from antrules.cli.training import Roles, parse_settings, prepare
from antrules.errors import InputError, unknown_name
from antrules.export.experiments.comparisons import failure_lines
from antrules.io.reading import read_table
from antrules.io.urls import as_path
from antrules.study.compare import Comparison
from antrules.study.contenders import gather_learners, learner_named, shared_task
from antrules.study.sources import name_sources
from antrules.study.tables import Table

Score = Literal["accuracy", "balanced_accuracy", "auc", "log_loss", "r2", "rmse", "concordance"]

_NEXT_SETTING = re.compile(r",(?=\s*[\w-]+\s*=)")


@Parameter(name="*", group="Choosing columns")
@dataclass(frozen=True, kw_only=True)
class Columns:
    """Which columns to use, in every table.

    Attributes:
        target: The column to predict. The default is each table's last.
        ignore: A column to leave out. May be repeated.
        use: A column to use although it looks like an identifier. May be repeated.
        categorical: A column whose values are categories, whatever they look like. May be repeated.
    """

    target: str | None = None
    ignore: Sequence[str] = ()
    use: Sequence[str] = ()
    categorical: Sequence[str] = ()


def read_tables(
    data: Sequence[str],
    learners: Mapping[str, Any],
    output: Path | None,
    columns: Columns,
    roles: Roles,
    reading: Reading | None,
) -> list[Table]:
    """A folder may also hold tables whose target does not suit the learners. Those are left out, by name."""
    task = shared_task(gather_learners(learners))
    roles.check_kept(columns.ignore, [columns.target, *columns.use])
    tables = []
    given = list(map(as_path, data))
    for name, path in name_sources(given).items():
        if output and path.parent.resolve() == output.resolve():
            raise InputError(f"{output} holds the table {path.name}; give the results a folder of their own")
        frame = read_table(path, ignore=columns.ignore, categorical=columns.categorical, **read_options(reading))
        try:
            table = prepare(frame, name, task, [columns.target] if columns.target else [], columns.use, roles)
        except InputError as error:
            if path in given:
                raise InputError(f"{path}: {error}") from None
            notice(f"Left out {path}: {error}.")
            continue
        for message in table.notices:
            notice(f"{name}: {message}")
        tables.append(table)
    return tables


@contextmanager
def warnings_as_notices() -> Iterator[None]:
    """An experiment warns of what it does unasked."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: notice(str(message))
        yield


def describe_learners(descriptions: Sequence[str], assignments: Sequence[str] = ()) -> dict[str, Any]:
    """A learner for each NAME or NAME:setting=value,... The shared `assignments` go to those that have the setting."""
    shared = parse_settings(assignments)
    learners: dict[str, Any] = {}
    for description in descriptions:
        if description in learners:
            raise InputError(f"the learner {description!r} is listed twice")
        name, _, listed = description.partition(":")
        learner = learner_named(name)
        own = parse_settings(_NEXT_SETTING.split(listed) if listed else [])
        known = learner.get_params()
        if unknown := [setting for setting in own if setting not in known]:
            raise unknown_name(f"setting of {name},", unknown[0], known)
        if "random_state" in shared | own:
            raise InputError("an experiment gives out the seeds itself: use --seed instead of random_state")
        learners[description] = learner.set_params(**{key: shared[key] for key in shared if key in known} | own)
    known = {setting for learner in learners.values() for setting in learner.get_params()}
    if unknown := [setting for setting in shared if setting not in known]:
        raise unknown_name("setting", unknown[0], sorted(known))
    return learners


def conclude(comparison: Comparison, output: Path | None, left_out: Sequence[str]) -> None:
    """Say where the results are. A learner that never worked makes the command fail, after all is written."""
    if comparison.n_reused:
        notice(f"Reused {comparison.n_reused} stored fit(s).")
    for reason in left_out:
        notice(reason)
    if output:
        notice(f"Wrote the results to {output}.")
    never_worked = comparison.results["error"].notna().groupby(comparison.results["learner"]).transform("all")
    if never_worked.any():
        raise InputError(f"a learner failed on every fit. {failure_lines(comparison.results[never_worked])[0]}")
