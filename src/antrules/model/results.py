"""The columns that scoring adds to a table."""

from typing import Any

import pandas as pd

from antrules.errors import InputError
from antrules.model.base import Classifier, Model
from antrules.model.rule_model import RuleModel
from antrules.model.text.phrases import number_text


def result_columns(model: Model, table: Any, probabilities: bool = False, reasons: int = 0) -> pd.DataFrame:
    if reasons and not isinstance(model, RuleModel):
        raise InputError(f"a {model.kind} model gives no reasons; a list or a scorecard does")
    explained = model.explain(table, reasons) if isinstance(model, RuleModel) else model.explain(table)
    results = explained.drop(columns="text")
    if probabilities and isinstance(model, RuleModel) and model.task == "survival":
        survival = model.predict_survival(table)
        names = [f"survival({number_text(time)})" for time in survival.columns.to_numpy(float).tolist()]
        return results.assign(**dict(zip(names, survival.to_numpy().T, strict=True)))
    if not isinstance(model, Classifier):
        return results
    results = results.drop(columns="probability", errors="ignore")
    if not probabilities:
        return results
    shares = model.predict_proba(table).T
    return results.assign(
        **{f"probability({label})": share for label, share in zip(model.target.classes, shares, strict=True)}
    )
