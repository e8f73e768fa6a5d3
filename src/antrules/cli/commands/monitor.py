from pathlib import Path

from antrules.cli import scoring
from antrules.cli.console import notice
from antrules.cli.findings import check_page, write_page
from antrules.cli.outputs import Output
from antrules.cli.tables import Data, Reading, naming_source, read_options
from antrules.io.engines.opening import in_engine
from antrules.model.storage.loading import load
from antrules.monitoring.drift.counting import Counter
from antrules.monitoring.drift.display import drift_page
from antrules.monitoring.drift.plan import plan_for
from antrules.monitoring.drift.results import LABELS_UNUSED, assess
from antrules.monitoring.drift.sources import count_source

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
        data: The new rows, with or without labels; - is standard input. They may be larger than memory.
        order: The column of dates, numbers or periods. Each period is then checked too.
        period: For dates: day, week, month, quarter or year. By default, the shortest that gives at most 36 periods.
        target: The column of labels, if its name is not that in training.
        output: Also write the results here: as a page if the name ends in .html, as JSON if in .json, or else as text.
        json: Print the results as JSON.
    """
    check_page(output, [model, data])
    loaded = load(model)
    plan = plan_for(loaded)
    targets = [*loaded.target_columns[:-1], target or loaded.target_columns[-1]]
    options = read_options(reading)
    with in_engine(data, reading or Reading(), loaded.schema) as engine:
        counter = Counter(plan, period)
        is_large = engine is not None and engine.n_rows >= scoring.FEWEST_IN_PLACE
        with naming_source(data):
            notices = count_source(counter, engine or data, targets, bool(target), order, is_large, options)
            results = assess(plan, counter.counts(), [LABELS_UNUSED] * bool(target and not plan.has_rates) + notices)
    write_page(drift_page(results), results.to_dict(), output, json)
    for message in results.notices:
        notice(message)
    return ALERTED if results.alerts else 0
