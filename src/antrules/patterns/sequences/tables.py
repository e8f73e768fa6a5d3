"""Sequences from long tables, with a row for each item that happened."""

import os
from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from antrules.errors import InputError
from antrules.patterns.columns import Columns
from antrules.patterns.sequences.database import SequenceDatabase, from_entries, from_lists


def read_sequences(
    source: Any,
    sequence: str = "sequence",
    item: str = "item",
    time: str = "time",
    keep_order: bool = False,
    *,
    time_format: str | None = None,
    **options: Any,
) -> SequenceDatabase:
    """Read a long table from a file or a frame. Sequences keep the order in which they first appear.

    Rows of one sequence with equal times form an itemset. With `keep_order`, each row is an itemset and the
    rows' order counts. `time_format` has `strptime`'s codes, for times in an unusual form.
    `options` go to `read_table`.
    """
    columns = Columns.load(source, [] if keep_order or time_format else [time], **options)
    owners, names = pd.factorize(columns.names(sequence))
    moments = np.arange(columns.n_rows) if keep_order else columns.times(time, time_format).values
    database = from_entries(len(names), owners, moments, columns.labels(item).tolist(), timed=not keep_order)
    return replace(database, names=names.tolist())


def as_database(data: Any) -> SequenceDatabase:
    if isinstance(data, SequenceDatabase):
        return data
    if isinstance(data, str | os.PathLike) or not np.iterable(data):
        raise InputError("expected sequences; read a file with read_spmf or read_sequences first")
    if isinstance(nw.from_native(data, pass_through=True), nw.DataFrame):
        return read_sequences(data)
    return from_lists(data)
