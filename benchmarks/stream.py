"""Predict 100 rows, then learn them: sAnt-Miner beside River's adaptive tree, if River is installed.

python benchmarks/stream.py electricity.csv.gz [setting=value ...]
"""

import ast
import sys
import time
from importlib.util import find_spec
from itertools import product

import numpy as np

from antrules import make_learner, read_table

BATCH, SEEDS = 100, range(1, 9)


def ours(inputs: np.ndarray, labels: np.ndarray, settings: dict, seed: int) -> np.ndarray:
    learner, guesses = make_learner("sant-miner", random_state=seed, **settings), []
    for start in range(0, len(labels), BATCH):
        rows = slice(start, start + BATCH)
        if start:
            guesses.append(learner.predict(inputs[rows]))
        learner.partial_fit(inputs[rows], labels[rows])
    return np.concatenate(guesses)


def adaptive_tree(records: list[dict], labels: list, seed: int) -> np.ndarray:
    from river.tree import HoeffdingAdaptiveTreeClassifier

    learner, guesses = HoeffdingAdaptiveTreeClassifier(seed=seed), []
    for start in range(0, len(labels), BATCH):
        rows = slice(start, start + BATCH)
        if start:
            guesses += [learner.predict_one(record) for record in records[rows]]
        for record, label in zip(records[rows], labels[rows], strict=True):
            learner.learn_one(record, label)
    return np.array(guesses)


def main() -> None:
    table = read_table(sys.argv[1])
    settings = {name: ast.literal_eval(value) for name, value in (setting.split("=") for setting in sys.argv[2:])}
    inputs, labels = table.iloc[:, :-1], table.iloc[:, -1].to_numpy()
    array, records = inputs.to_numpy(), inputs.to_dict("records")
    runs = {"sant-miner": lambda seed: ours(array, labels, settings, seed)}
    ours(array[:500], labels[:500], settings, 0)
    if find_spec("river"):
        import river.tree  # noqa: F401  (not part of the timing)

        runs["River"] = lambda seed: adaptive_tree(records, labels.tolist(), seed)
    results = {name: [] for name in runs}
    for seed, name in product(SEEDS, runs):  # in turns, so that both meet the same load
        started = time.perf_counter()
        results[name].append((np.mean(runs[name](seed) == labels[BATCH:]), time.perf_counter() - started))
    for name, figures in results.items():
        accuracy, seconds = np.mean(figures, axis=0)
        print(f"{name}: {accuracy:.1%} right, {len(labels) / seconds:,.0f} rows a second")


if __name__ == "__main__":
    main()
