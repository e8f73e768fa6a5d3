"""What the scorecard's and the default list's claims rest on, beyond the fixed folds of field.py.

python benchmarks/scorecards.py FIELD ablation     each part of the search, at equal time
python benchmarks/scorecards.py FIELD steadiness   rules shared by two 95% samples, and models of random labels
python benchmarks/scorecards.py FIELD scale        a million rows of 50 columns, beside boosting
"""

import argparse
import time
import tracemalloc
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from field import FieldTable, field_tables, overlap, results, rules_of, summary
from scale import generate
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from antrules import AntRulesClassifier, AntScoreClassifier
from antrules.search.engine.scores.search import CardMethod

SHAPES = {"list": AntRulesClassifier, "scorecard": AntScoreClassifier}
ARMS = {
    "everything": CardMethod(),
    "no pheromone": CardMethod(pheromone=0.0),
    "no pooling": CardMethod(pooling=False),
    "no teacher": CardMethod(teacher=False),
}


def planted_table(seed: int, n_rows: int = 2500, n_columns: int = 400) -> FieldTable:
    """The risk rises with three pairs of columns, each only when both are high."""
    chance = np.random.default_rng(seed)
    inputs = chance.random((n_rows, n_columns))
    pairs = chance.choice(n_columns, (3, 2), replace=False)
    n_hits = (inputs[:, pairs] > 0.55).all(axis=2).sum(axis=1)
    answers = chance.random(n_rows) < expit(1.5 * n_hits - 2.5)
    return FieldTable(str(seed), pd.DataFrame(inputs), pd.Series(answers.astype(int)), np.arange(n_rows) % 5)


def with_method(method: CardMethod, tables: list[FieldTable]) -> pd.Series:
    AntScoreClassifier._method = method
    return summary(results(AntScoreClassifier(), tables, "risk"))[["auc", "conditions", "seconds_geometric"]]


def ablation(tables: list[FieldTable]) -> pd.DataFrame:
    """An arm that is over a tenth quicker than the full method is run again with more rounds."""
    rows = {}
    for title, group in (("field", tables), ("planted", [planted_table(seed) for seed in range(3)])):
        for name, method in ARMS.items():
            figures = with_method(method, group)
            spare = rows.get((title, "everything"), figures)["seconds_geometric"] / figures["seconds_geometric"]
            rows[title, name] = with_method(replace(method, effort=spare**1.5), group) if spare > 1.1 else figures
    return pd.DataFrame(rows).T


def steadiness(tables: list[FieldTable]) -> pd.DataFrame:
    rows = {}
    for name, shape in SHAPES.items():
        chance = np.random.default_rng(0)
        shared = []
        are_empty = []
        for table in tables:
            samples = (chance.random(len(table.answers)) < 0.95 for _ in range(2))
            models = (shape(random_state=0).fit(table.inputs[kept], table.answers[kept]).model_ for kept in samples)
            shared.append(overlap(list(map(rules_of, models))))
            for seed in range(3):
                labels = chance.random(len(table.answers)) < 0.05
                are_empty.append(not shape(random_state=seed).fit(table.inputs, labels).model_.n_conditions)
        rows[name] = {"rules shared by samples": np.mean(shared), "empty on random labels": np.mean(are_empty)}
    return pd.DataFrame(rows).T


def scale(_: list[FieldTable]) -> pd.DataFrame:
    inputs, labels = generate(1_000_000, 0)
    unseen, truth = generate(200_000, 1)
    rows = {}
    for name, shape in {**SHAPES, "boosting": HistGradientBoostingClassifier}.items():
        learner = shape(random_state=0).fit(inputs[:5000], labels[:5000])  # compiles
        started = time.process_time()
        learner.fit(inputs, labels)
        seconds = time.process_time() - started
        rows[name] = {"seconds": seconds, "auc": roc_auc_score(truth, learner.predict_proba(unseen)[:, 1])}
        if name in SHAPES:
            tracemalloc.start()
            learner.fit(inputs, labels)
            rows[name] |= {"extra MB": tracemalloc.get_traced_memory()[1] / 1e6, "size": learner.model_.n_conditions}
            tracemalloc.stop()
    return pd.DataFrame(rows).T.assign(input_MB=inputs.memory_usage().sum() / 1e6)


def main() -> None:
    parts = {part.__name__: part for part in (ablation, steadiness, scale)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("field", type=Path)
    parser.add_argument("part", choices=parts)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        print(parts[options.part](list(field_tables(options.field, "risk"))).round(4).to_string())


if __name__ == "__main__":
    main()
