from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from antrules.cli.console import notice
from antrules.cli.outputs import Output, check_outputs
from antrules.cli.tables import Reading, read_options
from antrules.data.checks import UnseenCategories
from antrules.data.frames import NOTICES
from antrules.errors import InputError, listing
from antrules.io.reading import read_batches
from antrules.io.writing import csv_writer
from antrules.model.base import Classifier, Model
from antrules.model.storage.files import load


def predict(
    model: Path,
    data: Path,
    /,
    *,
    output: Output = None,
    keep: Sequence[str] = (),
    probabilities: bool = False,
    reading: Reading | None = None,
) -> None:
    """Write each row's prediction, and the number of the rule that decided it, as CSV.

    Args:
        model: A saved model, or a text file of rules.
        data: The table to score; - is standard input. CSV and Parquet may be larger than memory.
        output: Write here instead of to standard output.
        keep: A column to copy into the result, such as the key. May be repeated.
        probabilities: Add each class's probability.
    """
    check_outputs([output], [model, data])
    loaded = load(model)
    if probabilities and not isinstance(loaded, Classifier):
        raise InputError(f"a {loaded.kind} model has no class probabilities")
    unseen = UnseenCategories(loaded.schema, loaded.used_columns)
    notices: dict[str, None] = {}
    with csv_writer(output) as write:
        for table, kept in read_batches(data, loaded.schema, loaded.used_columns, keep, **read_options(reading)):
            notices |= dict.fromkeys(table.attrs.get(NOTICES, ()))
            unseen.count(table)
            results = _results(loaded, table, probabilities)
            if clashing := [name for name in kept if name in results]:
                raise InputError(f"cannot keep {listing(clashing)}: the result has a column of that name")
            write(pd.concat([kept, results], axis=1))
    for message in (*notices, *unseen.notices()):
        notice(message)


def _results(model: Model, table: pd.DataFrame, probabilities: bool) -> pd.DataFrame:
    explained = model.explain(table)
    if not isinstance(model, Classifier):
        return explained.drop(columns="text")
    results = explained[["prediction", "rule"]]
    if not probabilities:
        return results
    names = [f"probability({label})" for label in model.target.classes]
    return results.join(pd.DataFrame(model.predict_proba(table), columns=names))
