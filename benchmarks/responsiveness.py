"""Start-up times of the commands, the wait after Ctrl-C, and the gain from a second thread.

python benchmarks/responsiveness.py SUITE
"""

import _thread
import sys
import tempfile
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from command_time import command_seconds

from antrules import make_learner, read_table

THREADED = (
    ("cant-miner-pb", "segment"),
    ("cant-miner-pb", "spambase"),
    ("cant-miner-pb-unordered", "vehicle"),
    ("cant-miner", "spambase"),
    ("cant-miner2", "letter"),
    ("ant-miner-pb-ma", "magic"),
    ("ant-miner-plus", "soybean"),
)


def start_up(suite: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        read_table(suite / "credit-g.arff").to_csv(Path(folder, "credit.csv"), index=False)
        seconds = partial(command_seconds, folder=folder, cache=folder)
        print(f"First demo, with an empty cache: {seconds('demo'):.1f} s")
        for command in (("fit", "credit.csv", "-o", "model.json"), ("predict", "model.json", "credit.csv")):
            print(f"{command[0]} on 1,000 rows: {sorted(seconds(*command) for _ in range(3))[1]:.2f} s")


def fit_seconds(name: str, table, n_jobs: int) -> float:
    started = time.perf_counter()
    make_learner(name, random_state=1, n_jobs=n_jobs).fit(table.iloc[:, :-1], table.iloc[:, -1])
    return time.perf_counter() - started


def main() -> None:
    suite = Path(sys.argv[1])
    start_up(suite)
    for name, stem in THREADED:
        table = read_table(suite / f"{stem}.arff")
        fit_seconds(name, table.sample(100, random_state=0), 1)
        one, two = (fit_seconds(name, table, n_jobs) for n_jobs in (1, 2))
        print(f"{name} on {stem}: {one:.2f} s on one thread, {one / two:.2f}x as fast on two", flush=True)
    table, started = read_table(suite / "letter.arff"), time.perf_counter()
    threading.Timer(1, _thread.interrupt_main).start()
    with suppress(KeyboardInterrupt):
        fit_seconds("cant-miner-pb", table, 2)
    print(f"Ctrl-C stops cant-miner-pb on letter in {time.perf_counter() - started - 1:.2f} s")


if __name__ == "__main__":
    main()
