"""The published Ant-Miner classifiers."""

import warnings
from dataclasses import fields
from typing import Any

from antrules.data.dataset import Dataset
from antrules.errors import InputError, unknown_name
from antrules.learners.base import ClassLearner, settings_text
from antrules.model.base import Classifier
from antrules.model.rule_model import RuleClassifier
from antrules.parameters import require_flag
from antrules.search.ant_miner.recipes.recipe import OwnFunction, Recipe
from antrules.search.ant_miner.recipes.variants import VARIANTS, Variant
from antrules.search.ant_miner.tasks.classifier import ClassifierSearch
from antrules.search.ant_miner.trace import Callback, Tracer
from antrules.search.shared.class_weights import resolve_class_weights
from antrules.search.shared.history import history_frame

# The suite's tables have up to 7 classes, or at least 19. On each of the latter, m_estimate was better.
_MANY_CLASSES = 10


class AntMinerClassifier(ClassLearner):
    """Learn classification rules with a published Ant-Miner variant, or with your own mix of their modules.

    A parameter left at None takes the variant's value; `antrules algorithms NAME` prints those, and
    docs/ant-miner.md explains every choice.

    Args:
        variant: The recipe to start from, such as "ant-miner", "cant-miner2" or "cant-miner-pb".
        covering: How rules are assembled: "sequential", "per_class", "pittsburgh" or "pittsburgh_per_class".
        colony: "single", "population", "acs" or "dynamic".
        graph: Where pheromone lies: "vertex", "edge", "level", "attribute" or "dag".
        class_choice: A rule's class is the "majority" of its rows, or is drawn first, "per_ant" or "per_search".
        heuristic: A name, or a function of (tp, fp, fn, tn).
        dynamic_heuristic: Recompute the heuristic after every term.
        update: The pheromone update: a name, or a function of (pheromone, used, quality[, best, iteration]).
        quality: The rule quality measure: a name, or a function of (tp, fp, fn, tn[, length]).
        list_quality: How a Pittsburgh search scores a model: "pessimistic", "accuracy", or a function of
            (errors, n_rows[, n_rules, n_terms]).
        pruner: How a grown rule is shortened: a name, or a function of (quality, without[, position, length]).
        prune_when: Prune "always", or only the "iteration_best" or the "best_so_far".
        hybrid_terms: How many terms the hybrid pruner keeps before pruning greedily, or "auto".
        continuous: How numeric columns are cut.
        conflict: How an unordered set decides between rules that disagree.
        n_voters: Above 1, this many models are learnt on bootstrap samples, and vote.
        n_ants: Ants in an iteration. With colony="single", the most ants in one search.
        iterations: The most iterations in one search.
        stagnation: Stop after more than this many iterations that only equal the best.
        n_converge: With colony="single", stop after this many identical rules in a row.
        min_cases: The fewest training rows that a rule may cover.
        max_uncovered: Stop adding rules when this many rows are left; below 1, this share of them.
        q0: The chance that an ant takes the best step instead of drawing one.
        alpha: The exponent of the pheromone.
        beta: The exponent of the heuristic.
        persistence: The share of pheromone that survives evaporation.
        archive_size: Entries in each archive of the attribute graph.
        negation: Allow `column != value`.
        stubborn: Each ant favours the terms of its own best rule.
        own_exponents: Each ant draws its own alpha and beta.
        max_attributes: Search only this many columns, chosen by a chi-square test; 0 keeps all.
        early_stopping: Hold out a third of the rows, and stop when a rule raises the error on them.
        class_weight: None, "balanced", or a weight for each class.
        trace: Record each iteration's ants and pheromone in `trace_`.
        callback: Called after each iteration with its figures. If it returns True, the fit ends with the best so far.
        max_time: Seconds after which the best model so far is returned. Compiling does not count.
        n_jobs: Threads; -1 is every core. The rules do not depend on it.
        progress: Show progress on a terminal once a fit has taken a second.
        random_state: The seed.

    Attributes:
        model_: The rules. Print them, save them or export them.
        recipe_: Every module and setting that was used.
        history_: The best quality in each iteration of each search.
        trace_: With `trace=True`, the frames `iterations`, `ants` and `trails`.
    """

    model_: RuleClassifier

    def __init__(
        self,
        variant: str = "cant-miner-pb",
        *,
        covering: str | None = None,
        colony: str | None = None,
        graph: str | None = None,
        class_choice: str | None = None,
        heuristic: str | OwnFunction | None = None,
        dynamic_heuristic: bool | None = None,
        update: str | OwnFunction | None = None,
        quality: str | OwnFunction | None = None,
        list_quality: str | OwnFunction | None = None,
        pruner: str | OwnFunction | None = None,
        prune_when: str | None = None,
        hybrid_terms: int | str | None = None,
        continuous: str | None = None,
        conflict: str | None = None,
        n_voters: int | None = None,
        n_ants: int | None = None,
        iterations: int | None = None,
        stagnation: int | None = None,
        n_converge: int | None = None,
        min_cases: float | None = None,
        max_uncovered: float | None = None,
        q0: float | None = None,
        alpha: float | None = None,
        beta: float | None = None,
        persistence: float | None = None,
        archive_size: int | None = None,
        negation: bool | None = None,
        stubborn: bool | None = None,
        own_exponents: bool | None = None,
        max_attributes: int | None = None,
        early_stopping: bool | None = None,
        class_weight: Any = None,
        trace: bool = False,
        callback: Callback | None = None,
        max_time: float | None = None,
        n_jobs: int | None = None,
        progress: bool = True,
        random_state: Any = None,
    ) -> None:
        self.variant = variant
        self.covering = covering
        self.colony = colony
        self.graph = graph
        self.class_choice = class_choice
        self.heuristic = heuristic
        self.dynamic_heuristic = dynamic_heuristic
        self.update = update
        self.quality = quality
        self.list_quality = list_quality
        self.pruner = pruner
        self.prune_when = prune_when
        self.hybrid_terms = hybrid_terms
        self.continuous = continuous
        self.conflict = conflict
        self.n_voters = n_voters
        self.n_ants = n_ants
        self.iterations = iterations
        self.stagnation = stagnation
        self.n_converge = n_converge
        self.min_cases = min_cases
        self.max_uncovered = max_uncovered
        self.q0 = q0
        self.alpha = alpha
        self.beta = beta
        self.persistence = persistence
        self.archive_size = archive_size
        self.negation = negation
        self.stubborn = stubborn
        self.own_exponents = own_exponents
        self.max_attributes = max_attributes
        self.early_stopping = early_stopping
        self.class_weight = class_weight
        self.trace = trace
        self.callback = callback
        self.max_time = max_time
        self.n_jobs = n_jobs
        self.progress = progress
        self.random_state = random_state

    def describe(self) -> str:
        """The variant's source, our departures from it, and the modules and settings that a fit would use."""
        recipe = self._recipe()
        return describe_variant(VARIANTS[self.variant], recipe, self.get_params())

    def _recipe(self) -> Recipe:
        if self.variant not in VARIANTS:
            raise unknown_name("variant", self.variant, VARIANTS)
        return VARIANTS[self.variant].recipe.changed(
            {field.name: getattr(self, field.name) for field in fields(Recipe)}
        )

    def _learn(self, dataset: Dataset, seed: int) -> Classifier:
        recipe = self._recipe()
        class_weights = resolve_class_weights(dataset, self.class_weight)
        tracer = new_tracer(self.trace, self.callback)
        _warn_of_many_classes(self.variant, self.quality, dataset.n_classes)
        with self._crew() as crew:
            search = ClassifierSearch(dataset, recipe, class_weights, crew, tracer)
            model = search.run(seed)
        self.recipe_ = recipe
        self.history_ = history_frame(search.histories)
        self.trace_ = tracer.trace()
        return model


def new_tracer(trace: bool, callback: Callback | None) -> Tracer:
    require_flag("trace", trace)
    if callback is not None and not callable(callback):
        raise InputError(f"callback must be a function of one iteration, not {callback!r}")
    return Tracer(trace, callback)


def _warn_of_many_classes(variant: str, quality: Any, n_classes: int) -> None:
    if variant == "cant-miner-pb" and quality is None and n_classes >= _MANY_CLASSES:
        message = (
            f"With {n_classes} classes, cant-miner-pb's published measure (sens_spec) prefers wide rules that are "
            "often wrong. Setting quality='m_estimate' is usually more accurate; quality='sens_spec' ends this notice"
        )
        warnings.warn(message, stacklevel=6)


def describe_variant(variant: Variant, recipe: Recipe, parameters: dict[str, Any]) -> str:
    used = {name: vars(recipe).get(name, value) for name, value in parameters.items()}
    return f"Source: {variant.source}\nNotes: {variant.notes}\n\n{settings_text(used)}"
