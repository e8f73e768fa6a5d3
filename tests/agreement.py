"""Checks that an export gives the answers of `predict`."""

import numpy as np
import pandas as pd
import pytest
from class_models import as_written, probability_of_prediction
from scorers import run

from antrules.data.schema import Schema, Target
from antrules.model.combiners.first_match import FirstMatch
from antrules.model.rules import Rule


def assert_agrees(model, table, results, probabilities=False, reasons=0):
    found = pd.DataFrame(results, dtype=object)
    explained = model.explain(table, reasons) if reasons else model.explain(table)
    if model.kind == "multi-label-list":
        exact = [name for name in explained if name.startswith(("prediction_", "rule_"))]
        shares = dict(
            zip((f"probability_{name}" for name in model.target_columns), model.predict_proba(table).T, strict=True)
        )
    else:
        exact = ["prediction", *([name for name in explained if name.startswith("score")] or ["rule"])]
        shares = {"probability": probability_of_prediction(model, table)} if hasattr(model, "classes") else {}
    if probabilities:
        shares |= every_probability(model, table)
    for name in (f"reason_{number}" for number in range(1, reasons + 1)):
        explained[name] = explained[name].astype(object).fillna("")
        exact.append(name)
    assert set(found) == {*exact, *shares}
    for name in exact:
        expected = explained[name].tolist()
        if model.kind == "regression-scorecard":  # an engine may add the lines in another order
            expected = pytest.approx(expected, rel=0, abs=1e-12 * np.abs(expected).max())
        assert found[name].tolist() == expected, (name, str(model))
    for name, expected in shares.items():
        assert np.allclose(found[name].astype(float), expected, rtol=0, atol=2e-9), str(model)


def every_probability(model, table):
    if model.task == "survival":
        return {f"survival({time:g})": shares for time, shares in model.predict_survival(table).items()}
    return dict(
        zip((f"probability({label})" for label in model.target.classes), model.predict_proba(table).T, strict=True)
    )


def assert_all_agree(engine, models, table, **options):
    results = run(engine, models, table, **options)
    for model, rows in zip(models, results, strict=True):
        assert_agrees(model, table, rows, options.get("probabilities", False), options.get("reasons", 0))


def numbered_list(column, conjunctions):
    rules = tuple(Rule(tests, at % 2, (at % 7 + 0.0, at % 5 + 0.0)) for at, tests in enumerate([*conjunctions, ()]))
    return as_written(Schema((column,)), Target("y", ("a", "b")), rules, FirstMatch())
