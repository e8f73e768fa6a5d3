import warnings
from typing import Any

import numpy as np
import pandas as pd

from antrules.cli.console import notice
from antrules.learners.registry import LEARNERS, make_learner
from antrules.study.tasks import AMOUNT, HIERARCHY, LABELS, SURVIVAL, task_of

_N_ROWS = 300


def precompile(*names: str) -> None:
    """Compile learners ahead of their first use, as when building a container image.

    Args:
        names: Names that `antrules algorithms` lists. By default, all of them.
    """
    learners = {name: make_learner(name) for name in names or LEARNERS}
    chance = np.random.default_rng(0)
    table = pd.DataFrame({"size": chance.random(_N_ROWS), "colour": chance.choice(["red", "blue", "green"], _N_ROWS)})
    scores = (table["size"] + (table["colour"] == "red") / 2 + chance.normal(0, 0.2, _N_ROWS)).rank(pct=True)
    for name, learner in learners.items():
        for answers in _answers(task_of(learner), scores):
            with warnings.catch_warnings(action="ignore"):
                learner.fit(table, answers).predict(table)
        notice(f"{name} is ready.")


def _answers(task: str | None, scores: "pd.Series[float]") -> list[Any]:
    """A target for each way in which a learner of this task may go."""
    thirds = pd.Series(np.ceil(3 * scores), dtype=int)
    if task == AMOUNT:
        return [scores]
    if task == SURVIVAL:
        return [pd.DataFrame({"time": 2 - scores, "event": scores > 0.2})]
    if task == LABELS:
        return [pd.DataFrame({"high": scores > 0.6, "low": scores < 0.3})]
    if task == HIERARCHY:
        return [thirds.map({1: "a/x", 2: "a/y", 3: "b/z"})]
    return [thirds, scores > 0.8]
