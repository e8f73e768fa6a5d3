"""What the commands that read a table share: its options, its labels and the safety of their outputs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from cyclopts import Parameter

from antrules.errors import InputError
from antrules.io.inference.measures import whole_if_possible
from antrules.io.options import ReadOptions
from antrules.io.sources import source_name


@Parameter(name="*", group="Reading the table")
@dataclass(frozen=True, kw_only=True)
class Reading(ReadOptions):
    __doc__ = ReadOptions.__doc__

    sheet: str | None = None


def read_options(reading: Reading | None) -> dict[str, Any]:
    """Those that differ from the defaults."""
    usual = asdict(Reading())
    return {name: value for name, value in asdict(reading or Reading()).items() if value != usual[name]}


@contextmanager
def naming_source(data: Path) -> Iterator[None]:
    """Say which table an error is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source_name(data)}: {error}") from None


def labelled_rows(table: pd.DataFrame, targets: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """The rows that have a label, and a notice if any had none."""
    is_labelled = table[targets].notna().all(axis=1)
    if not is_labelled.any():
        raise InputError(f"no row has a value of {targets[0]!r}" if len(table) else "the table has no rows")
    if is_labelled.all():
        return table, []
    table = table[is_labelled].reset_index(drop=True)
    for name in targets:
        if table[name].dtype.kind == "f":  # only the blanks made floats of 0 and 1
            table[name] = whole_if_possible(table[name].to_numpy())
    return table, [f"Dropped {(~is_labelled).sum()} row(s) without a label."]
