"""The columns that scoring adds to a table."""

from typing import Any

import pandas as pd

from antrules.model.base import Classifier, Model


def result_columns(model: Model, table: Any, probabilities: bool = False) -> pd.DataFrame:
    results = model.explain(table).drop(columns="text")
    if not isinstance(model, Classifier):
        return results
    results = results.drop(columns="probability", errors="ignore")
    if not probabilities:
        return results
    shares = model.predict_proba(table).T
    return results.assign(
        **{f"probability({label})": share for label, share in zip(model.target.classes, shares, strict=True)}
    )
