"""Regression, multi-label and hierarchical rules, beside a baseline, a tree of the same size, and optionally MYRA.

python benchmarks/other_tasks.py DATA [--myra CLASSES]

DATA holds regression/*.arff, multilabel/emotions.csv and hierarchical/NAME.{train,test}.arff.gz.
"""

import argparse
import gzip
import re
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from peers import figure, myra_output, split_arff
from sklearn.metrics import average_precision_score
from sklearn.tree import DecisionTreeRegressor

from antrules import make_learner, read_table

N_FOLDS = 5


def timed_fit(name: str, inputs: pd.DataFrame, answers, **settings) -> tuple[object, float]:
    learner = make_learner(name, random_state=1, **settings)
    started = time.perf_counter()
    learner.fit(inputs, answers)
    return learner, time.perf_counter() - started


def tree_of_size(inputs: pd.DataFrame, answers, n_conditions: int) -> DecisionTreeRegressor:
    """The smallest best-first CART tree with at least this many conditions, summed over its paths."""
    for n_leaves in range(2, len(inputs)):
        tree = DecisionTreeRegressor(max_leaf_nodes=n_leaves, random_state=0).fit(inputs, answers)
        if path_conditions(tree) >= n_conditions:
            break
    return tree


def path_conditions(tree) -> int:
    return int((tree.tree_.compute_node_depths() - 1)[tree.tree_.children_left < 0].sum())


def folds_of(table: pd.DataFrame) -> np.ndarray:
    return np.random.default_rng(0).permutation(len(table)) % N_FOLDS


def regression(path: Path, options: argparse.Namespace) -> dict:
    table = read_table(path)
    inputs, answers, folds, fits = table.iloc[:, :-1], table.iloc[:, -1], folds_of(table), []
    numbers = pd.get_dummies(inputs)
    timed_fit("ant-miner-reg", inputs[:50], answers[:50])
    for fold in range(N_FOLDS):
        train, test = folds != fold, folds == fold
        learner, seconds = timed_fit("ant-miner-reg", inputs[train], answers[train])
        tree = tree_of_size(numbers[train], answers[train], learner.model_.n_conditions)
        guesses = {"ours": learner.predict(inputs[test]), "tree": tree.predict(numbers[test])}
        errors = {f"{name} rmse": np.sqrt(np.mean((guess - answers[test]) ** 2)) for name, guess in guesses.items()}
        fits.append({**errors, "conditions": learner.model_.n_conditions, "seconds": seconds})
    result = {"table": path.stem, **pd.DataFrame(fits).mean()}
    if options.myra:
        races = pd.DataFrame([regression_race(path, table, folds == fold, options) for fold in range(options.folds)])
        result |= {**races.mean(), "speed-up": races["MYRA seconds"].sum() / races["unpolished seconds"].sum()}
    return result


def regression_race(path: Path, table: pd.DataFrame, is_test: np.ndarray, options: argparse.Namespace) -> dict:
    """The published algorithm, in both programs. Errors are relative to that of the mean."""
    with split_arff(path, is_test) as (train, test):
        output, seconds = myra_output(options.myra, "AntMinerReg", train, test, 1, options.limit)
    inputs, answers = table.iloc[:, :-1], table.iloc[:, -1]
    plain, own_seconds = timed_fit("ant-miner-reg", inputs[~is_test], answers[~is_test], polish=False)
    return {
        "unpolished error": np.sqrt(1 - plain.score(inputs[is_test], answers[is_test])),
        "MYRA error": figure(output, "RRMSE on test set"),
        "unpolished seconds": own_seconds,
        "MYRA seconds": seconds,
    }


