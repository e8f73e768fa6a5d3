"""Any learner on a folder of NAME.arff and NAME.folds files, beside recorded and live peers.

python benchmarks/suite.py SUITE --algorithm cant-miner-pb --algorithm cant-miner2:n_ants=30
python benchmarks/suite.py SUITE --algorithm cant-miner2 --folds 1 --myra CLASSES
python benchmarks/suite.py SUITE --tables large --folds 1 --weka weka.jar --peer jrip
"""

import argparse
import resource
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from peers import MYRA, WEKA, run_myra, run_weka, split_arff

from antrules import compare, read_table
from antrules.cli.experiments import describe_learners
from antrules.export.experiments.comparisons import failure_lines
from antrules.learners.registry import DEFAULT
from antrules.study.tables import Table

LARGE_ROWS = 4000
SIZES = ["rules", "conditions", "terms"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--algorithm", action="append", help="NAME or NAME:setting=value,...; may be repeated")
    parser.add_argument("--tables", default="small", help="small, large, all, or names joined by commas")
    parser.add_argument("--folds", type=int, default=5, help="use only the first so many folds")
    parser.add_argument("--seeds", type=int, default=1, help="use seeds 1 to this")
    parser.add_argument("--peer", action="append", help="recorded peers to show; Weka's also run live with --weka")
    parser.add_argument("--myra", metavar="CLASS_PATH", help="run MYRA's version of each algorithm too")
    parser.add_argument("--weka", metavar="CLASS_PATH")
    parser.add_argument("--limit", type=float, default=150, help="stop MYRA after this many seconds")
    parser.add_argument("--summary", action="store_true", help="leave out the rows for each table")
    parser.add_argument("--csv", type=Path, help="write a row for each fit")
    return parser.parse_args()


def tables(suite: Path, choice: str) -> Iterator[tuple[Path, np.ndarray]]:
    for path in sorted(suite.glob("*.arff")):
        folds = np.array(list(path.with_suffix(".folds").read_text().strip()), dtype=int)
        if {"all", "large" if len(folds) > LARGE_ROWS else "small", path.stem} & set(choice.split(",")):
            yield path, folds


def our_fits(path: Path, folds: np.ndarray, options: argparse.Namespace) -> list[dict]:
    """One fit at a time and none from storage, since they are timed."""
    frame = read_table(path)
    table = Table(path.stem, frame.iloc[:, :-1], frame.iloc[:, -1], folds, tested=range(options.folds))
    learners = describe_learners(options.algorithm)
    results = compare(table, learners, seed=1, seeds=options.seeds, n_jobs=1, progress=False).results
    if failures := failure_lines(results):
        raise SystemExit("\n".join(failures))
    figures = results.rename(columns={f"n_{size}": size for size in SIZES})[
        ["learner", "fold", "seed", "accuracy", *SIZES, "seconds"]
    ]
    return figures.astype(dict.fromkeys(SIZES, float)).to_dict("records")


def fits(path: Path, folds: np.ndarray, options: argparse.Namespace) -> Iterator[dict]:
    yield from our_fits(path, folds, options)
    for fold in range(options.folds if options.myra or options.weka else 0):
        with split_arff(path, folds == fold) as (train, test):
            for name in sorted({description.partition(":")[0] for description in options.algorithm} & set(MYRA)):
                if options.myra:
                    figures = run_myra(options.myra, MYRA[name][0], train, test, 1, options.limit)._asdict()
                    yield {"learner": f"MYRA {name}", "fold": fold, "terms": figures.pop("conditions"), **figures}
            for peer in options.peer if options.weka else ():
                if peer in WEKA:
                    yield {
                        "learner": f"Weka {peer}",
                        "fold": fold,
                        **run_weka(options.weka, peer, train, test)._asdict(),
                    }


def recorded(options: argparse.Namespace, names: pd.Index) -> pd.DataFrame:
    path = options.suite / "peers.csv"
    if not path.exists():
        return pd.DataFrame()
    peers = pd.read_csv(path)
    twins = [MYRA.get(description.partition(":")[0], (None, None))[1] for description in options.algorithm]
    peers = peers[peers["learner"].isin([*options.peer, *twins]) & peers["table"].isin(names)]
    is_myra = peers["learner"].str.startswith("myra")
    peers = peers.assign(terms=peers["conditions"].where(is_myra), conditions=peers["conditions"].mask(is_myra))
    return peers.assign(learner=peers["learner"] + " (recorded)").set_index(["learner", "table"])


def geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values).mean()))


def summary(means: pd.DataFrame) -> pd.DataFrame:
    """Accuracy is a mean over tables. Sizes, each counted as at least 1, and seconds are geometric means."""
    by_learner = means.assign(**means[SIZES].clip(lower=1)).groupby("learner", sort=False)
    geometric = by_learner[[*SIZES, "seconds"]].agg(geometric_mean)
    columns = {"tables": by_learner["accuracy"].count(), "accuracy": by_learner["accuracy"].mean()}
    return pd.DataFrame(
        {**columns, **geometric, "median s": by_learner["seconds"].median(), "max s": by_learner["seconds"].max()}
    )


def print_ratios(means: pd.DataFrame, algorithms: list[str]) -> None:
    learners = means.index.unique("learner")
    for ours in algorithms:
        for peer in learners[(learners == f"MYRA {ours.partition(':')[0]}") | learners.str.startswith("Weka")]:
            ratios = means.loc[peer, "seconds"] / means.loc[ours, "seconds"]
            gaps = (means.loc[ours, "accuracy"] - means.loc[peer, "accuracy"]).dropna()
            print(
                f"{ours} against {peer}: {geometric_mean(ratios):.1f}x as fast, least {ratios.min():.1f}x "
                f"({ratios.idxmin()}); accuracy {gaps.mean():+.2f} ± {gaps.sem():.2f} on the {len(gaps)} of "
                f"{len(ratios)} tables that the peer finished"
            )


def main() -> None:
    options = parse_arguments()
    options.algorithm, options.peer = options.algorithm or [DEFAULT], options.peer or list(WEKA)
    results = pd.DataFrame(
        {"table": path.stem, **fit}
        for path, folds in tables(options.suite, options.tables)
        for fit in fits(path, folds, options)
    )
    if options.csv:
        results.to_csv(options.csv, index=False)
    means = results.groupby(["learner", "table"], sort=False)[["accuracy", *SIZES, "seconds"]].mean()
    means = pd.concat([means, recorded(options, means.index.unique("table"))])
    means["accuracy"] *= 100
    layout = {"float_format": "{:.4g}".format, "na_rep": ""}
    if not options.summary:
        print(means.swaplevel().sort_index(level=0, sort_remaining=False).to_string(**layout), end="\n\n")
    print(summary(means).to_string(**layout), end="\n\n")
    print_ratios(means, options.algorithm)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
