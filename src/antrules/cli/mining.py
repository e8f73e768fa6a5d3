"""What the pattern commands share."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from antrules.cli.console import notice
from antrules.errors import DataWarning, InputError
from antrules.io.engines.opening import database_at

_TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".parquet", ".arff"}


def parse_support(text: str) -> float:
    """`20` is a count; `0.2` and `20%` are shares."""
    try:
        return int(text) if text.isdecimal() else float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError as error:
        raise InputError(f"a support is a count (20) or a share (0.2 or 20%), not {text!r}") from error


def refuse_empty(path: Path, n_found: int, things: str) -> None:
    """A failed export must not pass for data without patterns."""
    if not n_found:
        raise InputError(f"{path}: the file has no {things}")


@contextmanager
def announcing_skipped() -> Iterator[None]:
    """Say what a reader left out, where Python would warn of it."""
    with warnings.catch_warnings(record=True, action="always", category=DataWarning) as caught:
        yield
    for warning in caught:
        notice(str(warning.message))


def is_table(path: Path) -> bool:
    return bool(_TABLE_SUFFIXES & set(map(str.lower, path.suffixes)) or path.is_dir() or database_at(path))
