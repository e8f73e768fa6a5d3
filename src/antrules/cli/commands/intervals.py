import json
from pathlib import Path
from statistics import median_low
from typing import Any

import pandas as pd

from antrules.cli.console import announcing_compilation, notice
from antrules.cli.mining import parse_support, refuse_empty
from antrules.cli.outputs import Output, check_outputs
from antrules.cli.tables import Data, Reading, read_options
from antrules.errors import InputError
from antrules.export.plots.figures import save_figure
from antrules.export.plots.timeline import plot_timeline
from antrules.io.files import atomic_write
from antrules.io.writing import write_csv
from antrules.patterns.intervals.database import DAY, read_intervals
from antrules.patterns.intervals.density import TimeDensity
from antrules.patterns.intervals.mining import mine_intervals
from antrules.patterns.intervals.readings import intervals_from_power
from antrules.patterns.intervals.results import IntervalPatterns
from antrules.patterns.settings import MAX_PATTERNS, Kind


def intervals(
    file: Data,
    /,
    *,
    min_support: str,
    output: Output = None,
    kind: Kind = "frequent",
    max_intervals: int = 4,
    max_span: float | None = None,
    max_distance: float | None = None,
    max_patterns: int = MAX_PATTERNS,
    window: float | None = None,
    day_start: float = 0,
    time_format: str | None = None,
    threshold: float | None = None,
    min_off: float = 0,
    min_on: float = 0,
    plot: Path | None = None,
    pattern: str | None = None,
    reading: Reading | None = None,
) -> None:
    """Find how intervals, such as appliance use, are arranged day after day, and write a row for each pattern.

    Args:
        file: A table with label, start and end; or, with --threshold, with label, time and power.
        min_support: A count of days or sequences (20) or a share of them (0.2 or 20%).
        output: Write here instead of to standard output. A name ending in .json also gets every endpoint's times.
        kind: Closed patterns have no extension of equal support; maximal ones have no frequent extension.
        max_intervals: The most intervals in a pattern.
        max_span: The most time from first start to last end. Dates count in seconds.
        max_distance: The furthest apart that two labels may be; 0 means the same location.
        max_patterns: Stop with an error if there are more.
        window: The length of a sequence, where no column names them. A day, for dates.
        day_start: The hour at which a day begins.
        time_format: How the times are written, if unusually, in strptime's codes: %d-%m-%Y:%H.%M.
        threshold: The power above which an appliance is on.
        min_off: Join pauses up to this long.
        min_on: Drop runs shorter than this.
        plot: Draw a timeline (.png, .svg or .pdf).
        pattern: Draw only this pattern's occurrences.
    """
    check_outputs([output, plot], [file])
    if (threshold is None and (min_off or min_on)) or (pattern and not plot):
        raise InputError("--min-off and --min-on need --threshold, and --pattern needs --plot")
    options = read_options(reading) | {"time_format": time_format}
    source = file if threshold is None else intervals_from_power(file, threshold, min_off, min_on, **options)
    data = read_intervals(source, window, day_start, **options)
    for message in data.notices:
        notice(message)
    refuse_empty(file, len(data), "intervals")
    limits: dict[str, Any] = {"max_span": max_span, "max_distance": max_distance, "max_patterns": max_patterns}
    with announcing_compilation():
        found = mine_intervals(data, parse_support(min_support), kind, max_intervals=max_intervals, **limits)
        if output is not None and output.suffix.lower() == ".json":
            _write_json(found, output)
        else:
            write_csv(found.to_frame().assign(median_times=[_medians(found, row) for row in range(len(found))]), output)
        if plot:
            drawn = found.occurrences(pattern) if pattern else data.to_frame()
            save_figure(plot_timeline(drawn, data.day_start, pattern or ""), plot)
    notice(f"{len(found):,} {kind} patterns in {len(data):,} sequences.")


def _medians(found: IntervalPatterns, row: int) -> str:
    def shown(time: float) -> str:
        if found.data.day_start is None:
            return f"{time:.15g}"
        return "{:02}:{:02}".format(*divmod(int((time + found.data.day_start) % DAY) // 60, 60))

    return "; ".join(f"{name} {shown(median_low(times.tolist()))}" for name, times in found.endpoint_times(row).items())


def _write_json(found: IntervalPatterns, path: Path) -> None:
    with atomic_write(path) as stream:
        stream.write("[")
        for row, measures in enumerate(found.to_frame().to_dict("records")):
            record = {name: None if pd.isna(value) else value for name, value in measures.items()}
            record["endpoints"] = {
                name: {"times": times.tolist(), "bandwidth": TimeDensity(times).bandwidth}
                for name, times in found.endpoint_times(row).items()
            }
            stream.write(("," if row else "") + "\n" + json.dumps(record, ensure_ascii=False))
        stream.write("\n]\n")
