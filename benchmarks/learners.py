"""Every learner on tables of awkward shapes: seconds to fit, and for all that is then done with the model.

python benchmarks/learners.py [--algorithm NAME ...] [--shape wide ...] [--limit 60] [--csv times.csv]
"""

import argparse
import math
import multiprocessing
import resource
import tempfile
import time
import warnings
from pathlib import Path

import pandas as pd
from shapes import SHAPES, answers_for, generate

from antrules import export, load, make_learner
from antrules.learners.registry import LEARNERS
from antrules.text_tables import markdown_table


def steps(learner, table: pd.DataFrame, answers, folder: str):
    """Each step's name and work. A model skips the exports that it lacks."""
    yield "fit", lambda: learner.fit(table, answers)
    model, path = learner.model_, Path(folder, "model.json")
    yield "predict", lambda: learner.predict(table)
    yield "explain", lambda: learner.explain(table)
    yield "print", lambda: str(model)
    yield "save", lambda: model.save(path)
    yield "load", lambda: load(path)
    for language in sorted(model.exports & {"sql", "pmml", "python"}):
        yield language, lambda language=language: getattr(export, f"to_{language}")(model)


def time_steps(name: str, table: pd.DataFrame, answers, report) -> None:
    learner = make_learner(name, random_state=1)
    with tempfile.TemporaryDirectory() as folder:
        for step, work in steps(learner, table, answers, folder):
            started = time.process_time()
            work()
            report((step, time.process_time() - started))
    report(("conditions", learner.model_.n_conditions))
    report(("MB", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024))


def timed_within(limit: float, name: str, table: pd.DataFrame, answers) -> dict:
    """In a fork, which can be stopped. A step that ran out of time is infinite."""
    results, sender = multiprocessing.Pipe(duplex=False)
    worker = multiprocessing.get_context("fork").Process(target=time_steps, args=(name, table, answers, sender.send))
    worker.start()
    sender.close()
    figures = {}
    while "MB" not in figures and results.poll(limit):
        figures.update([results.recv()])
    worker.kill()
    worker.join()
    return figures if "MB" in figures else figures | {"later step" if figures else "fit": math.inf}


def summary(times: pd.DataFrame) -> str:
    """Each learner's fits, and the slowest of all its later steps."""
    fits = times.pivot_table(index="learner", columns="shape", values="fit", sort=False)
    later = times.drop(columns=["fit", "conditions", "MB"]).set_index(["learner", "shape"]).stack()
    slowest = later.groupby("learner").idxmax().map(lambda at: f"{later[at]:.2g} ({at[2]}, {at[1]})")
    cells = fits.map(lambda seconds: "limit" if seconds == math.inf else f"{seconds:.2g}")
    return markdown_table(cells.assign(**{"slowest later step": slowest}).reset_index())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--algorithm", nargs="+", default=list(LEARNERS))
    parser.add_argument("--shape", nargs="+", default=list(SHAPES), choices=SHAPES)
    parser.add_argument("--limit", type=float, default=60, help="seconds for each step")
    parser.add_argument("--csv", type=Path)
    options, rows = parser.parse_args(), []
    warnings.simplefilter("ignore")
    tables, (small, small_score) = {shape: generate(*SHAPES[shape]) for shape in options.shape}, generate(100, 8, 2, 8)
    for name in options.algorithm:
        time_steps(name, small, answers_for(name, small_score, 2), lambda _: None)  # load the kernels
        for shape, (table, score) in tables.items():
            figures = timed_within(options.limit, name, table, answers_for(name, score, SHAPES[shape][2]))
            rows.append({"learner": name, "shape": shape, **figures})
            print(name, shape, ", ".join(f"{step} {value:.3g}" for step, value in figures.items()), flush=True)
            if options.csv:
                pd.DataFrame(rows).to_csv(options.csv, index=False)
    print(summary(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
