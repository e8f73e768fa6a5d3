"""Decision trees built by ants."""

from collections.abc import Iterable
from enum import IntEnum
from typing import Any, TypeVar

from antrules.data.dataset import Dataset
from antrules.errors import unknown_name
from antrules.kernels.formulas import Formula, formula_address
from antrules.learners.base import ClassLearner
from antrules.learners.c45 import check_tree_settings
from antrules.model.base import Classifier
from antrules.model.trees.models import ClassTrees, DecisionTree
from antrules.parameters import require_flag, require_number, require_whole
from antrules.search.shared.class_weights import resolve_class_weights
from antrules.search.shared.history import history_frame
from antrules.search.trees.ant_tree_miner import learn_ant_tree, learn_class_trees
from antrules.search.trees.measures import Measure
from antrules.search.trees.problem import Heuristic, Recipe

Choice = TypeVar("Choice", bound=IntEnum)

_BUILT_IN = [measure for measure in Measure if measure is not Measure.OWN]
_MODES = ("local", "integrated")


class AntTreeMinerClassifier(ClassLearner):
    """Learn a decision tree with Ant-Tree-Miner. docs/trees.md describes the method.

    Args:
        n_ants: Trees built in an iteration.
        iterations: The most iterations.
        stagnation: After more than this many iterations that only equal the best, restart once and then stop.
        persistence: The share of pheromone that survives evaporation.
        heuristic: What draws ants to a column: "gain_ratio", "gain" or "none".
        dynamic_heuristic: Recompute the heuristic at every node.
        min_cases: A split needs two branches with at least this many training rows.
        confidence: The confidence level of the pessimistic error. Lower values give smaller trees.
        prune: Whether each ant prunes its tree.
        class_weight: None, "balanced", or a weight for each class.
        max_time: Seconds after which the best tree so far is returned. Compiling does not count.
        n_jobs: Threads; -1 is every core. The tree does not depend on it.
        progress: Show progress on a terminal once a fit has taken a second.
        random_state: The seed.

    Attributes:
        model_: The tree. Print it, draw it, save it or export it.
        history_: The best quality in each iteration.
    """

    model_: DecisionTree

    def __init__(
        self,
        *,
        n_ants: int = 5,
        iterations: int = 500,
        stagnation: int = 40,
        persistence: float = 0.9,
        heuristic: str = "gain_ratio",
        dynamic_heuristic: bool = False,
        min_cases: float = 3,
        confidence: float = 0.25,
        prune: bool = True,
        class_weight: Any = None,
        max_time: float | None = None,
        n_jobs: int | None = None,
        progress: bool = True,
        random_state: Any = None,
    ) -> None:
        self.n_ants = n_ants
        self.iterations = iterations
        self.stagnation = stagnation
        self.persistence = persistence
        self.heuristic = heuristic
        self.dynamic_heuristic = dynamic_heuristic
        self.min_cases = min_cases
        self.confidence = confidence
        self.prune = prune
        self.class_weight = class_weight
        self.max_time = max_time
        self.n_jobs = n_jobs
        self.progress = progress
        self.random_state = random_state

    def _learn(self, dataset: Dataset, seed: int) -> Classifier:
        recipe = self._recipe("pessimistic")
        class_weights = resolve_class_weights(dataset, self.class_weight)
        with self._crew() as crew:
            model, histories = learn_ant_tree(dataset, recipe, class_weights, seed, crew)
        self.history_ = history_frame(histories)
        return model

    def _recipe(self, quality: str | Formula) -> Recipe:
        check_tree_settings(self)
        for name, lowest in (("n_ants", 1), ("iterations", 1), ("stagnation", 0)):
            require_whole(name, getattr(self, name), lowest)
        require_number("persistence", self.persistence, 0, 0.999999)
        require_flag("dynamic_heuristic", self.dynamic_heuristic)
        return Recipe(
            n_ants=int(self.n_ants),
            iterations=int(self.iterations),
            stagnation=int(self.stagnation),
            persistence=float(self.persistence),
            min_cases=float(self.min_cases),
            confidence=float(self.confidence),
            prune=bool(self.prune),
            heuristic=_named(Heuristic, "heuristic", self.heuristic),
            dynamic_heuristic=bool(self.dynamic_heuristic),
            measure=Measure.OWN if callable(quality) else _named(_BUILT_IN, "quality", quality),
            own_measure=formula_address(quality, ("tp", "fp", "fn", "tn")) if callable(quality) else 0,
        )


class AntTreeMinerMClassifier(AntTreeMinerClassifier):
    """Learn one tree for each class with Ant-Tree-Miner-M. The other parameters are `AntTreeMinerClassifier`'s.

    Args:
        mode: "local" runs a colony for each class; "integrated" runs one whose ants build all the trees.
        quality: The measure that prunes and scores: "pessimistic", "accuracy", "f1", "sens_spec", "jaccard",
            "certainty", "m_estimate", "klosgen", "quadratic", "log_loss", or your own function of (tp, fp, fn, tn).
        validation_fraction: Hold out this share of each class for pruning and scoring.

    Attributes:
        model_: The trees.
        history_: The best quality in each iteration of each colony.
    """

    model_: ClassTrees  # type: ignore[assignment]

    def __init__(
        self,
        *,
        mode: str = "local",
        quality: str | Formula = "pessimistic",
        validation_fraction: float = 0.0,
        n_ants: int = 5,
        iterations: int = 500,
        stagnation: int = 40,
        persistence: float = 0.9,
        heuristic: str = "gain_ratio",
        dynamic_heuristic: bool = False,
        min_cases: float = 3,
        confidence: float = 0.25,
        prune: bool = True,
        class_weight: Any = None,
        max_time: float | None = None,
        n_jobs: int | None = None,
        progress: bool = True,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            n_ants=n_ants,
            iterations=iterations,
            stagnation=stagnation,
            persistence=persistence,
            heuristic=heuristic,
            dynamic_heuristic=dynamic_heuristic,
            min_cases=min_cases,
            confidence=confidence,
            prune=prune,
            class_weight=class_weight,
            max_time=max_time,
            n_jobs=n_jobs,
            progress=progress,
            random_state=random_state,
        )
        self.mode = mode
        self.quality = quality
        self.validation_fraction = validation_fraction

    def _learn(self, dataset: Dataset, seed: int) -> Classifier:
        if self.mode not in _MODES:
            raise unknown_name("mode", self.mode, _MODES)
        require_number("validation_fraction", self.validation_fraction, 0, 0.9)
        recipe = self._recipe(self.quality)
        with self._crew() as crew:
            model, histories = learn_class_trees(
                dataset,
                recipe,
                resolve_class_weights(dataset, self.class_weight),
                seed,
                crew,
                integrated=self.mode == "integrated",
                validation_fraction=self.validation_fraction,
            )
        self.history_ = history_frame(histories)
        return model


def _named(choices: Iterable[Choice], setting: str, name: Any) -> Choice:
    known = {choice.name.lower(): choice for choice in choices}
    if not isinstance(name, str) or name not in known:
        raise unknown_name(setting, name, known)
    return known[name]
