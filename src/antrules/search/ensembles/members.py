"""The members of a stage: which columns and rows each sees, and how it learns."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, cycle, islice
from typing import NamedTuple

import numpy as np

from antrules.data.dataset import Dataset
from antrules.data.schema import Column, Schema
from antrules.data.subsets import subset
from antrules.kernels.arrays import Flags, Floats
from antrules.model.stack.stages import Member
from antrules.search.fuzzy.classifier import FuzzySettings, learn_fuzzy
from antrules.search.trees.c45 import learn_c45

TREES = "trees"
FUZZY = "fuzzy"


# From the evidence, and the weights to print if they differ.
Learn = Callable[[Dataset, Floats | None], Member]


class Recipe(NamedTuple):
    learn: Learn
    column_share: float = 1.0
    resamples: bool = False


def _fuzzy(norm: str, shrink: str) -> Learn:
    return lambda dataset, printed: learn_fuzzy(dataset, FuzzySettings(norm, shrink), printed)[0]


_WHOLE_TREES = Recipe(learn_c45), Recipe(partial(learn_c45, prune=False))
_VARIED_TREES = (
    Recipe(learn_c45, 0.5),
    Recipe(partial(learn_c45, prune=False, min_cases=1), 0.7, resamples=True),
    Recipe(partial(learn_c45, prune=False), 0.5),
    Recipe(learn_c45, 0.7, resamples=True),
)
_FUZZY_SETS = (
    Recipe(_fuzzy("min", "border")),
    Recipe(_fuzzy("product", "anchor")),
    Recipe(_fuzzy("lukasiewicz", "rule"), 0.5),
    Recipe(_fuzzy("yager2", "border"), 0.5),
)


class Plan(NamedTuple):
    """One member. Its columns, its sample and its order of rows are the same in every fold."""

    recipe: Recipe
    columns: tuple[Column, ...]
    seed: int

    def fit(self, dataset: Dataset, usable: Flags, printed_units: Floats | None = None) -> Member:
        chance = np.random.default_rng(self.seed)
        weights = dataset.weights
        order = chance.permutation(dataset.n_rows)
        if self.recipe.resamples:
            # A bootstrap sample, in which a row that weighs n acts as n rows.
            draws = chance.poisson(1.0 if weights is None else weights, dataset.n_rows)
            if draws[usable].any():
                usable = usable & (draws > 0)
                weights = draws.astype(np.float64)
        values = {column.name: dataset.values[column.name] for column in self.columns}
        narrowed = replace(dataset, schema=Schema(self.columns), values=values, weights=weights, groups=None)
        rows = order[usable[order]]
        sample = subset(narrowed, rows)
        return self.recipe.learn(sample, None if printed_units is None else sample.all_weights * printed_units[rows])


class GroupPlan(NamedTuple):
    name: str
    weight: float
    plans: list[Plan]


def plan_stage(columns: Sequence[Column], n_trees: int, n_fuzzy: int, chance: np.random.Generator) -> list[GroupPlan]:
    """Fuzzy rules see only numbers and dates. Their say is a half, times the share of the columns that those are."""
    numeric = [column for column in columns if column.is_continuous] if n_fuzzy else []
    trees = islice(chain(_WHOLE_TREES, cycle(_VARIED_TREES)), n_trees)
    groups = [GroupPlan(TREES, 2.0 * len(columns) - len(numeric), list(_plans(trees, columns, chance)))]
    if numeric:
        fuzzy = islice(cycle(_FUZZY_SETS), n_fuzzy)
        groups.append(GroupPlan(FUZZY, float(len(numeric)), list(_plans(fuzzy, numeric, chance))))
    return groups


def _plans(recipes: Iterator[Recipe], columns: Sequence[Column], chance: np.random.Generator) -> Iterator[Plan]:
    for recipe in recipes:
        chosen = np.sort(chance.permutation(len(columns))[: math.ceil(recipe.column_share * len(columns))])
        yield Plan(recipe, tuple(columns[at] for at in chosen), int(chance.integers(2**63)))
