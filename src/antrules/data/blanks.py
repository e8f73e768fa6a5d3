"""A column that was always filled in training, and is blank when scoring: most often a fault in the export."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import pandas as pd

from antrules.data.schema import Column
from antrules.errors import DataWarning, InputError

# A few rows may all lack a value by chance, and a single row must be scored as it would be among others.
_FEWEST_ROWS = 5
_NOTABLE_SHARE = 0.1
_allowed: ContextVar[frozenset[str]] = ContextVar("allowed", default=frozenset())


@contextmanager
def allow_blank(*columns: str) -> Iterator[None]:
    """Within the block, score tables in which these columns are blank, although they never were in training."""
    token = _allowed.set(_allowed.get() | set(columns))
    try:
        yield
    finally:
        _allowed.reset(token)


def allowed_blanks() -> frozenset[str]:
    return _allowed.get()


def check_blanks(column: Column, n_blank: int, n_rows: int) -> None:
    """Refuse a table in which the column is all blank, and warn of one in which it often is."""
    if column.name in _allowed.get() or n_blank < _FEWEST_ROWS:
        return
    _refuse_if_empty(column.name, n_blank, n_rows)
    if n_blank >= _NOTABLE_SHARE * n_rows:
        warnings.warn(_notice(column.name, n_blank, n_rows), DataWarning, stacklevel=2)


class NewBlanks:
    """The same check over any number of batches of rows."""

    def __init__(self, columns: Iterable[Column]) -> None:
        self.n_rows = 0
        self.n_blank = {column.name: 0 for column in columns if column.had_blanks is False}

    def count(self, table: pd.DataFrame) -> None:
        self.n_rows += len(table)
        for name in self.n_blank:
            self.n_blank[name] += int(table[name].isna().sum())

    def refuse_empty_columns(self) -> None:
        for name, n_blank in self.n_blank.items():
            _refuse_if_empty(name, n_blank, self.n_rows)

    def notices(self) -> list[str]:
        return [_notice(name, n_blank, self.n_rows) for name, n_blank in self.n_blank.items() if n_blank]


def _refuse_if_empty(name: str, n_blank: int, n_rows: int) -> None:
    if n_blank == n_rows >= _FEWEST_ROWS:
        raise InputError(
            f"column {name!r} is blank in all {n_rows:,} rows, but never was in training; fill it in, or allow that "
            f"with --allow-blank (`with antrules.allow_blank({name!r}):` in Python)"
        )


def _notice(name: str, n_blank: int, n_rows: int) -> str:
    return f"Column {name!r} is blank in {n_blank:,} of {n_rows:,} row(s), but never was in training."
