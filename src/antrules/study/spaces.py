"""What tuning may vary. A space maps each setting to a list of choices or to a `Range`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from sklearn.base import clone

from antrules.errors import InputError, unknown_name
from antrules.learners.ant_miner import AntMinerClassifier
from antrules.search.ant_miner.recipes.recipe import CHOICES, Recipe
from antrules.study.contenders import check_settings

PARTS = ("parameters", "modules", "both")
MODULES = ("colony", "heuristic", "update", "quality", "pruner", "continuous")


@dataclass(frozen=True)
class Range:
    """Numbers from `low` to `high`: whole numbers if both ends are. `log` spreads the draws evenly over ratios."""

    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        ends = self.low, self.high
        if not all(isinstance(end, Real) and math.isfinite(end) for end in ends) or self.low > self.high:
            raise InputError(f"a range runs from a lower number to a higher, not from {self.low!r} to {self.high!r}")
        if self.log and self.low <= 0:
            raise InputError(f"a logarithmic range must start above 0, not at {self.low}")


Space = Mapping[str, Range | list[Any]]

_MIN_CASES = Range(1, 30, log=True)
_TREES = {"min_cases": _MIN_CASES, "confidence": Range(0.01, 0.5, log=True)}
_ANT_TREES = _TREES | {"n_ants": Range(2, 20, log=True), "persistence": Range(0.7, 0.95)}
_MEMBERS = {"n_trees": Range(5, 50, log=True), "n_fuzzy": Range(1, 8)}
_CARDS: Space = {"complexity": Range(0.3, 8.0, log=True), "max_conditions": [1, 2, 3]}
_SPACES: dict[str, Space] = {
    "AntRulesClassifier": {"complexity": Range(0.3, 4.0, log=True), "min_cases": Range(1, 10, log=True)},
    "AntScoreClassifier": _CARDS,
    "AntScoreRegressor": _CARDS,
    "AntScoreSurvival": _CARDS,
    "AntAutoClassifier": {"complexity": Range(0.3, 4.0, log=True)},
    "C45Classifier": _TREES,
    "AntTreeMinerClassifier": _ANT_TREES,
    "AntTreeMinerMClassifier": _ANT_TREES,
    "MSMRLClassifier": _MEMBERS | {"n_stages": Range(1, 4)},
    "DeepEnsembleClassifier": _MEMBERS,
    "ADRMinerClassifier": {"n_ants": Range(2, 20, log=True), "validation_fraction": [0.0, 0.3]},
    "GeneticClassifier": {
        "max_nodes": Range(7, 63, log=True),
        "mutation": Range(0.005, 0.2, log=True),
        "strategy": ["list", "best", "vote"],
    },
    "StreamAntMinerClassifier": {"min_cases": _MIN_CASES, "buffer_size": Range(200, 5000, log=True)},
    "PrismClassifier": {"min_cases": _MIN_CASES},
    "PrismCTCClassifier": {"min_cases": _MIN_CASES, "quality": ["confidence", "j_measure", "lift", "leverage"]},
    "FuzzyRuleClassifier": {
        "min_cases": _MIN_CASES,
        "norm": ["min", "product", "lukasiewicz"],
        "shrink": ["border", "anchor", "rule"],
    },
}


def default_space(learner: Any, over: str = "both") -> Space:
    """The settings worth tuning, less those that the user has set. Lists are modules, and ranges parameters."""
    if over not in PARTS:
        raise unknown_name("part to tune", over, PARTS)
    kind = type(learner)
    if isinstance(learner, AntMinerClassifier):
        space = _colony_parameters(learner._recipe()) | {name: usable(learner, name, CHOICES[name]) for name in MODULES}
    elif kind.__name__ in _SPACES:
        space = dict(_SPACES[kind.__name__])
    else:
        raise InputError(f"say what to tune in {kind.__name__}, with --vary (space= in Python)")
    current = learner.get_params()
    defaults = kind().get_params()
    return {
        name: values
        for name, values in space.items()
        if current[name] == defaults[name]
        and over in ("both", "parameters" if isinstance(values, Range) else "modules")
        and (isinstance(values, Range) or len(values) > 1)
    }


def check_space(name: str, learner: Any, space: Space) -> None:
    if not space:
        raise InputError(f"there is nothing left to tune in {name}; name a setting with --vary (space= in Python)")
    known = [setting for setting in learner.get_params() if not setting.endswith("random_state")]
    for setting, values in space.items():
        if setting not in known:
            raise unknown_name(f"setting of {name},", setting, known)
        if not isinstance(values, Range | list) or not values:
            raise InputError(f"the values of {setting} must be a Range or a list of choices, not {values!r}")
        if isinstance(learner, AntMinerClassifier) and setting in CHOICES and isinstance(values, list):
            for value in values:
                if isinstance(value, str) and value not in CHOICES[setting]:
                    raise unknown_name(setting, value, CHOICES[setting])


def usable(learner: Any, setting: str, choices: list[Any]) -> list[Any]:
    """The choices that go with the learner's other settings."""
    return [choice for choice in choices if objection(learner, {setting: choice}) is None]


def objection(learner: Any, settings: Mapping[str, Any]) -> InputError | None:
    try:
        check_settings(clone(learner).set_params(**settings))
    except InputError as error:
        return error
    return None


def _colony_parameters(recipe: Recipe) -> dict[str, Range | list[Any]]:
    """Only those that act under this recipe. Efforts range around the recipe's own."""
    space: dict[str, Range | list[Any]] = {"min_cases": Range(2, 20, log=True)}
    space["max_uncovered"] = Range(0.002, 0.05, log=True) if recipe.max_uncovered < 1 else Range(2, 20, log=True)
    if recipe.colony == "single":
        space["n_converge"] = Range(3, 20, log=True)
    else:
        space["n_ants"] = Range(max(1, recipe.n_ants // 4), 2 * recipe.n_ants, log=True)
    if recipe.heuristic != "none" and not recipe.own_exponents:
        space["beta"] = Range(0.0, 3.0)
    if recipe.update in ("max_min", "ant_miner3", "acs"):
        space["persistence"] = Range(0.7, 0.95)
    if recipe.q0 > 0:
        space["q0"] = Range(0.0, 0.95)
    if recipe.pruner == "hybrid":
        space["hybrid_terms"] = Range(2, 12)
    if recipe.graph == "attribute":
        space["archive_size"] = Range(5, 50, log=True)
    return space
