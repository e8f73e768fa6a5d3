"""What monitoring, comparing and imitating ask of a model, whatever its shape."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.errors import InputError
from antrules.model.base import Model
from antrules.model.combiners.first_match import FirstMatch
from antrules.model.profile import has_rule_rows
from antrules.model.rule_model import RuleModel
from antrules.model.trees.models import DecisionTree


def as_model(model: Any, purpose: str) -> Model:
    """The model itself, or that of a fitted estimator."""
    model = getattr(model, "model_", model)
    if not isinstance(model, Model):
        raise InputError(f"{purpose} needs a model or a fitted antrules estimator, not a {type(model).__name__}")
    return model


def is_scorecard(model: Model) -> bool:
    return isinstance(model, RuleModel) and not model.combiner.has_default


def one_rule_decides(model: Model) -> bool:
    return isinstance(model, DecisionTree) or isinstance(getattr(model, "combiner", None), FirstMatch)


def can_count_rules(model: Model) -> bool:
    return has_rule_rows(model) or isinstance(model, DecisionTree)


def rule_rows(model: Model, table: Any) -> Iterator[NDArray[np.bool_]]:
    """The rows that each rule counts in its brackets, if `can_count_rules`."""
    if isinstance(model, RuleModel):
        return iter(model.combiner.coverage(model.rules, model.matcher(table)))
    numbers = model.explain(table)["rule"].to_numpy()
    return (numbers == number for number in range(1, model.n_rules + 1))


def rule_texts(model: Model) -> list[str]:
    return [entry.text for entry in model.listing.entries]


def class_counts(model: Model) -> NDArray[np.float64]:
    """Each rule's printed count of each class."""
    listed: pd.DataFrame = model.to_frame()
    return listed[[name for name in listed.columns if name.startswith("count(")]].to_numpy(np.float64)


def event_of(model: Any) -> int:
    """For two classes: the position of the one whose rate matters."""
    event = getattr(getattr(model, "outcome", None), "event", None)
    return int(class_counts(model).sum(axis=0).argmin()) if event is None else event
