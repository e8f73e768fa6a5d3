"""From inputs and their answers to a regression, multi-label or hierarchical rule list."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from antrules.data.dataset import Dataset
from antrules.data.schema import Target
from antrules.data.subsets import subset
from antrules.data.weights import as_evidence, weigh
from antrules.kernels.arrays import Flags, Floats
from antrules.model.building import hierarchical_list, multi_label_list, regression_list
from antrules.model.conditions import Conjunction
from antrules.model.matching import Matcher
from antrules.model.rule_model import RuleModel
from antrules.search.ant_miner.miner import Miner
from antrules.search.ant_miner.recipes.recipe import Recipe
from antrules.search.ant_miner.rules.covering import cover_each_label, cover_in_order
from antrules.search.ant_miner.tasks.labels import labels_task
from antrules.search.ant_miner.tasks.outputs import outputs_task
from antrules.search.ant_miner.trace import Tracer
from antrules.search.engine.limits import Limits
from antrules.search.engine.lists.search import ListSearch, Method
from antrules.search.engine.objectives.base import Objective
from antrules.search.engine.objectives.label_error import LabelError
from antrules.search.engine.objectives.squared_error import SquaredError, unit_range
from antrules.search.shared.crew import Crew

# A label weighs this share of its parent's weight.
_DEPTH_DISCOUNT = 0.75
# Covering takes quadratic time when it finds many small rules, and the polish needs only somewhere to start.
_START_ROWS = 1000
_MOST_POLISHED_RULES = 501


class TaskSearch:
    """`inputs` has one class, so the miner keeps its rows in their order.

    `polished_cases` is the fewest rows of a polished rule, or None for the published algorithm alone.
    """

    def __init__(self, inputs: Dataset, recipe: Recipe, seed: int, crew: Crew, tracer: Tracer) -> None:
        self.inputs = inputs
        self.recipe = recipe
        self.seed = seed
        self.crew = crew
        self.tracer = tracer
        self.histories: list[Floats] = []

    def regression(self, answers: Floats, polished_cases: int | None) -> RuleModel:
        evidence = as_evidence(self.inputs, answers)
        scaled = unit_range(answers)
        rows = np.arange(evidence.n_rows)
        if polished_cases is not None and len(rows) > _START_ROWS:
            rows = np.sort(np.random.default_rng(self.seed).choice(rows, _START_ROWS, replace=False))
        task = outputs_task(100 * (scaled[rows] - 0.5)[:, None], is_regression=True)
        conjunctions = self._conjunctions(subset(evidence, rows), task)
        model = regression_list(self.inputs, answers, conjunctions)
        return self._polished(model, answers, polished_cases, partial(SquaredError, start=conjunctions))

    def hierarchy(self, labels: Sequence[str], present: Flags, polished_cases: int | None) -> RuleModel:
        scales = np.sqrt(_DEPTH_DISCOUNT ** np.array([label.count("/") + 1 for label in labels]))
        task = outputs_task(present * scales, is_regression=False)
        build = partial(hierarchical_list, self.inputs, labels, present)
        model = build(self._conjunctions(as_evidence(self.inputs, present), task))
        return self._polished(
            model, present, polished_cases, partial(LabelError, scales=scales, start=model, build=build)
        )

    def several_labels(self, targets: Sequence[Target], present: Flags, polished_cases: int | None) -> RuleModel:
        miner = self._miner(as_evidence(self.inputs, present), labels_task(present), len(targets))
        named: list[tuple[Conjunction, dict[int, int]]] = []
        for conditions, label, value in cover_each_label(miner, present):
            if not named or named[-1][0] != conditions:
                named.append((conditions, {}))
            named[-1][1][label] = value
        model = multi_label_list(self.inputs, targets, present.astype(np.int64), named)
        scales = np.ones(len(targets))
        build = partial(self._naming_every_label, targets, present)
        return self._polished(
            model, present, polished_cases, partial(LabelError, scales=scales, start=model, build=build)
        )

    def _naming_every_label(
        self, targets: Sequence[Target], present: Flags, conjunctions: Sequence[Conjunction]
    ) -> RuleModel:
        """Each rule gives every label the value of most of the rows that it decides."""
        deciding = Matcher.for_dataset(self.inputs).first_match(conjunctions)
        margins = np.zeros((len(conjunctions), len(targets)))
        np.add.at(margins, deciding, np.where(present, 1, -1) * self.inputs.all_weights[:, None])
        named = [dict(enumerate(values)) for values in (margins > 0).astype(int).tolist()]
        rules = list(zip(conjunctions, named, strict=True))
        return multi_label_list(self.inputs, targets, present.astype(np.int64), rules)

    def _polished(
        self, model: RuleModel, answers: Any, min_cases: int | None, objective: Callable[[Dataset, Any], Objective]
    ) -> RuleModel:
        if min_cases is None or self.crew.seconds_left <= 0 or self.tracer.has_stopped:
            return model
        inputs = self.inputs
        evidence = weigh(inputs, answers)
        if evidence.are_copies:  # merged, they count towards `min_cases` as one row with their weight would
            totals = np.bincount(evidence.cells, inputs.all_weights).astype(np.float64)
            inputs = replace(subset(inputs, evidence.examples), weights=totals)
            answers = answers[evidence.examples]
        limits = Limits(max_rules=_MOST_POLISHED_RULES, min_cases=min_cases)
        return ListSearch(objective(inputs, answers), limits, Method(), self.seed, self.crew).run()

    def _conjunctions(self, inputs: Dataset, task: Any) -> list[Conjunction]:
        return [*(rule.conditions for rule in cover_in_order(self._miner(inputs, task, 1))), ()]

    def _miner(self, inputs: Dataset, task: Any, n_labels: int) -> Miner:
        miner = Miner(inputs, self.recipe, task, self.seed, self.crew, n_labels, self.tracer)
        self.histories = miner.histories
        return miner
