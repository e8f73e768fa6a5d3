"""Which activities always, ever and repeatedly occur, in a log or in all that a model allows.

A model may generalise, but it must keep what holds in every case: it may not skip an activity that every case has,
nor repeat one that no case repeats.
"""

from collections.abc import Callable, Container, Iterable
from functools import cache, reduce
from typing import NamedTuple


class Occurrences(NamedTuple):
    """Sets of activities as bit masks, in which a letter's code point numbers its bit."""

    always: int = 0
    ever: int = 0
    repeatedly: int = 0

    def then(self, other: "Occurrences") -> "Occurrences":
        in_both = self.ever & other.ever
        return Occurrences(
            self.always | other.always, self.ever | other.ever, self.repeatedly | other.repeatedly | in_both
        )

    def otherwise(self, other: "Occurrences") -> "Occurrences":
        return Occurrences(self.always & other.always, self.ever | other.ever, self.repeatedly | other.repeatedly)

    def keeps_to(self, log: "Occurrences") -> bool:
        skipped = log.always & ~self.always
        looped = self.repeatedly & ~log.repeatedly
        return not skipped and not looped


@cache
def once(activity: int) -> Occurrences:
    return Occurrences(always=1 << activity, ever=1 << activity)


def in_all(parts: Iterable[Occurrences]) -> Occurrences:
    """Of parts that all happen, in any order."""
    return reduce(Occurrences.then, parts, Occurrences())


def in_log(traces: Iterable[str]) -> Occurrences:
    return reduce(Occurrences.otherwise, (in_all(map(once, map(ord, trace))) for trace in traces))


def on_paths(moves: Callable[[int], Iterable[tuple[Occurrences, int]]], accepting: Container[int]) -> Occurrences:
    """Over all paths from state 0 to an accepting one. `moves` gives what each edge does, and its target."""
    reached = {0: Occurrences()}
    pending = [0]
    for state in pending:
        for step, target in moves(state):
            after = reached[state].then(step)
            if target in reached:
                after = after.otherwise(reached[target])
            if after != reached.get(target):
                reached[target] = after
                pending.append(target)
    endings = [occurrences for state, occurrences in reached.items() if state in accepting]
    return reduce(Occurrences.otherwise, endings) if endings else Occurrences()
