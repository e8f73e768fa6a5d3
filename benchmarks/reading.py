"""Time reading and scoring a million rows, and the start-up of the commands: python benchmarks/reading.py"""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from command_time import command_seconds

from antrules import load, read_table

N_ROWS = 1_000_000


def best_seconds(action, repeats=3):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return min(times)


def generated():
    random = np.random.default_rng(0)

    def words(*levels):
        return pl.Series(levels).gather(random.integers(len(levels), size=N_ROWS))

    table = pl.DataFrame(
        {
            "age": random.integers(18, 90, N_ROWS),
            "income": random.integers(200_000, size=N_ROWS),
            "debt": random.uniform(0, 80, N_ROWS).round(2),
            "score": random.normal(size=N_ROWS),
            "housing": words("own", "rent", "free"),
            "purpose": words("new car", "used car", "furniture", "education", "small business"),
            "branch": words(*(f"branch {number}" for number in range(200))),
        }
    )
    is_bad = (pl.col("debt") > 60) | ((pl.col("housing") == "rent") & (pl.col("purpose") != "education"))
    return table.with_columns(outcome=pl.when(is_bad).then(pl.lit("bad")).otherwise(pl.lit("good")))


def main(folder):
    large, small, model = (str(folder / name) for name in ("large.csv", "small.csv", "model.json"))
    table = generated()
    table.write_csv(large)
    table.head(1000).write_csv(small)
    wide = str(folder / "wide.csv")
    pl.DataFrame(np.random.default_rng(0).normal(size=(1000, 5000)).round(3)).write_csv(wide)
    for name, path in {"a million rows": large, "5,000 columns": wide}.items():
        ours = best_seconds(partial(read_table, path), 5)
        theirs = best_seconds(partial(pd.read_csv, path), 5)
        print(f"{name}: read_table {ours:.3f} s, pandas.read_csv {theirs:.3f} s: {ours / theirs:.2f} times")
    print(f"antrules fit, 1,000 rows: {min(command_seconds('fit', small, '-o', model) for _ in range(2)):.2f} s")
    print(f"antrules predict, 1,000 rows: {min(command_seconds('predict', model, small) for _ in range(3)):.2f} s")
    print(f"antrules predict, a million rows: {command_seconds('predict', model, large):.2f} s")
    plain, rules = pd.read_csv(large), load(model)
    frames = {"categorical": read_table(large), "pandas str": plain, "polars String": table}
    frames["pandas object"] = plain.astype({"housing": object, "purpose": object})
    for name, frame in frames.items():
        print(f"predict, {name}: {best_seconds(partial(rules.predict, frame)):.3f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
