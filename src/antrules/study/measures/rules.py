"""Which rows belong to each rule of a model."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from antrules.model.listing import Listing
from antrules.study.measures.bands import Positions, members


class RuleRows(NamedTuple):
    """The `rows` that each rule decides, or that each line of a scorecard matches.

    Attributes:
        classes: For a classifier, the position of the class that each rule names, or gives most points.
    """

    listing: Listing
    rows: list[Positions]
    is_scorecard: bool
    classes: list[int] | None

    @property
    def named(self) -> Sequence[int | None]:
        """`classes`, or None for each rule."""
        return [None] * len(self.rows) if self.classes is None else self.classes

    def frame(self) -> pd.DataFrame:
        """Each `rule`, its `conditions` and its `prediction`, which on a scorecard is the text of its points."""
        listed = self.listing.frame()
        if self.is_scorecard or "prediction" not in listed:
            listed["prediction"] = [entry.outcome for entry in self.listing.entries]
        return listed[["rule", "conditions", "prediction"]]


def is_scorecard(model: Any) -> bool:
    return hasattr(model, "combiner") and not model.combiner.has_default


def rule_rows(model: Any, inputs: Any) -> RuleRows | None:
    """None if a row has several deciding rules, as with several labels."""
    if not hasattr(model, "listing"):
        return None
    has_classes = hasattr(model, "target") and model.task == "classes"
    if is_scorecard(model):
        rows = [np.flatnonzero(covered) for covered in model.combiner.coverage(model.rules, model.matcher(inputs))]
        favoured = [int(np.argmax(rule.points)) for rule in model.rules]
        return RuleRows(model.listing, rows, True, favoured if has_classes else None)
    deciding = model.explain(inputs).get("rule")
    if deciding is None or deciding.dtype.kind != "i":
        return None
    rows = members(deciding.to_numpy(np.intp) - 1, len(model.listing.entries))
    named = list(map(model.target.classes.index, model.listing.columns["prediction"])) if has_classes else None
    return RuleRows(model.listing, rows, False, named)
