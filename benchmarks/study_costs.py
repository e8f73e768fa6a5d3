"""How the time of one ant grows with rows, columns and classes, on generated tables."""

import numpy as np
import pandas as pd
from study_effects import checked

from antrules import compare, make_learner
from antrules.study.tables import Table
from antrules.text_tables import markdown_table

SHAPE = {"rows": 2000, "columns": 10, "classes": 3}
GROWTH = 4
# Every search runs exactly this many ants, and stops after a few rules.
N_ANTS = 1000
BUDGET = {"n_ants": 20, "iterations": 50, "stagnation": N_ANTS, "n_converge": N_ANTS, "max_uncovered": 0.7}
BASE = {"continuous": "mdl_bins", "pruner": "backtrack"}
CHANGES = [
    {},
    {"colony": "single", "n_ants": N_ANTS},
    {"colony": "acs"},
    {"heuristic": "none"},
    {"heuristic": "correlation"},
    {"dynamic_heuristic": True},
    {"update": "max_min"},
    {"quality": "kappa"},
    {"pruner": "none"},
    {"pruner": "greedy"},
    {"pruner": "hybrid"},
    {"continuous": "c45_bins"},
    {"continuous": "entropy"},
    {"continuous": "mdl"},
]


def generated(name: str, rows: int, columns: int, classes: int) -> Table:
    """Every column tells a little about the class. Half of each table trains, so it has twice `rows`."""
    rng = np.random.default_rng(0)
    labels = rng.integers(classes, size=2 * rows)
    values = rng.normal(0, 0.7, (classes, columns))[labels] + rng.normal(size=(2 * rows, columns))
    return Table(name, pd.DataFrame(values).add_prefix("x"), pd.Series(labels, name="class"))


def costs(_tables, _options, running) -> dict[str, str]:
    tables = [generated("base", **SHAPE), *(generated(axis, **SHAPE | {axis: GROWTH * SHAPE[axis]}) for axis in SHAPE)]
    learners = {
        "=".join(map(str, next(iter(change.items()), ["base"]))): make_learner("cant-miner2", **BUDGET | BASE | change)
        for change in CHANGES
    }
    fits = checked(compare(tables, learners, folds=2, **running), running).results
    per_ant = 1e6 * fits["cpu_seconds"] / (fits["n_rules"] - 1).clip(lower=1).astype(float) / N_ANTS
    per_ant = per_ant.groupby([fits["learner"], fits["table"]]).mean().unstack().loc[list(learners)]
    cells = pd.DataFrame({"Module": per_ant.index, "µs an ant": per_ant["base"].map("{:.1f}".format)})
    for axis in SHAPE:
        cells[axis.capitalize()] = (np.log(per_ant[axis] / per_ant["base"]) / np.log(GROWTH)).map("{:.1f}".format)
    return {"costs": markdown_table(cells)}
