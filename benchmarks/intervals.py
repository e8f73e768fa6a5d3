"""Time the interval miner, and check its counts and ranking: python benchmarks/intervals.py FOLDER"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from antrules.patterns import mine_intervals, read_intervals

# The minimum support, and the patterns of one, two, ... intervals that plain enumeration finds.
CASES = {
    "asl_bu_1.csv.gz": (88, [43, 76, 8]),
    "ordonez_b.csv": (18, [9, 70]),
    "tracebase_week.csv": (6, [14, 174]),
}


def show_ranking(folder):
    """The leading pairs of appliances, beside the correlation of their use minute by minute."""
    data = read_intervals(Path(folder, "tracebase_week.csv"))
    is_on = np.zeros((1440 * (len(data) + 1), len(data.labels)))
    for day, label, start, end in data.intervals[["sequence", "label", "start", "end"]].itertuples(index=False):
        is_on[1440 * day + int(start // 60) : 1440 * day + int(end // 60) + 1, label] = 1
    correlations = pd.DataFrame(is_on, columns=data.labels).corr()
    print("\n| Relation | Excess | Together | Correlation |")
    for row in mine_intervals(data, 6, max_intervals=2).to_frame().head(12).itertuples():
        first, *_, second = row.relations.split()
        print(f"| {row.relations} | {row.excess:.2f} | {row.together:.2f} | {correlations[first][second]:.2f} |")


def main(folder):
    print("| File | Sequences | Minimum | Patterns by size | Closed | Seconds |")
    for name, (minimum, expected) in CASES.items():
        for _ in range(2):  # the first run loads the compiled code
            start = time.perf_counter()
            data = read_intervals(Path(folder, name))
            counts = mine_intervals(data, minimum).to_frame().groupby("intervals").size().tolist()
            seconds = time.perf_counter() - start
        n_closed = len(mine_intervals(data, minimum, "closed"))
        print(f"| {name} | {len(data)} | {minimum} | {counts} | {n_closed} | {seconds:.2f} |")
        if counts[: len(expected)] != expected:
            sys.exit(f"expected {expected}")


if __name__ == "__main__":
    main(sys.argv[1])
    show_ranking(sys.argv[1])
