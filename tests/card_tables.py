"""Tables whose risk, amount or hazard is a known sum, and short ways to learn scorecards from them."""

import numpy as np
import pandas as pd

from antrules import AntScoreClassifier, AntScoreRegressor, AntScoreSurvival

CARD_LEARNERS = {
    "risk": AntScoreClassifier,
    "classes": AntScoreClassifier,
    "amount": AntScoreRegressor,
    "survival": AntScoreSurvival,
}


def noise(chance, n_rows, n_columns):
    return pd.DataFrame(chance.random((n_rows, n_columns))).add_prefix("noise")


def applicants(chance, n_rows):
    columns = {
        "arrears": chance.choice(["no", "yes"], n_rows, p=[0.75, 0.25]),
        "years": chance.integers(12, size=n_rows),
        "income": chance.uniform(10_000, 99_000, n_rows).round(-3) + 499.25,
        "home": chance.choice(["owner", "renter", "lodger", "other"], n_rows),
    }
    return noise(chance, n_rows, 3).assign(**columns)


def planted_score(table):
    """On the scale of log odds."""
    steps = 2.0 * (table.arrears == "yes") + 1.5 * (table.years <= 2) + 1.0 * (table.income < 45_000)
    return (steps - 1.0 * (table.home == "owner") - 2.5).to_numpy()


def risk_of(scores):
    return 1 / (1 + np.exp(-scores))


def answers_for(task, chance, scores):
    """Random answers that rise with the scores: as log odds, as an amount, or as a log hazard."""
    scores = np.asarray(scores, float)
    n_rows = len(scores)
    if task == "risk":
        return pd.Series(np.where(chance.random(n_rows) < risk_of(scores), "bad", "good"), name="outcome")
    if task == "classes":
        utilities = np.outer(scores - scores.mean(), [-1, 0, 1]) + chance.gumbel(size=(n_rows, 3))
        return pd.Series(np.array(["low", "mid", "top"])[utilities.argmax(axis=1)], name="outcome")
    if task == "amount":
        return pd.Series(scores + chance.normal(size=n_rows), name="outcome")
    times = chance.exponential(np.exp(-scores))
    followed = chance.exponential(3 * np.median(times), n_rows)
    return pd.DataFrame({"months": np.minimum(times, followed), "left": (times <= followed).astype(int)})


def planted(task, n_rows, seed=0):
    chance = np.random.default_rng(seed)
    table = applicants(chance, n_rows)
    return table, answers_for(task, chance, planted_score(table))


def learn(task, table, answers, sample_weight=None, groups=None, **settings):
    learner = CARD_LEARNERS[task](**{"random_state": 0} | settings)
    return learner.fit(table, answers, sample_weight, groups).model_


def lines_of(model):
    """Each line's conditions as printed, and its points."""
    return [(entry.conditions, rule.points) for entry, rule in zip(model.listing.entries, model.rules, strict=True)]
