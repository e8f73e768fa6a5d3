"""What each part of the default learner is worth, at equal time.

python benchmarks/ablation.py SUITE [--seeds 3]

A first pass times each arm, and its rounds are then scaled so that it takes as long as the full method.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from suite import geometric_mean, tables

from antrules import AntRulesClassifier, compare, read_table
from antrules.search.engine.lists.search import Method
from antrules.study.tables import Table

ARMS = {
    "everything": Method(),
    "no pheromone": Method(pheromone=0.0),
    "no polishing": Method(polishing=False),
    "no teacher": Method(teacher=False),
    "no linear teacher": Method(linear_teacher=False),
    "no entropy cuts or refining": Method(entropy_cuts=False, refining=False),
}


def suite_tables(folder: Path) -> list[tuple]:
    read = ((read_table(path), folds) for path, folds in tables(folder, "small"))
    return [(table.iloc[:, :-1], table.iloc[:, -1], folds) for table, folds in read]


def hidden_concepts() -> list[tuple]:
    """Parity of three columns among 30, and a rule with sharp numeric bounds: here the search is the hard part."""
    chance, folds, concepts = np.random.default_rng(0), np.arange(2000) % 5, []
    for _ in range(3):
        table = pd.DataFrame(chance.random((2000, 30)))
        concepts.append((table > 0.5, (table.iloc[:, :3] > 0.5).sum(axis=1) % 2, folds))
        concepts.append((table, ((table[0] > 0.413) & (table[1] < 0.777)) | (table[2] > 0.985), folds))
    return concepts


def measure(method: Method, data: list[tuple], seeds: int, n_folds: int) -> dict:
    AntRulesClassifier._method, means = method, []
    for inputs, labels, folds in data:
        table = Table("table", inputs, labels, folds, tested=range(n_folds))
        fits = compare(table, AntRulesClassifier(), seed=1, seeds=seeds, n_jobs=1, progress=False).results
        means.append(fits[["accuracy", "n_conditions", "cpu_seconds"]].astype(float).mean(skipna=False))
    accuracy, conditions, seconds = np.transpose(means)
    return {
        "accuracy": 100 * accuracy.mean(),
        "conditions": geometric_mean(np.maximum(conditions, 1)),
        "seconds": seconds.mean(),
    }


def at_equal_time(method: Method, data: list[tuple], allowed: float) -> Method:
    fixed, usual = (measure(replace(method, effort=effort), data, 1, 1)["seconds"] for effort in (0.0, 1.0))
    return replace(method, effort=float(np.clip((allowed - fixed) / max(usual - fixed, 1e-6), 0.25, 10)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    for title, data in (("Small suite tables", suite_tables(options.suite)), ("Hidden concepts", hidden_concepts())):
        measure(Method(), data[:2], 1, 1)  # compiles
        allowed, rows = measure(Method(), data, 1, 1)["seconds"], {}
        for name, method in ARMS.items():
            method = method if method == Method() else at_equal_time(method, data, allowed)
            rows[name] = {**measure(method, data, options.seeds, 5), "effort": method.effort}
        print(title, pd.DataFrame(rows).T.to_string(float_format="{:.4g}".format), sep="\n", end="\n\n", flush=True)


if __name__ == "__main__":
    main()
