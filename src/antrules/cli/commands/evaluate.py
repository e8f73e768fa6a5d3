from collections.abc import Sequence
from pathlib import Path

from antrules.cli import figures
from antrules.cli.console import notice
from antrules.cli.labelled import score_file
from antrules.cli.tables import Data, Reading
from antrules.io.sources import source_name
from antrules.model.storage.loading import load


def evaluate(
    model: Path,
    data: Data,
    /,
    *,
    target: str | None = None,
    weight: str | None = None,
    group: str | None = None,
    protected: Sequence[str] = (),
    allow_blank: Sequence[str] = (),
    json: bool = False,
    reading: Reading | None = None,
) -> None:
    """Score a model on a labelled table: accuracy, gains, calibration, cut-offs and each rule's record.

    Args:
        model: A saved model, or a text file of rules.
        data: Rows that the model has not seen, with their labels; - is standard input.
        target: The column of labels, if its name is not that in training.
        weight: The column of weights or counts.
        group: The column that names each row's patient or customer, so that intervals allow for it.
        protected: A column, such as sex, whose groups to compare. May be repeated.
        allow_blank: A column that may be blank throughout, although it never was in training. May be repeated.
        json: Print the results as JSON.
    """
    scored = score_file(
        load(model),
        data,
        reading,
        target=target,
        weight=weight,
        group=group,
        protected=protected,
        allow_blank=allow_blank,
    )
    results = scored.results
    if json:
        figures.print_json({**results.to_dict(), "unseen": scored.unseen, "notices": scored.notices})
    else:
        lines = figures.summary(results, f"the {results.n_rows} rows of {source_name(data)}")
        print(*lines, *figures.details(results), sep="\n", flush=True)
    for message in scored.notices:
        notice(message)
