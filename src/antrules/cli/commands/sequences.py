from collections.abc import Hashable
from typing import Literal

import numpy as np
import pandas as pd

from antrules.cli.console import announcing_compilation, notice
from antrules.cli.mining import announcing_skipped, is_table, parse_support, refuse_empty
from antrules.cli.outputs import Output, check_outputs
from antrules.cli.tables import Data, Reading, read_options
from antrules.errors import InputError, unknown_name
from antrules.io.writing import write_csv
from antrules.patterns.sequences.constraints import Timing
from antrules.patterns.sequences.database import SequenceDatabase
from antrules.patterns.sequences.matching import Matcher
from antrules.patterns.sequences.mining import mine_sequences
from antrules.patterns.sequences.spmf import read_spmf, write_spmf
from antrules.patterns.sequences.tables import read_sequences
from antrules.patterns.sequences.text import pattern_text
from antrules.patterns.settings import MAX_PATTERNS, Kind


def sequences(
    file: Data,
    /,
    *,
    min_support: str,
    output: Output = None,
    kind: Kind = "frequent",
    min_length: int = 1,
    max_length: int | None = None,
    required: tuple[str, ...] = (),
    max_gap: int | None = None,
    min_interval: float | None = None,
    max_interval: float | None = None,
    max_span: float | None = None,
    max_patterns: int = MAX_PATTERNS,
    jobs: int = -1,
    ids: bool = False,
    input_format: Literal["spmf", "table"] | None = None,
    sequence: str = "sequence",
    item: str = "item",
    time: str = "time",
    time_format: str | None = None,
    keep_order: bool = False,
    reading: Reading | None = None,
) -> None:
    """Find the ordered patterns that many sequences share, and write a row for each.

    Args:
        file: Sequences in SPMF's format, or a table with columns sequence, time and item.
        min_support: A count of sequences (20) or a share of them (0.2 or 20%).
        output: Write here instead of to standard output. A name ending in .txt or .spmf gets SPMF's format.
        kind: Closed patterns have no extension of equal support; maximal ones have no frequent extension.
        min_length: The fewest items in a pattern.
        max_length: The most items in a pattern.
        required: An item that every pattern must hold. May be repeated.
        max_gap: The most positions between neighbouring itemsets; 1 means adjacent.
        min_interval: The least time between neighbouring itemsets. Dates count in seconds.
        max_interval: The most time between neighbouring itemsets.
        max_span: The most time, or positions, from the first itemset to the last.
        max_patterns: Stop with an error if there are more.
        jobs: Threads; -1 uses every core.
        ids: Also list the sequences that contain each pattern.
        input_format: By default, the file's extension decides.
        sequence: The table's column of sequence names.
        item: The table's column of items.
        time: The table's column of times.
        time_format: How the times are written, if unusually, in strptime's codes: %d-%m-%Y:%H.%M.
        keep_order: Take the rows in the order given, without a time.
    """
    check_outputs([output], [file])
    support = parse_support(min_support)
    timing = Timing(max_gap, min_interval, max_interval, max_span)
    with announcing_compilation():
        if input_format == "table" if input_format else is_table(file):
            with announcing_skipped():
                data = read_sequences(
                    file, sequence, item, time, keep_order, time_format=time_format, **read_options(reading)
                )
        else:
            data = read_spmf(file)
        refuse_empty(file, len(data), "sequences")
        found = mine_sequences(
            data,
            support,
            kind,
            min_length=min_length,
            max_length=max_length,
            required=[_item(data, name) for name in required],
            max_patterns=max_patterns,
            n_jobs=jobs,
            **vars(timing),
        )
        if ids:
            if found["support"].sum() > 20 * max_patterns:
                raise InputError("there are too many sequence ids to list; raise --min-support")
            matcher = Matcher(data, found["pattern"].tolist(), timing)
            holders = (np.flatnonzero(matcher.holders(pattern)) for pattern in found["pattern"])
            found["sequences"] = np.fromiter(holders, object, len(found))
    if output is not None and output.suffix.lower() in (".txt", ".spmf"):
        write_spmf(found, output, data)
    else:
        write_csv(_as_text(found, data), output)
    notice(f"{len(found):,} {kind} patterns in {len(data):,} sequences.")


def _item(data: SequenceDatabase, name: str) -> Hashable:
    known = {str(label): label for label in data.labels}
    if name not in known:
        raise unknown_name("item", name, known)
    return known[name]


def _as_text(found: pd.DataFrame, data: SequenceDatabase) -> pd.DataFrame:
    table = found.assign(pattern=[pattern_text(pattern) for pattern in found["pattern"]])
    if "sequences" in found:
        names = [str(name) for name in data.names or range(len(data))]
        table["sequences"] = ["; ".join([names[at] for at in holders]) for holders in found["sequences"]]
    return table
