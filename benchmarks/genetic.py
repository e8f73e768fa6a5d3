"""The genetic learner beside C4.5 and an SVM, by repeated five-fold cross-validation.

python benchmarks/genetic.py SUITE HYBRID

SUITE holds wine.arff and hepatitis.arff. HYBRID holds dga.csv, countries.csv and layers.csv.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from antrules import make_learner, read_table
from antrules.search.genetic.settings import STRATEGIES
from antrules.study.design import Design
from antrules.study.folds import fit_fold
from antrules.study.tables import Table, settled

SHAPES = ["border", "capital", "main_river"]


def problems(suite: Path, hybrid: Path) -> Iterator[tuple[str, pd.DataFrame, pd.Series, dict]]:
    for name in ("wine", "hepatitis"):
        table = read_table(suite / f"{name}.arff")
        yield name, table.iloc[:, :-1], table.iloc[:, -1], {}
    gases = read_table(hybrid / "dga.csv")
    yield "gases", gases.drop(columns=["fault", "fault_group"]), gases["fault"], {"functions": "default,arithmetic"}
    countries = read_table(hybrid / "countries.csv")
    inputs, layers = countries.drop(columns=["name", "income", "income_group"]), read_table(hybrid / "layers.csv")
    yield "countries", inputs.drop(columns="gdp_musd"), countries["income"], {"layers": layers}
    yield "countries, GDP", inputs, countries["income"], {"layers": layers, "functions": "default,arithmetic"}


def svm(logarithms: bool):
    """An RBF kernel with balanced class weights. Logarithms suit skewed columns such as gases and populations."""
    scale = FunctionTransformer(lambda values: np.arcsinh(values * 10) if logarithms else values)
    numbers = make_pipeline(SimpleImputer(strategy="median"), scale, StandardScaler())
    text = make_pipeline(FunctionTransformer(lambda table: table.astype(str)), OneHotEncoder(handle_unknown="ignore"))
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), (text, make_column_selector(dtype_exclude="number"))
    )
    return make_pipeline(columns, SVC(class_weight="balanced"))


def scores(inputs: pd.DataFrame, labels: pd.Series, settings: dict, seed: int) -> Iterator[dict]:
    def row(name, fold, predictions, model):
        truth = labels.to_numpy()[fold.test.rows]
        return {
            "learner": name,
            "balanced accuracy": 100 * balanced_accuracy_score(truth, predictions),
            "accuracy": 100 * np.mean(truth == predictions),
            "conditions": getattr(model, "n_conditions", np.nan),
        }

    table = settled(Table("table", inputs, labels))
    plain = table.predictors.drop(columns=SHAPES, errors="ignore")  # the peers cannot read shapes
    for fold in Design(table).folds(5, seed).values():
        learner = fit_fold(make_learner("genetic", random_state=seed, **settings), table, fold).learner
        for strategy in STRATEGIES:
            model = learner.use_strategy(strategy).model_
            yield row(f"genetic, {strategy}", fold, model.predict(inputs.iloc[fold.test.rows]), model)
        for name, peer in {"c45": make_learner("c45"), "SVM": svm(False), "SVM on logarithms": svm(True)}.items():
            result = fit_fold(peer, table, fold, plain)
            yield row(name, fold, result.learner.predict(plain.iloc[fold.test.rows]), result.model)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", type=Path)
    parser.add_argument("hybrid", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    results = pd.DataFrame(
        {"table": name, **row}
        for name, inputs, labels, settings in problems(options.suite, options.hybrid)
        for seed in range(options.repeats)
        for row in scores(inputs, labels, settings, seed)
    )
    groups = results.groupby(["table", "learner"], sort=False)
    print(groups.mean().assign(**{"s.e. of balanced": groups["balanced accuracy"].sem()}).round(1).to_string())


if __name__ == "__main__":
    main()
