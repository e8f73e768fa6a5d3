"""A recipe: one choice for every module. Any combination either works, or is refused here with the reason."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from enum import IntEnum
from typing import Any, Self

from antrules.errors import InputError, unknown_name
from antrules.parameters import require_flag, require_number, require_whole
from antrules.search.ant_miner.recipes import modules
from antrules.search.shared.quality import Quality

OwnFunction = Callable[..., float]
# The modules that may be a user's function: the numbers that it must take, and those that it may take after them.
OWN_FUNCTIONS = {
    "quality": (("tp", "fp", "fn", "tn"), ("length",)),
    "heuristic": (("tp", "fp", "fn", "tn"), ()),
    "update": (("pheromone", "used", "quality"), ("best", "iteration")),
    "pruner": (("quality", "without"), ("position", "length")),
    "list_quality": (("errors", "n_rows"), ("n_rules", "n_terms")),
}

_MODULES: dict[str, type[IntEnum]] = {
    "covering": modules.Covering,
    "colony": modules.Colony,
    "graph": modules.GraphKind,
    "class_choice": modules.ClassChoice,
    "heuristic": modules.Heuristic,
    "update": modules.Update,
    "quality": Quality,
    "list_quality": modules.ListQuality,
    "pruner": modules.Pruner,
    "prune_when": modules.PruneWhen,
    "continuous": modules.Continuous,
    "conflict": modules.Conflict,
}
CHOICES = {name: [choice.name.lower() for choice in module] for name, module in _MODULES.items()}
CHOICES["quality"].append("dynamic")

_ACS = {"n_ants": 10, "iterations": 1500, "stagnation": 10, "update": "acs", "q0": 0.9, "beta": 2.0}
_ARCHIVE = {"graph": "attribute", "continuous": "archive", "heuristic": "none"}
_WHOLE_MODEL = {"max_uncovered": 0.01, "prune_when": "always"}
# What a choice brings with it when it replaces the variant's own. The user's settings come first.
_COMPANIONS: dict[tuple[str, str], Mapping[str, Any]] = {
    ("colony", "single"): {"n_ants": 3000},
    ("colony", "population"): {"n_ants": 60, "iterations": 1500, "stagnation": 10},
    ("colony", "acs"): _ACS,
    ("colony", "dynamic"): _ACS,
    ("covering", "per_class"): {"max_uncovered": 0.1},  # a number of rows would leave small classes without a rule
    ("covering", "pittsburgh"): _WHOLE_MODEL,
    ("covering", "pittsburgh_per_class"): _WHOLE_MODEL,
    ("continuous", "archive"): _ARCHIVE,
    ("graph", "attribute"): _ARCHIVE,
    ("graph", "dag"): {"update": "max_min", "class_choice": "per_ant", "continuous": "mdl_bins", "iterations": 200},
}


@dataclass(frozen=True)
class Recipe:
    """The defaults are those of the original Ant-Miner. `AntMinerClassifier` documents each field."""

    covering: str = "sequential"
    colony: str = "single"
    graph: str = "vertex"
    class_choice: str = "majority"
    heuristic: str | OwnFunction = "entropy"
    dynamic_heuristic: bool = False
    update: str | OwnFunction = "normalised"
    quality: str | OwnFunction = "sens_spec"
    list_quality: str | OwnFunction = "pessimistic"
    pruner: str | OwnFunction = "greedy"
    prune_when: str = "always"
    hybrid_terms: int | str = 5
    continuous: str = "c45_bins"
    conflict: str = "confidence"
    n_voters: int = 1
    n_ants: int = 3000
    iterations: int = 1500
    stagnation: int = 10
    n_converge: int = 10
    min_cases: float = 10
    max_uncovered: float = 10
    q0: float = 0.0
    alpha: float = 1.0
    beta: float = 1.0
    persistence: float = 0.9
    archive_size: int = 20
    negation: bool = False
    stubborn: bool = False
    own_exponents: bool = False
    max_attributes: int = 0
    early_stopping: bool = False

    @property
    def builds_lists(self) -> bool:
        return self.covering.startswith("pittsburgh")

    @property
    def is_unordered(self) -> bool:
        return self.covering.endswith("per_class")

    def code(self, module: str) -> int:
        """The integer by which kernels know this recipe's choice."""
        choice = getattr(self, module)
        if callable(choice):
            return modules.OWN_FUNCTION
        return (
            modules.DRAWN_QUALITY
            if (module, choice) == ("quality", "dynamic")
            else _MODULES[module][choice.upper()].value
        )

    def changed(self, settings: Mapping[str, Any]) -> Self:
        """This recipe with the user's settings, where None keeps the recipe's value."""
        chosen = {name: value for name, value in settings.items() if value is not None}
        companions: dict[str, Any] = {}
        for (module, choice), brought in _COMPANIONS.items():
            if chosen.get(module) == choice != getattr(self, module):
                companions |= brought
        recipe = replace(self, **(companions | chosen))
        recipe._check_values()
        for is_wrong, reason in recipe._conflicts():
            if is_wrong:
                raise InputError(reason)
        return recipe

    def _check_values(self) -> None:
        for module, choices in CHOICES.items():
            choice = getattr(self, module)
            if choice not in choices and not (callable(choice) and module in OWN_FUNCTIONS):
                raise unknown_name(module, choice, choices)
        for field in fields(self):
            if field.type is bool:
                require_flag(field.name, getattr(self, field.name))
        least = {"n_voters": 1, "n_ants": 1, "iterations": 1, "stagnation": 1, "n_converge": 1, "archive_size": 2}
        for name, lowest in (least | {"max_attributes": 0}).items():
            require_whole(name, getattr(self, name), lowest)
        if self.hybrid_terms != "auto":
            require_whole("hybrid_terms", self.hybrid_terms, 1)
        ranges = {"min_cases": (1, math.inf), "max_uncovered": (0, math.inf), "q0": (0, 1), "persistence": (0, 0.999)}
        for name, (low, high) in (ranges | {"alpha": (0, 5), "beta": (0, 5)}).items():
            require_number(name, getattr(self, name), low, high)

    def _conflicts(self) -> list[tuple[bool, str]]:
        on_terms = self.graph in ("vertex", "edge", "level")
        on_dag = self.graph == "dag"
        has_class = self.is_unordered or self.class_choice != "majority"
        return [
            (
                (self.graph == "attribute") != (self.continuous == "archive"),
                "graph='attribute' and continuous='archive' need each other: archives supply that graph's terms",
            ),
            (
                self.graph == "attribute" and self.heuristic != "none",
                "graph='attribute' needs heuristic='none': its ants choose a column before they have a term to judge",
            ),
            (
                self.continuous in ("discrimination", "laplace") and not has_class,
                f"continuous={self.continuous!r} needs the class first: set class_choice, or cover per class",
            ),
            (
                self.continuous == "kernel" and (self.graph != "vertex" or self.update in ("max_min", "acs")),
                "continuous='kernel' reshapes normalised vertex pheromone: it needs graph='vertex' and such an update",
            ),
            (
                self.colony in ("acs", "dynamic") and self.update != "acs",
                f"colony={self.colony!r} needs update='acs', the other half of its local update",
            ),
            (
                self.is_unordered and self.class_choice != "majority",
                f"covering={self.covering!r} gives each rule its class, so class_choice must stay 'majority'",
            ),
            (
                self.builds_lists and self.class_choice == "per_search",
                "class_choice='per_search' needs a search for each rule, and a Pittsburgh search builds all at once",
            ),
            (
                self.builds_lists and (self.update == "gated" or self.prune_when != "always" or self.stubborn),
                "update='gated', prune_when and stubborn act on single rules, but a Pittsburgh ant builds a model",
            ),
            (
                callable(self.list_quality) and not self.builds_lists,
                "a list_quality function needs Pittsburgh covering: other searches score one rule at a time",
            ),
            (
                self.quality == "dynamic" and not self.builds_lists,
                "quality='dynamic' needs Pittsburgh covering: rules scored by different measures cannot be compared",
            ),
            (
                self.early_stopping and self.covering != "sequential",
                "early_stopping needs covering='sequential': it judges an ordered list rule by rule",
            ),
            (
                not on_terms and (self.dynamic_heuristic or self.heuristic == "correlation"),
                f"graph={self.graph!r} cannot update its heuristic after each term (dynamic_heuristic, 'correlation')",
            ),
            (
                not on_terms and (self.negation or self.stubborn or self.own_exponents),
                "negation, stubborn and own_exponents need the 'vertex', 'edge' or 'level' graph",
            ),
            (
                on_dag and (self.covering, self.class_choice, self.update) != ("sequential", "per_ant", "max_min"),
                "graph='dag' chooses the class itself and converges by its pheromone bounds: it needs "
                "covering='sequential', class_choice='per_ant' and update='max_min'",
            ),
            (
                on_dag and self.continuous not in ("mdl_bins", "c45_bins"),
                "graph='dag' has fixed vertices, so continuous must be 'mdl_bins' or 'c45_bins'",
            ),
        ]
