"""What `compare` adds to the fits' own time, and what a second worker gains.

python benchmarks/study_harness.py SUITE
"""

import argparse
import tempfile
import time
from pathlib import Path

from antrules import compare
from antrules.study.sources import gather_tables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--algorithm", default="cant-miner-pb")
    parser.add_argument("--tables", default="soybean,credit-g,heart-c,ionosphere,glass,iris")
    parser.add_argument("--seeds", type=int, default=6)
    options = parser.parse_args()
    tables = gather_tables([options.suite / f"{name}.arff" for name in options.tables.split(",")])
    compare(tables[-1], options.algorithm, n_jobs=1)  # load the kernels
    totals = []
    for n_jobs in (1, 2):
        with tempfile.TemporaryDirectory() as folder:
            started = time.perf_counter()
            run = compare(tables, options.algorithm, seeds=options.seeds, n_jobs=n_jobs, output=folder, progress=False)
            totals.append(time.perf_counter() - started)
        fitting = run.results["seconds"].sum()
        print(
            f"{n_jobs} worker(s): {len(run.results)} fits take {fitting:.1f} s; the run takes {totals[-1]:.1f} s, "
            f"{n_jobs * totals[-1] / fitting - 1:.1%} more than its share",
            flush=True,
        )
    print(f"Two workers are {totals[0] / totals[1]:.2f}x as fast, their start included")


if __name__ == "__main__":
    main()
