from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from antrules.cli.console import notice
from antrules.cli.outputs import Output, check_outputs
from antrules.cli.scoring import counting_blanks
from antrules.cli.tables import Reading, naming_source, read_options
from antrules.data.checks import UnseenCategories
from antrules.data.frames import NOTICES
from antrules.errors import InputError, listing
from antrules.io.reading import read_batches
from antrules.io.writing import table_writer
from antrules.model.base import Classifier, Model
from antrules.model.storage.loading import load


def predict(
    model: Path,
    data: Path,
    /,
    *,
    output: Output = None,
    keep: Sequence[str] = (),
    probabilities: bool = False,
    allow_blank: Sequence[str] = (),
    reading: Reading | None = None,
) -> None:
    """Write each row's prediction, and the number of the rule that decided it.

    Args:
        model: A saved model, or a text file of rules.
        data: The table to score; - is standard input. CSV and Parquet may be larger than memory.
        output: Write here instead of to standard output: CSV, or what the name ends in (.tsv, .gz, .parquet, .xlsx).
        keep: A column to copy into the result, such as the key. May be repeated.
        probabilities: Add each class's probability.
        allow_blank: A column that may be blank throughout, although it never was in training. May be repeated.
    """
    check_outputs([output], [model, data])
    loaded = load(model)
    if probabilities and not isinstance(loaded, Classifier):
        raise InputError(f"a {loaded.kind} model has no class probabilities")
    unseen = UnseenCategories(loaded.schema, loaded.used_columns)
    notices: dict[str, None] = {}
    batches = read_batches(data, loaded.schema, loaded.used_columns, keep, **read_options(reading))
    with table_writer(output) as writer, counting_blanks(loaded, allow_blank) as blanks:
        for table, kept, is_last in batches:
            notices |= dict.fromkeys(table.attrs.get(NOTICES, ()))
            with naming_source(data):
                unseen.count(table)
                blanks.count(table)
                if is_last:
                    blanks.refuse_empty_columns()
                results = _results(loaded, table, probabilities)
            if clashing := [name for name in kept if name in results]:
                raise InputError(f"cannot keep {listing(clashing)}: the result has a column of that name")
            writer.write(pd.concat([kept, results], axis=1))
    for message in (*notices, *unseen.notices(), *blanks.notices()):
        notice(message)
    if writer.n_guarded:
        notice(
            f"{writer.n_guarded:,} cell(s) that a spreadsheet would run as formulas got a leading apostrophe. "
            "Output named .xlsx or .parquet is exact."
        )


def _results(model: Model, table: pd.DataFrame, probabilities: bool) -> pd.DataFrame:
    explained = model.explain(table)
    if not isinstance(model, Classifier):
        return explained.drop(columns="text")
    results = explained[["prediction", "rule"]]
    if not probabilities:
        return results
    names = [f"probability({label})" for label in model.target.classes]
    return results.join(pd.DataFrame(model.predict_proba(table), columns=names))
