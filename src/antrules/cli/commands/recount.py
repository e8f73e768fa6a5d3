from collections.abc import Sequence
from pathlib import Path

from antrules.cli.console import notice
from antrules.cli.outputs import Output, check_outputs
from antrules.cli.scoring import checked_tally, counting_blanks, large_table
from antrules.cli.tables import Data, Reading, naming_source, read_options
from antrules.data.frames import NOTICES
from antrules.errors import InputError
from antrules.io.engines.base import Engine
from antrules.io.reading import read_table
from antrules.model.base import Model
from antrules.model.storage.loading import load
from antrules.study.labels import label_columns, labelled_rows, respelt, with_labels


def recount(
    model: Path,
    data: Data,
    /,
    *,
    output: Output = None,
    allow_blank: Sequence[str] = (),
    reading: Reading | None = None,
) -> None:
    """Count the rows of a labelled table under each rule, and print the rules with those counts.

    Args:
        model: A saved model, or a text file of rules.
        data: A table with the model's columns and its target.
        output: Save the recounted model: as text if the name ends in .txt or .rules, or else as JSON.
        allow_blank: A column that may be blank throughout, although it never was in training. May be repeated.
    """
    check_outputs([output], [data])
    loaded = load(model)
    with large_table(loaded, data, reading) as engine:
        if engine is not None:
            recounted, notices = _in_engine(loaded, engine, allow_blank, reading)
    if engine is None:
        recounted, notices = _in_memory(loaded, data, allow_blank, reading)
    for message in notices:
        notice(message)
    if output:
        recounted.save(output)
    print(recounted)


def _in_engine(
    model: Model, engine: Engine, allowed: Sequence[str], reading: Reading | None
) -> tuple[Model, list[str]]:
    from antrules.pushdown.counting import recounted  # a file needs none of it

    counted, _, notices = checked_tally(model, engine, model.target_columns, allowed, reading)
    return recounted(model, engine, counted, **read_options(reading)), notices


def _in_memory(model: Model, data: Path, allowed: Sequence[str], reading: Reading | None) -> tuple[Model, list[str]]:
    targets = list(model.target_columns)
    answers = label_columns(model, targets)
    schema = with_labels(model.schema, answers)
    table = read_table(data, schema=schema, columns=[*model.used_columns, *targets], **read_options(reading))
    with naming_source(data):
        labelled, dropped = labelled_rows(table, targets)
    try:
        with counting_blanks(model, allowed) as blanks:
            blanks.count(labelled)
            blanks.refuse_empty_columns()
            recounted = model.recount(labelled, respelt(labelled[targets], answers))
    except InputError as error:
        raise InputError(f"{data}{', counting labelled rows' * (len(labelled) < len(table))}: {error}") from error
    return recounted, [*table.attrs.get(NOTICES, ()), *dropped, *blanks.notices()]