def label_scores(name: str, train: tuple, test: tuple) -> dict:
    """The area under the pooled precision-recall curve."""
    timed_fit(name, train[0][:50], train[1][:50])
    learner, seconds = timed_fit(name, *train)
    known, truth = learner.presence(train[1]), learner.presence(test[1]).ravel()
    tree = tree_of_size(train[0], known, learner.model_.n_conditions)
    guesses = {
        "ours": learner.predict_proba(test[0]),
        "unpolished": timed_fit(name, *train, polish=False)[0].predict_proba(test[0]),
        "frequencies": np.tile(known.mean(axis=0), len(test[0])),
        "tree": tree.predict(test[0]),
    }
    scores = {source: average_precision_score(truth, guess.ravel()) for source, guess in guesses.items()}
    return {**scores, "conditions": learner.model_.n_conditions, "seconds": seconds}


def several_labels(path: Path, n_labels: int) -> dict:
    table = read_table(path)
    inputs, labels, folds = table.iloc[:, n_labels:], table.iloc[:, :n_labels], folds_of(table)
    parts = (((inputs[rows], labels[rows]) for rows in (folds != fold, folds == fold)) for fold in range(N_FOLDS))
    return {"table": path.stem, **pd.DataFrame([label_scores("mulam", *part) for part in parts]).mean()}


def hierarchy(path: Path, options: argparse.Namespace) -> dict:
    paths = (path, path.with_name(path.name.replace(".train.", ".test.")))
    parts = [(table.iloc[:, :-1], table.iloc[:, -1]) for table in map(read_table, paths)]
    result = {"table": path.name.partition(".")[0], **label_scores("hm-ant-miner", *parts)}
    if options.myra:
        races = [hierarchy_race(path, *parts, start, options) for start in range(options.folds)]
        result |= pd.DataFrame(races).mean().to_dict()
    return result


def hierarchy_race(path: Path, train: tuple, test: tuple, start: int, options: argparse.Namespace) -> dict:
    """On every eighth training row, which is what MYRA can finish. Its rules are counted and scored as ours are."""
    left_out = np.arange(len(train[1])) % 8 != start
    with tempfile.TemporaryDirectory() as folder:
        (plain := Path(folder, path.stem)).write_bytes(gzip.decompress(path.read_bytes()))
        with split_arff(plain, left_out) as files:
            output, seconds = myra_output(options.myra, "HierarchicalMultiLabelAntMiner", *files, 1, options.limit)
    inputs, answers = train[0][~left_out], train[1][~left_out]
    learner, own_seconds = timed_fit("hm-ant-miner", inputs, answers, polish=False)
    result = {"ours on an eighth": learner.score(*test), "speed-up": seconds / own_seconds}
    if rules := re.findall(r"(?m)^IF (.*) THEN", output):
        known, seen, unseen = learner.presence(answers), first_matches(rules, inputs), first_matches(rules, test[0])
        frequencies = np.array([known[(seen == rule) | (rule not in seen)].mean(axis=0) for rule in range(len(rules))])
        result["MYRA on it"] = average_precision_score(learner.presence(test[1]).ravel(), frequencies[unseen].ravel())
    return result


def first_matches(rules: list[str], inputs: pd.DataFrame) -> np.ndarray:
    """Which of MYRA's printed rules on numbers decides each row. The last is its default."""
    covers = [inputs.eval(rule.replace(" AND ", " and ")) for rule in rules[:-1]]
    return np.array([*covers, np.ones(len(inputs), bool)]).argmax(axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--myra", metavar="CLASS_PATH")
    parser.add_argument("--limit", type=float, default=150, help="stop MYRA after this many seconds")
    parser.add_argument("--folds", type=int, default=1, help="how many folds to race MYRA on")
    options = parser.parse_args()
    tasks = (
        lambda: [regression(path, options) for path in sorted(options.data.glob("regression/*.arff"))],
        lambda: [several_labels(options.data / "multilabel" / "emotions.csv", 6)],
        lambda: [hierarchy(path, options) for path in sorted(options.data.glob("hierarchical/*.train.arff.gz"))],
    )
    for task in tasks:
        print(pd.DataFrame(task()).to_string(index=False, float_format="{:.4g}".format), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
