"""Rules that are evolved as whole predicates."""

from dataclasses import fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from antrules.data.dataset import Dataset, row_weights
from antrules.data.frames import as_frame
from antrules.errors import unknown_name
from antrules.learners.base import ClassLearner
from antrules.model.predicates.evaluation import Evaluator
from antrules.model.predicates.expressions import expression_text
from antrules.model.retention import without_rare_values
from antrules.model.rule_model import RuleClassifier
from antrules.search.genetic.evolution import evolve
from antrules.search.genetic.geography import split_geometry
from antrules.search.genetic.settings import STRATEGIES, EvolutionSettings, choose_functions
from antrules.search.shared.class_weights import resolve_class_weights


class GeneticClassifier(ClassLearner):
    """Evolve rules that are SQL WHERE clauses, by niching multi-objective genetic programming.

    After Pereira, Davis, Carrano and Vasconcelos, Neurocomputing 133 (2014). docs/genetic.md says what is ours.

    Args:
        functions: Groups (logic, compare, arithmetic, text, null, topology, measure, default), single names,
            and your own `Function` objects. None is "default": all but arithmetic and substrings.
        geometry: The columns that hold shapes. None finds those with Shapely objects or WKT.
        layers: Shapes to compare with: a mapping from names to shapes, or a table or its path, with a column of
            shapes and a column `layer`.
        strategy: How the archive becomes a classifier: "list", "best" or "vote".
        quality: "sens_spec" is sensitivity times specificity; "acc_sens_spec" multiplies by accuracy too.
        population: Rules in each class's niche.
        generations: Generations after the random first one.
        max_nodes: The most nodes in a rule. `x > 3 AND y = a` has seven.
        max_depth: The most levels in a rule. `x > 3` has two.
        crossover: The chance that a child has two parents.
        mutation: The chance that each node of a child mutates.
        elitism: The share of a niche that is copied to the next generation.
        archive_size: Rules kept in all, shared evenly among the classes, which get at least two each.
        class_weight: None, "balanced", or a weight for each class.
        max_time: Seconds after which no new generation starts. Compiling does not count.
        n_jobs: Threads, used on large tables; -1 is every core. The rules do not depend on it.
        random_state: The seed.

    Attributes:
        model_: The rules. Print them, save them or export them.
        archive_: Every archived rule, with its class, effectiveness and size.
        history_: Each class's highest effectiveness in each generation.
    """

    model_: RuleClassifier

    def __init__(
        self,
        functions: Any = None,
        *,
        geometry: Any = None,
        layers: Any = None,
        strategy: str = "list",
        quality: str = "sens_spec",
        population: int = 100,
        generations: int = 100,
        max_nodes: int = 31,
        max_depth: int = 6,
        crossover: float = 0.8,
        mutation: float = 0.02,
        elitism: float = 0.1,
        archive_size: int = 100,
        class_weight: Any = None,
        max_time: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.functions = functions
        self.geometry = geometry
        self.layers = layers
        self.strategy = strategy
        self.quality = quality
        self.population = population
        self.generations = generations
        self.max_nodes = max_nodes
        self.max_depth = max_depth
        self.crossover = crossover
        self.mutation = mutation
        self.elitism = elitism
        self.archive_size = archive_size
        self.class_weight = class_weight
        self.max_time = max_time
        self.n_jobs = n_jobs
        self.random_state = random_state

    def use_strategy(self, strategy: str) -> Self:
        """Switch a fitted estimator to another strategy, without evolving again."""
        check_is_fitted(self, "model_")
        origin = self.model_.origin
        origin = {**origin, "settings": {**origin["settings"], "strategy": _checked_strategy(strategy)}}
        self.strategy = strategy
        self.model_ = replace(self._models[strategy], origin=origin)
        return self

    def _fit(self, table: Any, labels: Any, sample_weight: Any, groups: Any = None, **extras: Any) -> Self:
        frame, shapes, geography = split_geometry(as_frame(table), self.geometry, self.layers)
        if shapes and (weights := row_weights(sample_weight, frame.n_rows)) is not None:
            shapes = {name: cells[weights > 0] for name, cells in shapes.items()}
        super()._fit(frame, labels, sample_weight, groups, shapes=shapes, geography=geography)
        if geography.layers:  # the model holds the layers that it uses, so their names are enough
            self.model_.origin["settings"]["layers"] = list(geography.layers)
        return self

    def _learn(self, dataset: Dataset, seed: int, **spatial: Any) -> RuleClassifier:
        strategy = _checked_strategy(self.strategy)
        functions = choose_functions(self.functions)
        settings = EvolutionSettings(**{field.name: getattr(self, field.name) for field in fields(EvolutionSettings)})
        class_weights = resolve_class_weights(dataset, self.class_weight)
        evaluator = Evaluator(dataset.schema, dataset.n_rows, dataset.values, **spatial)
        with self._crew() as crew:
            archive, history = evolve(dataset, evaluator, functions, settings, class_weights, seed, crew)
        self._models = {name: without_rare_values(archive.classifier(name), dataset) for name in STRATEGIES}
        classes = dataset.target.classes
        self.archive_ = pd.DataFrame(
            [
                (classes[label], expression_text(predicate, dataset.schema), *figures)
                for predicate, label, *figures in archive.candidates
            ],
            columns=["class", "conditions", "effectiveness", "nodes", "on_front"],
        )
        self.history_ = pd.DataFrame(history, pd.Index(np.arange(len(history)), name="generation"), list(classes))
        return self._models[strategy]


def _checked_strategy(strategy: str) -> str:
    if strategy not in STRATEGIES:
        raise unknown_name("strategy", strategy, STRATEGIES)
    return strategy
