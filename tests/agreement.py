"""Checks that an export gives the answers of `predict`."""

import numpy as np
import pandas as pd
from class_models import as_written, probability_of_prediction
from scorers import run

from antrules.data.schema import Schema, Target
from antrules.model.combiners.first_match import FirstMatch
from antrules.model.rules import Rule


def assert_agrees(model, table, results):
    found = pd.DataFrame(results, dtype=object)
    explained = model.explain(table)
    if model.kind == "multi-label-list":
        exact = [name for name in explained if name.startswith(("prediction_", "rule_"))]
        shares = dict(
            zip((f"probability_{name}" for name in model.target_columns), model.predict_proba(table).T, strict=True)
        )
    else:
        exact = ["prediction", "rule"]
        shares = {"probability": probability_of_prediction(model, table)} if hasattr(model, "classes") else {}
    assert set(found) == {*exact, *shares}
    for name in exact:
        assert found[name].tolist() == explained[name].tolist(), (name, str(model))
    for name, expected in shares.items():
        assert np.allclose(found[name].astype(float), expected, rtol=0, atol=2e-9), str(model)


def assert_all_agree(engine, models, table, **options):
    results = run(engine, models, table, **options)
    for model, rows in zip(models, results, strict=True):
        assert_agrees(model, table, rows)


def numbered_list(column, conjunctions):
    rules = tuple(Rule(tests, at % 2, (at % 7 + 0.0, at % 5 + 0.0)) for at, tests in enumerate([*conjunctions, ()]))
    return as_written(Schema((column,)), Target("y", ("a", "b")), rules, FirstMatch())
