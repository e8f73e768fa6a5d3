from pathlib import Path

from antrules.cli.console import notice
from antrules.cli.findings import check_page, write_page
from antrules.cli.outputs import Output
from antrules.cli.tables import Data, Reading, naming_source, read_options
from antrules.data.frames import NOTICES
from antrules.io.reading import read_batches
from antrules.model.storage.loading import load
from antrules.monitoring.drift.counting import Counter
from antrules.monitoring.drift.display import drift_page
from antrules.monitoring.drift.plan import plan_for
from antrules.monitoring.drift.results import LABELS_UNUSED, assess
from antrules.study.labels import label_columns, with_labels

ALERTED = 1


def monitor(
    model: Path,
    data: Data,
    /,
    *,
    order: str | None = None,
    period: str | None = None,
    target: str | None = None,
    output: Output = None,
    json: bool = False,
    reading: Reading | None = None,
) -> int:
    """Check that new rows are like those that a model learnt from. The exit status is 1 on an alert.

    Args:
        model: A saved model, or a text file of rules.
        data: The new rows, with or without labels; - is standard input. CSV and Parquet may be larger than memory.
        order: The column of dates, numbers or periods. Each period is then checked too.
        period: For dates: day, week, month, quarter or year. By default, the shortest that gives at most 36 periods.
        target: The column of labels, if its name is not that in training.
        output: Also write the results here: as a page if the name ends in .html, as JSON if in .json, or else as text.
        json: Print the results as JSON.
    """
    check_page(output, [model, data])
    loaded = load(model)
    plan = plan_for(loaded)
    counter = Counter(plan, period)
    targets = [*loaded.target_columns[:-1], target or loaded.target_columns[-1]]
    schema = with_labels(loaded.schema, label_columns(loaded, targets))
    needed = [*loaded.used_columns, *filter(None, [order, target])]
    notices = dict.fromkeys([LABELS_UNUSED] * bool(target and not plan.has_rates))
    for table, _, _ in read_batches(data, schema, needed, optional=targets * plan.has_rates, **read_options(reading)):
        notices |= dict.fromkeys(table.attrs.get(NOTICES, ()))
        is_labelled = set(targets) <= set(table.columns)
        with naming_source(data):
            counter.add(table, table[targets] if is_labelled else None, table[order] if order else None)
    with naming_source(data):
        results = assess(plan, counter.counts(), list(notices))
    write_page(drift_page(results), results.to_dict(), output, json)
    for message in results.notices:
        notice(message)
    return ALERTED if results.alerts else 0
