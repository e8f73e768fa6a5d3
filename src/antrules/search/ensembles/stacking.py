"""Stage after stage. Each learns from answers that the earlier ones gave for rows they had not seen."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from antrules.data.dataset import Dataset
from antrules.data.encoding import Values
from antrules.data.subsets import subset
from antrules.kernels.arrays import Floats, Ints
from antrules.kernels.threads import threaded_map
from antrules.model.stack.stack import Stack
from antrules.model.stack.stages import (
    Group,
    Stage,
    column_names,
    group_mean,
    mean,
    member_shares,
    new_values,
    stack_answer,
    widened,
)
from antrules.search.ensembles.folds import N_FOLDS, deal
from antrules.search.ensembles.members import TREES, GroupPlan, Plan, plan_stage
from antrules.search.shared.class_weights import class_weighted

Result = TypeVar("Result")
Joined = TypeVar("Joined")

# Below this many cells, a tree is mostly Python, and threads only get in each other's way.
_THREADED_CELLS = 20_000


class Design(NamedTuple):
    """With a `tolerance`, new columns accumulate, and a stage is kept only if it gains more accuracy than that."""

    n_stages: int
    tolerance: float | None
    n_trees: int
    n_fuzzy: int
    class_weights: tuple[float, ...] | None
    n_threads: int


def learn_stack(dataset: Dataset, design: Design, seed: int) -> tuple[Stack, list[float]]:
    """The model, and the cross-validated accuracy after each stage that was scored."""
    original, folds, printed_units = deal(dataset, seed)
    if folds.max() + 1 < N_FOLDS:
        design = design._replace(n_stages=1, tolerance=None)
    inputs = original
    is_deep = design.tolerance is not None
    stages: list[Stage] = []
    answers: list[Floats] = []
    scores: list[float] = []
    for number in range(1, design.n_stages + 1):
        chance = np.random.default_rng([seed, number])
        groups = plan_stage(inputs.schema.columns, design.n_trees, design.n_fuzzy, chance)
        added: dict[str, Values] = {}
        if is_deep or number < design.n_stages:
            unseen = out_of_fold(inputs, groups, folds, design.n_threads)
            answers.append(group_mean(unseen, [group.weight for group in groups]))
            scores.append(_accuracy(original, answers, design.class_weights))
            if design.tolerance is not None and stages and scores[-1] <= scores[-2] + design.tolerance:
                break
            for group, shares in zip(groups, unseen, strict=True):
                added |= new_values(column_names(original.schema, original.target, number, group.name), shares)
        stages.append(tuple(_refitted(inputs, groups, number, original, printed_units, design.n_threads)))
        if is_deep and scores[-1] == 1:
            break
        kept = inputs if is_deep else original
        inputs = replace(kept, schema=widened(kept.schema, list(added)), values=kept.values | added)
    return Stack(dataset.schema, dataset.target, tuple(stages), design.class_weights), scores


def out_of_fold(dataset: Dataset, groups: Sequence[GroupPlan], folds: Ints, n_threads: int) -> list[Floats]:
    """Each group's probabilities for each row, from members that were fitted on the other folds."""
    held_out = [subset(dataset, np.flatnonzero(folds == fold)) for fold in range(N_FOLDS)]

    def answer(plan: Plan) -> Floats:
        shares = np.empty((dataset.n_rows, dataset.n_classes))
        for fold, rows in enumerate(held_out):
            shares[folds == fold] = member_shares(plan.fit(dataset, folds != fold), rows.values, rows.n_rows)
        return shares

    return _for_each(answer, mean, groups, dataset, n_threads)


def _refitted(
    inputs: Dataset, groups: Sequence[GroupPlan], number: int, original: Dataset, printed_units: Floats, n_threads: int
) -> Iterator[Group]:
    every_row = np.ones(inputs.n_rows, bool)
    fitted = _for_each(lambda plan: plan.fit(inputs, every_row, printed_units), list, groups, inputs, n_threads)
    for group, members in zip(groups, fitted, strict=True):
        yield Group(
            group.name, group.weight, tuple(members), column_names(original.schema, original.target, number, group.name)
        )


def _for_each(
    job: Callable[[Plan], Result],
    join: Callable[[Iterable[Result]], Joined],
    groups: Sequence[GroupPlan],
    dataset: Dataset,
    n_threads: int,
) -> list[Joined]:
    """Each group's joined results. Trees may go to other threads. Fuzzy rules stay here, where Ctrl-C reaches them."""
    is_large = dataset.n_rows * len(dataset.schema.columns) >= _THREADED_CELLS
    with threaded_map(n_threads if is_large else 1) as each:
        started = [(each if group.name == TREES else map)(job, group.plans) for group in groups]
        # The fuzzy group is last. Joining it first lets it run while the trees grow.
        return [join(results) for results in reversed(started)][::-1]


def _accuracy(dataset: Dataset, answers: Sequence[Floats], class_weights: tuple[float, ...] | None) -> float:
    is_right = stack_answer(answers, class_weights)[1] == dataset.labels
    return float(np.average(is_right, weights=class_weighted(dataset, class_weights).weights))
