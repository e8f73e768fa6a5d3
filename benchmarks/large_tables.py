"""Fit and score a Parquet folder of 20 columns, beside what DuckDB takes to read and to copy it.

    python benchmarks/large_tables.py FOLDER [--rows 10000000 100000000]

100 million rows need about 6 GB in FOLDER. They are deleted afterwards. Each command runs in a process of its own.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import antrules

FILE_ROWS = 1_000_000
NOISE = 0.02
PLANTED = "(x0 > 0.8 AND c0 = 'b') OR (x1 <= 0.1 AND n0 > 60) OR (c1 = 'e' AND x2 > 0.9)"
PLANTED_COLUMNS = {"x0", "x1", "x2", "n0", "c0", "c1"}
# The planted rules count as found if the model differs from them on no more than this share of the rows.
MOST_DISAGREEMENT = 0.001
MOST_MEMORY = 2e9


class Cost(NamedTuple):
    wall: float
    cpu: float
    memory: float


def write_part(path: Path, seed: int) -> None:
    random = np.random.default_rng(seed)
    columns = {f"x{at}": random.random(FILE_ROWS, np.float32) for at in range(10)}
    columns |= {f"n{at}": random.integers(0, 100, FILE_ROWS, np.int32) for at in range(5)}
    letters = pa.array(list("abcdef"))
    columns |= {f"c{at}": letters.take(random.integers(0, 6, FILE_ROWS)) for at in range(4)}
    rows = pa.table(columns)
    is_bad = duckdb.from_arrow(rows).project(f"{PLANTED} AS bad").fetchnumpy()["bad"]
    labels = pa.array(["good", "bad"]).take((is_bad ^ (random.random(FILE_ROWS) < NOISE)).astype(np.int8))
    repeating = [name for name in rows.column_names if name[0] != "x"]
    table = rows.append_column("outcome", labels)
    pq.write_table(table, path, row_group_size=125_000, use_dictionary=[*repeating, "outcome"])


def measured(*arguments: object) -> Cost:
    """A child's peak memory starts at its parent's, so a small process launches it."""
    with ProcessPoolExecutor(1, get_context("spawn")) as launcher:
        return launcher.submit(launch, *arguments).result()


def launch(*arguments: object) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed")
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def in_duckdb(statement: str) -> Cost:
    return measured("-c", "import duckdb, sys; duckdb.connect().execute(sys.argv[1]).fetchall()", statement)


def check_model(model: "antrules.RuleModel", files: str, scores: Path) -> None:
    """Against the scores that were written, and a query that owes nothing to the model."""
    cells = duckdb.sql(
        f"SELECT rule, outcome, count(*), count(*) FILTER ((prediction = 'bad') <> ({PLANTED})) "
        f"FROM '{scores}' POSITIONAL JOIN '{files}' GROUP BY ALL"
    ).fetchall()
    counts = np.zeros((model.n_rules, 2))
    for rule, label, n_rows, _ in cells:
        counts[rule - 1, model.target.classes.index(label)] = n_rows
    disagreement = sum(cell[-1] for cell in cells) / counts.sum()
    is_found = set(model.used_columns) == PLANTED_COLUMNS and disagreement <= MOST_DISAGREEMENT
    print(f"  planted rules found: {is_found} ({model.n_conditions} conditions, {disagreement:.4%} of rows differ)")
    print(f"  counts exact: {counts.tolist() == [list(rule.counts) for rule in model.rules]}")


def run_size(home: Path, n_rows: int) -> None:
    folder = home / "table"
    folder.mkdir(exist_ok=True)
    for number in range(n_rows // FILE_ROWS):
        if not (part := folder / f"part-{number:04}.parquet").exists():
            write_part(part, number)
    files = f"{folder}/*.parquet"
    saved = home / "model.json"
    scores = home / "scores.parquet"
    # A minimum or a count could be answered from the files' statistics.
    costs = {"DuckDB reads": in_duckdb(f"SELECT bit_xor(hash(COLUMNS(*))) FROM '{files}'")}
    costs["fit"] = measured("-m", "antrules", "fit", folder, "-o", saved)
    model = antrules.load(saved)
    needed = ", ".join(model.used_columns)
    costs["DuckDB copies"] = in_duckdb(f"COPY (SELECT {needed} FROM '{files}') TO '{home}/copy.parquet'")
    costs["predict"] = measured("-m", "antrules", "predict", saved, folder, "-o", scores)
    print(f"{n_rows:,} rows\n{model}")
    for name, cost in costs.items():
        print(f"  {name:<14} {cost.wall:6.1f} s wall {cost.cpu:6.1f} s CPU {cost.memory / 1e6:6.0f} MB")
    for ours, theirs, most in (("fit", "DuckDB reads", 3), ("predict", "DuckDB copies", 2)):
        wall = costs[ours].wall / costs[theirs].wall
        cpu = costs[ours].cpu / costs[theirs].cpu
        print(f"  {ours} / {theirs}: {wall:.2f} wall, {cpu:.2f} CPU (at most {most} at 100 million rows)")
    print(f"  fit stays under 2 GB: {costs['fit'].memory < MOST_MEMORY}", flush=True)
    check_model(model, files, scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000_000, 100_000_000])
    arguments = parser.parse_args()
    measured("-m", "antrules", "demo")  # so that compiling is not timed
    with tempfile.TemporaryDirectory(dir=arguments.folder) as home:
        for n_rows in sorted(arguments.rows):
            run_size(Path(home), n_rows)


if __name__ == "__main__":
    main()
