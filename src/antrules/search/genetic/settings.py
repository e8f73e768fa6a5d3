"""The settings of a run, and the user's choice of functions."""

import re
from dataclasses import dataclass
from typing import Any

from antrules.errors import InputError, unknown_name
from antrules.model.predicates.functions import BOOLEAN, BUILT_IN, NUMBER, TYPES, Function
from antrules.parameters import require_number, require_whole

STRATEGIES = ("best", "vote", "list")
QUALITIES = ("sens_spec", "acc_sens_spec")


def _members(*groups: str) -> tuple[str, ...]:
    return tuple(name for name, function in BUILT_IN.items() if function.group in groups)


GROUPS = {
    **{group: _members(group) for group in ("logic", "compare", "arithmetic", "topology", "measure")},
    "text": ("=", "!=", *_members("substring")),
    "null": ("is_null",),
    "default": ("=", "!=", "is_null", *_members("logic", "compare", "topology", "measure")),
}
_NAMES = ("=", "!=", "is_null", *BUILT_IN)


@dataclass(frozen=True)
class EvolutionSettings:
    quality: str
    population: int
    generations: int
    max_nodes: int
    max_depth: int
    crossover: float
    mutation: float
    elitism: float
    archive_size: int

    def __post_init__(self) -> None:
        if self.quality not in QUALITIES:
            raise unknown_name("quality", self.quality, QUALITIES)
        for name, lowest in (("population", 2), ("generations", 0), ("max_nodes", 1), ("max_depth", 1)):
            require_whole(name, getattr(self, name), lowest)
        require_whole("archive_size", self.archive_size, 1)
        require_number("max_nodes", self.max_nodes, 1, 500)
        for name in ("crossover", "mutation", "elitism"):
            require_number(name, getattr(self, name), 0, 1)


@dataclass(frozen=True)
class FunctionSet:
    names: frozenset[str]
    own: tuple[Function, ...]

    def built_in(self, group: str) -> list[Function]:
        return [BUILT_IN[name] for name in _members(group) if name in self.names]


def choose_functions(entries: Any) -> FunctionSet:
    """From groups, single names and the user's own functions. Names may be joined by commas."""
    entries = "default" if entries is None else entries
    entries = entries.split(",") if isinstance(entries, str) else entries
    if not isinstance(entries, list | tuple | set | frozenset):
        raise InputError(f"functions must be a list of names and Function objects, not {entries!r:.60}")
    names: set[str] = set()
    own: dict[str, Function] = {}
    for entry in entries:
        if not isinstance(entry, str):
            function = _own_function(entry)
            if function.name.lower() in _NAMES or function.name in own:
                raise InputError(f"there is already a function called {function.name!r}")
            own[function.name] = function
        elif (name := entry.strip().lower()) in GROUPS or name in _NAMES:
            names.update(GROUPS.get(name, (name,)))
        else:
            raise unknown_name("function or group", entry, [*GROUPS, *_NAMES])
    return FunctionSet(frozenset(names), tuple(own[name] for name in sorted(own)))


def _own_function(entry: Any) -> Function:
    function = Function(*entry) if isinstance(entry, tuple | list) and len(entry) in (4, 5) else entry
    if not isinstance(function, Function) or not callable(function.apply) or not str(function.name).isidentifier():
        raise InputError(f"your own function needs (name, argument types, result type, callable), not {entry!r:.60}")
    name = function.name
    arguments = function.arguments
    arguments = tuple(arguments) if isinstance(arguments, list | tuple) else (arguments,)
    if not arguments or not all(kind in TYPES for kind in arguments) or function.result not in (NUMBER, BOOLEAN):
        raise InputError(f"{name!r} must take some of {', '.join(TYPES)}, and give a number or a boolean")
    slots = {f"{{{position}}}" for position in range(len(arguments))}
    if function.sql is not None and not set(re.findall(r"\{\w*\}", str(function.sql))) <= slots:
        raise InputError(f"the SQL of {name!r} may refer only to {', '.join(sorted(slots))}")
    return Function(name, arguments, function.result, function.apply, function.sql)
