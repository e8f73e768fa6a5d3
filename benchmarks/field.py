"""A learner on the field tables' fixed folds: risk, amounts and survival. Figures are plain means over the tables.

python benchmarks/field.py FIELD --kind risk --algorithm scorecard:max_size=20 --algorithm boosting
python benchmarks/field.py FIELD --kind risk --algorithm antrules --seeds 2 --tables

`boosting` is scikit-learn's default, and `logistic` is standardised with C = 0.1. Times are CPU seconds of one fit.
"""

import argparse
import time
import warnings
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from antrules.cli.experiments import describe_learners
from antrules.study.contenders import gather_learners

MISSED_EVENT_COST = 5


class FieldTable(NamedTuple):
    name: str
    inputs: pd.DataFrame
    answers: pd.Series | pd.DataFrame
    folds: np.ndarray


def field_tables(folder: Path, kind: str) -> Iterator[FieldTable]:
    listed = pd.read_csv(folder / "tables.csv")
    for name in listed.loc[listed["kind"] == kind, "table"]:
        frame = pd.read_csv(folder / f"{name}.csv.gz")
        frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude=["number", "bool"]), "category"))
        folds = np.array(list((folder / f"{name}.folds").read_text().strip()), dtype=int)
        if kind == "survival":
            yield FieldTable(name, frame.iloc[:, :-2], frame.iloc[:, -2:], folds)
        else:
            yield FieldTable(name, frame.iloc[:, :-1], frame.iloc[:, -1], folds)


def learner_for(description: str):
    if description == "boosting":
        return HistGradientBoostingClassifier()
    if description == "logistic":
        categories = (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_include="category"))
        encoder = make_column_transformer(categories, remainder=SimpleImputer(add_indicator=True), sparse_threshold=0)
        return make_pipeline(encoder, StandardScaler(), LogisticRegression(C=0.1, max_iter=1000))
    return next(iter(gather_learners(describe_learners([description])).values()))


def risk_figures(learner, table: FieldTable, is_test: np.ndarray) -> dict:
    truth = table.answers[is_test].to_numpy()
    risks = learner.predict_proba(table.inputs[is_test])[:, 1]
    flagged = learner.predict(table.inputs[is_test]) == 1
    if not hasattr(learner, "model_"):  # a peer decides at the best cut-off in theory
        costed = risks >= 1 / (1 + MISSED_EVENT_COST)
    else:
        costed = learner.model_.with_costs({1: MISSED_EVENT_COST}).predict(table.inputs[is_test]) == 1
    base_rate = np.full(len(truth), table.answers[~is_test].mean())
    return {
        "auc": metrics.roc_auc_score(truth, risks),
        "skill": 1 - metrics.log_loss(truth, risks) / metrics.log_loss(truth, base_rate),
        "accuracy": np.mean(flagged == truth),
        "recall": flagged[truth == 1].mean(),
        "specificity": 1 - flagged[truth == 0].mean(),
        "precision": truth[flagged].mean() if flagged.any() else np.nan,
        "flagged": flagged.mean(),
        "cost": np.mean((costed != truth) * np.where(truth, MISSED_EVENT_COST, 1)),
    }


def overlap(sets: list[set]) -> float:
    """The mean Jaccard index of every pair."""
    shares = [len(one & two) / len(one | two) if one | two else 1.0 for one, two in combinations(sets, 2)]
    return float(np.mean(shares)) if shares else np.nan


def rules_of(model) -> set:
    return {frozenset(rule.conditions) for rule in model.rules if rule.conditions}


def measure(prototype, table: FieldTable, kind: str, n_seeds: int) -> dict:
    rows = []
    models = {}
    for fold in range(5):
        is_test = table.folds == fold
        for seed in range(n_seeds):
            learner = clone(prototype)
            if "random_state" in learner.get_params():
                learner.set_params(random_state=seed)
            inputs = table.inputs[~is_test]
            started = time.process_time()
            learner.fit(inputs, table.answers[~is_test])
            figures = {"seconds": time.process_time() - started}
            if kind == "risk":
                figures |= risk_figures(learner, table, is_test)
            else:
                figures["r2" if kind == "amount" else "concordance"] = learner.score(
                    table.inputs[is_test], table.answers[is_test]
                )
            if hasattr(learner, "model_"):
                models[fold, seed] = learner.model_
                figures["conditions"] = learner.model_.n_conditions
            rows.append(figures)
    means = pd.DataFrame(rows).mean().to_dict()
    if models:
        means["columns_shared_by_folds"] = overlap([set(models[fold, 0].used_columns) for fold in range(5)])
    if models and n_seeds > 1:
        by_fold = ([rules_of(models[fold, seed]) for seed in range(n_seeds)] for fold in range(5))
        means["rules_shared_by_seeds"] = np.mean(list(map(overlap, by_fold)))
    return means


def results(prototype, tables: list[FieldTable], kind: str, n_seeds: int = 1) -> pd.DataFrame:
    clone(prototype).fit(tables[0].inputs, tables[0].answers)  # compiles
    return pd.DataFrame({table.name: measure(prototype, table, kind, n_seeds) for table in tables}).T


def summary(by_table: pd.DataFrame) -> pd.Series:
    seconds = by_table["seconds"]
    times = {"seconds_geometric": np.exp(np.log(seconds).mean()), "seconds_median": seconds.median()}
    return pd.concat([by_table.drop(columns="seconds").mean(), pd.Series(times)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("field", type=Path)
    parser.add_argument("--kind", choices=["risk", "amount", "survival"], default="risk")
    parser.add_argument("--algorithm", action="append", required=True, help="NAME or NAME:setting=value,...")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--tables", action="store_true", help="show each table too")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    tables = list(field_tables(options.field, options.kind))
    summaries = {}
    with threadpool_limits(1):
        for description in options.algorithm:
            by_table = results(learner_for(description), tables, options.kind, options.seeds)
            if options.tables:
                print(description, by_table.round(3).to_string(), sep="\n", end="\n\n")
            summaries[description] = summary(by_table)
    print(pd.DataFrame(summaries).round(4).to_string())


if __name__ == "__main__":
    main()
