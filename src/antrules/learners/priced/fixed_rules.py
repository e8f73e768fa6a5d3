"""A policy's own rules, which stay as written and first."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from antrules.data.dataset import Dataset
from antrules.data.subsets import subset
from antrules.errors import InputError, listing
from antrules.model.matching import Matcher
from antrules.model.outcomes.classes import Classes
from antrules.model.rules import Rule
from antrules.model.text.page import Page


def read_fixed_rules(text: Any, dataset: Dataset) -> tuple[list[Rule], Dataset]:
    """The rules, and the data set with any categories that they name and its rows lack."""
    if isinstance(text, Sequence) and not isinstance(text, str) and all(isinstance(line, str) for line in text):
        text = "\n".join(text)
    if not isinstance(text, str):
        raise InputError(f"fixed_rules must be text, such as 'IF age < 18 THEN bad', not {text!r}")
    page = Page.of_rules(text, dataset.schema)
    try:
        rules = page.rules(Classes(dataset.target, (1.0,) * dataset.n_classes).read_rule, has_default=False)
        page.finish()
    except InputError as error:
        raise InputError(f"fixed_rules, {error}") from error
    if not all(rule.conditions for rule in rules):
        raise InputError("fixed_rules: each needs a condition, since the default is learnt")
    for old, new in zip(dataset.schema.columns, page.schema.columns, strict=True):
        if absent := new.categories[len(old.categories) :]:
            warnings.warn(f"fixed_rules: no training row has {listing(absent)} in {old.name!r}", stacklevel=2)
    fixed = [Rule(rule.conditions, rule.prediction, is_fixed=True) for rule in rules]
    return fixed, replace(dataset, schema=replace(page.schema, named=dataset.schema.named))


def undecided_rows(dataset: Dataset, fixed: Sequence[Rule]) -> Dataset:
    """The rows that no fixed rule decides, or all of them if there would be none."""
    deciding = Matcher.for_dataset(dataset).first_match([*(rule.conditions for rule in fixed), ()])
    rows = np.flatnonzero(deciding == len(fixed))
    return subset(dataset, rows) if len(rows) else dataset
