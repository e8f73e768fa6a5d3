"""False alerts, and planted faults found, when a model learnt from half of a table monitors the other half.

python benchmarks/monitoring.py FIELD --halves 20

FIELD has NAME.csv.gz files, and a tables.csv that gives each table's kind: risk, amount or survival. Each fault is
planted in one column, drawn from those that the rules use. It is found if there is an alert without the labels.
"""

import argparse
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from antrules import make_learner, monitor, read_table
from antrules.data.dataset import make_dataset
from antrules.model.profile import with_profile
from antrules.model.storage.loading import from_text

LEARNERS = {
    "list": {"risk": ("antrules", {"aim": "ranking"}), "amount": ("ant-miner-reg", {})},
    "scorecard": {"risk": ("scorecard", {}), "amount": ("scorecard-reg", {}), "survival": ("scorecard-survival", {})},
}
# Miles, pounds, months and cents, or the other way round.
UNITS = (1.609, 2.205, 12, 100)
# A shifted population keeps all of one side of a column, and this share of the other.
KEPT = 1 / 3


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("field", type=Path)
    parser.add_argument("--halves", type=int, default=20, help="random splits of each table")
    parser.add_argument("--shape", choices=list(LEARNERS), action="append")
    parser.add_argument("--kind", choices=["risk", "amount", "survival"], action="append")
    parser.add_argument("--csv", type=Path, help="write a row for each trial")
    return parser.parse_args()


def faults(X: pd.DataFrame, used: tuple[str, ...], random: np.random.Generator) -> Iterator[tuple]:
    """Each fault's name, the column that has it, and the faulty table."""
    if measures := [name for name in used if X[name].dtype.kind in "iuf" and X[name].nunique() > 10]:
        name = random.choice(measures)
        factor = random.choice(UNITS) ** random.choice([-1, 1])
        yield "changed unit", name, X.assign(**{name: X[name] * factor})
    if categories := [name for name in used if isinstance(X[name].dtype, pd.CategoricalDtype)]:
        name = random.choice(categories)
        shares = X[name].value_counts(normalize=True)
        value = random.choice(shares.index[shares >= 0.01])
        yield "renamed category", name, X.assign(**{name: X[name].cat.rename_categories({value: "renamed"})})
    if used:
        name = random.choice(used)
        yield "dead: blank", name, X.assign(**{name: X[name].where(np.zeros(len(X), bool))})
        name = random.choice(used)
        yield "dead: constant", name, X.assign(**{name: X[name].mode().iloc[0]})
    if sided := [name for name in used if 0.2 <= upper_side(X[name]).mean() <= 0.8]:
        name = random.choice(sided)
        is_favoured = upper_side(X[name]) == (random.random() < 0.5)
        yield "shifted population", name, X[is_favoured | (random.random(len(X)) < KEPT)]


def upper_side(column: pd.Series) -> np.ndarray:
    numbers = column.cat.codes if isinstance(column.dtype, pd.CategoricalDtype) else column.astype(float)
    sides = (numbers > numbers.median(), numbers >= numbers.median())
    return min(sides, key=lambda side: abs(side.mean() - 0.5)).to_numpy()


def trials(table: pd.DataFrame, kind: str, shape: str, seed: int) -> Iterator[tuple]:
    random = np.random.default_rng(seed)
    n_targets = 2 if kind == "survival" else 1
    X = table.iloc[:, :-n_targets]
    y = table.iloc[:, -n_targets:].squeeze(axis=1)
    is_new = random.permutation(len(X)) % 2 == 0
    algorithm, settings = LEARNERS[shape][kind]
    model = make_learner(algorithm, random_state=seed, n_jobs=1, **settings).fit(X[~is_new], y[~is_new]).model_
    new = X[is_new]
    labelled = monitor(model, new, y[is_new], order=random.integers(12, size=len(new)))
    yield "none", None, monitor(model, new).alerts
    yield "none, with labels", None, monitor(model, new, y[is_new]).alerts
    yield "none, with labels, in 12 periods", None, labelled.alerts
    yield "none, 50 rows", None, monitor(model, new.sample(50, random_state=seed)).alerts
    yield "none, model as text", None, monitor(from_text(model.to_text()), new).alerts
    for fault, name, faulty in faults(new, model.used_columns, random):
        yield fault, name, monitor(model, faulty).alerts


def profile_share(table: pd.DataFrame, algorithm: str) -> float:
    """The share of a default fit's CPU time that goes on the profile. Each is the least of three runs."""

    def seconds(work) -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    X = table.iloc[:, :-1]
    y = table.iloc[:, -1]
    learner = make_learner(algorithm, random_state=0, n_jobs=1)
    fitting = min(seconds(lambda: learner.fit(X, y)) for _ in range(3))
    dataset = make_dataset(X, y)
    model = learner.model_.with_schema(dataset.schema)
    return min(seconds(lambda: with_profile(model, dataset)) for _ in range(3)) / fitting


def main() -> None:
    options = parse_arguments()
    warnings.simplefilter("ignore")
    rows = []
    costs = []
    for name, kind in pd.read_csv(options.field / "tables.csv")[["table", "kind"]].to_numpy():
        shapes = [shape for shape in options.shape or LEARNERS if kind in LEARNERS[shape]]
        table = read_table(options.field / f"{name}.csv.gz")
        for shape in shapes if kind in (options.kind or [kind]) else ():
            if kind == "risk":
                costs.append(profile_share(table, LEARNERS[shape][kind][0]))
            for seed in range(options.halves):
                for fault, column, alerts in trials(table, kind, shape, seed):
                    first = alerts[0].message if alerts else ""
                    rows.append([name, shape, seed, fault, column, bool(alerts), first])
    results = pd.DataFrame(rows, columns=["table", "shape", "seed", "fault", "column", "alert", "message"])
    if options.csv:
        results.to_csv(options.csv, index=False)
    shares = results.groupby(["fault", "shape"])["alert"].agg(lambda found: f"{found.mean():.1%} of {len(found)}")
    print(shares.unstack().to_string())
    if costs:
        print(f"The profile takes {np.median(costs):.1%} of a default fit (median), and at most {max(costs):.1%}.")


if __name__ == "__main__":
    main()
