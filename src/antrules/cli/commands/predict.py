from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from cyclopts import Parameter

from antrules.cli.console import notice
from antrules.cli.outputs import check_outputs
from antrules.cli.scoring import counting_blanks
from antrules.cli.tables import Data, Reading, location, naming_source, read_options
from antrules.data.checks import UnseenCategories
from antrules.data.frames import NOTICES
from antrules.errors import InputError, listing
from antrules.io.engines.opening import opened
from antrules.io.reading import Batch, read_batches
from antrules.io.urls import Url
from antrules.io.writing import table_writer
from antrules.model.base import Model
from antrules.model.results import result_columns
from antrules.model.storage.loading import load


def predict(
    model: Path,
    data: Data,
    /,
    *,
    output: Annotated[Path | None, Parameter(alias="-o", converter=location)] = None,
    into: str | None = None,
    replace: bool = False,
    keep: Sequence[str] = (),
    probabilities: bool = False,
    reasons: int = 0,
    allow_blank: Sequence[str] = (),
    reading: Reading | None = None,
) -> None:
    """Write each row's prediction, and the number of the rule that decided it or its score.

    Args:
        model: A saved model, or a text file of rules.
        data: The table to score; - is standard input. A database, a folder, CSV and Parquet may exceed memory.
        output: Write here instead of to standard output: CSV, or what the name ends in (.tsv, .gz, .parquet, .xlsx).
            With --into, the database, if it is not the one that is read.
        into: Write the results as a new table of this name.
        replace: Let --into replace a table.
        keep: A column to copy into the result, such as the key. May be repeated.
        probabilities: Add each class's probability, or the survival at each of a scorecard's times.
        reasons: Add so many reasons: the conditions that count most against each row, in plain words.
        allow_blank: A column that may be blank throughout, although it never was in training. May be repeated.
    """
    if into is None and (replace or isinstance(output, Url)):
        raise InputError("name the new table with --into")
    check_outputs([None if into else output], [model, data])
    loaded = load(model)
    if probabilities and loaded.task not in ("classes", "survival"):
        raise InputError(f"a {loaded.kind} model has no class probabilities")
    options = read_options(reading)
    with opened(data, reading or Reading(), loaded.schema) as engine:
        batches: Iterable[Batch] = read_batches(engine or data, loaded.schema, loaded.used_columns, keep, **options)
        notices = None
        open_writer: Callable[[], Any] = partial(table_writer, output)
        if engine is not None or into is not None:
            from antrules.cli.destinations import Destination, score_in_place  # a file needs none of it

            destination = Destination(data, output, into, replace)
            open_writer = open_writer if into is None else destination.table
            if engine is not None:
                notices = score_in_place(
                    loaded, engine, destination, keep, probabilities, reasons, allow_blank, options
                )
            if engine is not None and notices is None and destination.is_beside_source:
                batches = list(batches)
                engine.close()  # a file cannot be written while it is open for reading
        if notices is None:
            notices = _score_batches(loaded, batches, open_writer, data, probabilities, reasons, allow_blank)
    for message in notices:
        notice(message)


def _score_batches(
    model: Model,
    batches: Iterable[Batch],
    open_writer: Callable[[], Any],
    data: Path,
    probabilities: bool,
    reasons: int,
    allow_blank: Sequence[str],
) -> list[str]:
    """Write the results, and give the notices."""
    unseen = UnseenCategories(model.schema, model.used_columns)
    notices: dict[str, None] = {}
    with open_writer() as writer, counting_blanks(model, allow_blank) as blanks:
        for table, kept, is_last in batches:
            notices |= dict.fromkeys(table.attrs.get(NOTICES, ()))
            with naming_source(data):
                unseen.count(table)
                blanks.count(table)
                if is_last:
                    blanks.refuse_empty_columns()
                results = result_columns(model, table, probabilities, reasons)
            if clashing := [name for name in kept if name in results]:
                raise InputError(f"cannot keep {listing(clashing)}: the result has a column of that name")
            writer.write(pd.concat([kept, results], axis=1))
    guarded = (
        f"{writer.n_guarded:,} cell(s) that a spreadsheet would run as formulas got a leading apostrophe. "
        "Output named .xlsx or .parquet is exact."
    )
    return [*notices, *unseen.notices(), *blanks.notices(), *[guarded] * bool(writer.n_guarded)]
