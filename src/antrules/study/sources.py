"""The tables of an experiment, from files, folders and frames."""

import os
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from antrules.errors import InputError, unknown_name
from antrules.io.reading import read_table
from antrules.io.urls import as_path
from antrules.study.answers import as_answers
from antrules.study.tables import Table, as_pandas, labelled_table, settled
from antrules.study.tasks import CLASSES

_SUFFIXES = (".csv", ".tsv", ".arff", ".xlsx", ".parquet")


def gather_tables(
    data: Any, target: str | None = None, task: str = CLASSES, duration: str | None = None, **roles: Any
) -> list[Table]:
    """Tables from a file, a folder, a frame, an (X, y) pair or a `Table`; or from a list or named mapping of those.

    `roles` are the `groups`, `order` and `weights` of every table. What is done unasked is given as a warning.
    """
    sources = {str(name): source for name, source in data.items()} if isinstance(data, Mapping) else name_sources(data)
    if not sources:
        raise InputError("there is no table to learn from")
    given = {role: values for role, values in roles.items() if values is not None}
    tables = []
    for name, source in sources.items():
        if _is_path(source):
            source = read_table(source)
        with naming(name):
            table = _table(name, source, target, task, duration, given)
            tables.append(settled(table))
        for message in tables[-1].notices[len(table.notices) :]:
            warnings.warn(f"{name}: {in_python_words(message)}", stacklevel=4)
    return tables


@contextmanager
def naming(table: str) -> Iterator[None]:
    """Say which table an error is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{table}: {error}") from None


def in_python_words(notice: str) -> str:
    return notice.replace("with --use", "in X.attrs['use']").replace("with --group", "as groups=")


def target_columns(columns: Any, target: str | None, duration: str | None, others: Any = ()) -> list[Any]:
    """The default target is the last column that has no other role. A duration comes before its event."""
    for name in (target, duration):
        if name is not None and name not in columns:
            raise unknown_name("column", name, map(str, columns))
    taken = [role for role in (duration, *others) if isinstance(role, str)]
    if target in taken:
        raise InputError(f"{target!r} cannot be the target and have another role too")
    free = [name for name in columns if name not in taken]
    if len(free) < 2:
        raise InputError("there must be a target and at least one other column; check --delimiter")
    return [*([] if duration is None else [duration]), free[-1] if target is None else target]


def name_sources(data: Any) -> dict[str, Any]:
    """Folders are opened. A file goes by its stem, or by its path if another shares the stem."""
    is_many = isinstance(data, list) or (isinstance(data, tuple) and all(map(_is_path, data)))
    found: dict[Any, tuple[str, Any]] = {}
    for number, item in enumerate(data if is_many else [data], 1):
        if _is_path(item):
            for file in _table_files(as_path(item)):  # a file that is named twice counts once
                found[file.resolve()] = Path(file.name.removesuffix(".gz")).stem, file
        else:
            found[number] = item.name if isinstance(item, Table) else f"table {number}", item
    uses = Counter(name for name, _ in found.values())
    if shared := [name for name, source in found.values() if uses[name] > 1 and not _is_path(source)]:
        raise InputError(f"two tables are named {shared[0]!r}")
    return {name if uses[name] == 1 else str(source): source for name, source in found.values()}


def _table_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    visible = (file for file in sorted(path.iterdir()) if file.is_file() and not file.name.startswith((".", "~$")))
    if files := [file for file in visible if file.name.lower().removesuffix(".gz").endswith(_SUFFIXES)]:
        return files
    raise InputError(f"{path}: this folder has no {', '.join(_SUFFIXES)} file")


def _is_path(item: Any) -> bool:
    return isinstance(item, str | os.PathLike)


def _table(name: str, source: Any, target: str | None, task: str, duration: str | None, roles: dict[str, Any]) -> Table:
    if isinstance(source, Table):
        reopened: dict[str, Any] = {"left_out": None} if roles else {}
        return replace(source, name=name, labels=as_answers(task, source.labels), task=task, **roles, **reopened)
    if isinstance(source, tuple):
        inputs, labels = source
        return labelled_table(name, inputs, labels, task, **roles)
    frame = as_pandas(source)
    names = target_columns(frame.columns, target, duration, roles.values())
    return labelled_table(name, frame.drop(columns=names), frame[names], task, **roles)
