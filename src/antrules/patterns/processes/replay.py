"""Playing traces on a net. Labels repeat, so a prefix leads to a *set* of markings.

Silent transitions fire only when a visible one needs them. Firing them all in advance would take time exponential
in the number of concurrent branches.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from antrules.patterns.processes.nets import PetriNet, Transition

Marking = frozenset[int]
Markings = frozenset[Marking]
Counts = Mapping[Any, int]  # cases for each sequence of labels

_START = frozenset([PetriNet.source])
_END = ""  # the label of ending the case; no activity has it


class Conformance(NamedTuple):
    fitness: float
    """The share of cases that the net can play from start to end."""
    precision: float
    """Of the steps that the net allows after each prefix, ending included, the share that the log shows there."""


class _Firing(NamedTuple):
    label: str
    transitions: tuple[int, ...]  # the silent ones that were needed, then the visible one
    after: Marking


class Player:
    """Remembers the moves that it has worked out, as most traces repeat them."""

    def __init__(self, net: PetriNet) -> None:
        self.net = net
        self.transitions = [*net.transitions, Transition(_END, (PetriNet.sink,), ())]
        self.consumers: defaultdict[int, list[int]] = defaultdict(list)
        self.silent_consumers: defaultdict[int, list[int]] = defaultdict(list)
        self.silent_producers: defaultdict[int, list[int]] = defaultdict(list)
        for number, transition in enumerate(self.transitions):
            for place in transition.inputs:
                self.consumers[place].append(number)
            if transition.label is None:
                for place in transition.inputs:
                    self.silent_consumers[place].append(number)
                for place in transition.outputs:
                    self.silent_producers[place].append(number)
        self.firings = cache(self._firings)
        self.moves = cache(self._moves)

    def accepts(self, trace: Sequence[str]) -> bool:
        markings = frozenset([_START])
        for activity in trace:
            markings = self.moves(markings).get(activity, frozenset())
        return _END in self.moves(markings)

    def fitness(self, variants: Counts) -> float:
        return sum(count for trace, count in variants.items() if self.accepts(trace)) / sum(variants.values())

    def conformance(self, variants: Counts) -> Conformance:
        allowed = 0
        observed = 0
        pending = [(frozenset([_START]), 0, list(variants))]
        while pending:
            markings, depth, traces = pending.pop()
            branches = defaultdict(list)
            for trace in traces:
                branches[trace[depth] if depth < len(trace) else _END].append(trace)
            n_cases = sum(map(variants.__getitem__, traces))
            moves = self.moves(markings)
            allowed += n_cases * len(moves)
            for label in branches.keys() & moves.keys():
                observed += n_cases
                if label != _END:
                    pending.append((moves[label], depth + 1, branches[label]))
        return Conformance(self.fitness(variants), observed / allowed if allowed else 1.0)

    def with_uses(self, variants: Counts) -> PetriNet:
        """The net with its transitions' counts, from one way to play each trace that fits."""
        uses: Counter[int] = Counter()
        for trace, count in variants.items():
            for number in self._play(trace):
                uses[number] += count
        counted = (step._replace(uses=uses[number]) for number, step in enumerate(self.net.transitions))
        return PetriNet(self.net.n_places, tuple(counted))

    def _play(self, trace: Sequence[str]) -> tuple[int, ...]:
        """The transitions fired; none if the trace does not fit."""
        ways: dict[Marking, tuple[int, ...]] = {_START: ()}
        for label in (*trace, _END):
            ways = {
                firing.after: fired + firing.transitions
                for marking, fired in ways.items()
                for firing in self.firings(marking)
                if firing.label == label
            }
        return next(iter(ways.values()), ())

    def _moves(self, markings: Markings) -> dict[str, Markings]:
        reached = defaultdict(set)
        for marking in markings:
            for firing in self.firings(marking):
                reached[firing.label].add(firing.after)
        return {label: frozenset(afters) for label, afters in reached.items()}

    def _firings(self, marking: Marking) -> list[_Firing]:
        return [firing for number in self._within_reach(marking) for firing in self._ways_to_fire(number, marking)]

    def _within_reach(self, marking: Marking) -> list[int]:
        """The visible transitions whose inputs silent ones might fill."""
        places = set(marking)
        pending = list(marking)
        reached = set()
        for place in pending:
            for number in self.consumers[place]:
                transition = self.transitions[number]
                if not places.issuperset(transition.inputs):
                    continue
                if transition.label is None:
                    pending += set(transition.outputs) - places
                    places.update(transition.outputs)
                else:
                    reached.add(number)
        return sorted(reached)

    def _ways_to_fire(self, goal: int, start: Marking) -> Iterator[_Firing]:
        transition = self.transitions[goal]
        fired: dict[Marking, tuple[int, ...]] = {start: ()}
        pending = [start]
        for marking in pending:
            if marking.issuperset(transition.inputs):
                yield _Firing(str(transition.label), (*fired[marking], goal), _fire(transition, marking))
            for number in self._helpers(goal, marking):
                after = _fire(self.transitions[number], marking)
                if after not in fired:
                    fired[after] = (*fired[marking], number)
                    pending.append(after)

    def _helpers(self, goal: int, marking: Marking) -> Iterator[int]:
        """The enabled silent transitions that cannot wait until the goal has fired: a stubborn set."""
        needed = [goal]
        for number in needed:
            inputs = self.transitions[number].inputs
            empty = [place for place in inputs if place not in marking]
            if empty:
                related = self.silent_producers[empty[0]]
            else:
                related = [rival for place in inputs for rival in self.silent_consumers[place]]
                if number != goal:
                    yield number
            needed += [other for other in related if other not in needed]


def _fire(transition: Transition, marking: Marking) -> Marking:
    return marking.difference(transition.inputs).union(transition.outputs)
