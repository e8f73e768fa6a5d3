"""Petri nets, and how nested automata become one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from antrules.patterns.processes.automata import Automaton
from antrules.patterns.processes.maximal import Block
from antrules.patterns.processes.occurrences import Occurrences, in_all, on_paths, once


class Transition(NamedTuple):
    """Takes a token from each input place and puts one in each output. It is silent if it has no label."""

    label: str | None
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    uses: int = 0
    """How often the log's cases fire it."""


@dataclass(frozen=True)
class PetriNet:
    """A case starts with one token in `source` and ends with one in `sink`. No place ever holds two."""

    source: ClassVar[int] = 0
    sink: ClassVar[int] = 1

    n_places: int
    transitions: tuple[Transition, ...]

    def __repr__(self) -> str:
        return f"<PetriNet of {self.n_places} places and {len(self.transitions)} transitions>"

    def relabelled(self, activities: Sequence[str]) -> "PetriNet":
        """With each one-character label replaced by the activity that its code point numbers."""
        named = (step._replace(label=step.label and activities[ord(step.label)]) for step in self.transitions)
        return PetriNet(self.n_places, tuple(named))


@dataclass(frozen=True)
class Process:
    """An automaton in which some letters stand for concurrent branches, each a process again."""

    automaton: Automaton
    branches: Mapping[str, Sequence["Process"]] = field(default_factory=dict)

    def occurrences(self) -> Occurrences:
        moves = [
            [(in_all(map(self._occurrences_in, block.activities)), target) for block, target in edges.items()]
            for edges in self.automaton.edges
        ]
        return on_paths(moves.__getitem__, self.automaton.accepting)

    def _occurrences_in(self, letter: str) -> Occurrences:
        if letter in self.branches:
            return in_all(branch.occurrences() for branch in self.branches[letter])
        return once(ord(letter))


def to_net(process: Process) -> PetriNet:
    """A place for each state. It is sound because every state, block and branch can be reached and left."""
    builder = _Builder()
    states = builder.new_places(len(process.automaton.edges))
    builder.add_silent([PetriNet.source], states[:1])
    builder.add_process(process, states, PetriNet.sink)
    return PetriNet(builder.n_places, tuple(builder.transitions))


class _Builder:
    def __init__(self) -> None:
        self.n_places = 2  # the source and the sink
        self.transitions: list[Transition] = []

    def new_places(self, count: int) -> list[int]:
        self.n_places += count
        return list(range(self.n_places - count, self.n_places))

    def add_silent(self, inputs: Sequence[int], outputs: Sequence[int]) -> None:
        self.transitions.append(Transition(None, tuple(inputs), tuple(outputs)))

    def add_process(self, process: Process, states: list[int], end: int) -> None:
        for state, moves in enumerate(process.automaton.edges):
            for block, target in moves.items():
                if len(block.activities) == 1:
                    self._add_step(process, block.activities, [states[state]], [states[target]])
                else:
                    self._add_partial_order(process, block, states[state], states[target])
            if state in process.automaton.accepting and states[state] != end:
                self.add_silent([states[state]], [end])

    def _add_step(self, process: Process, letter: str, inputs: list[int], outputs: list[int]) -> None:
        if letter not in process.branches:
            self.transitions.append(Transition(letter, tuple(inputs), tuple(outputs)))
            return
        branches = process.branches[letter]
        places = [self.new_places(len(branch.automaton.edges)) for branch in branches]
        self.add_silent(inputs, [states[0] for states in places])
        ends = []
        for branch, states in zip(branches, places, strict=True):
            last = [states[state] for state, moves in enumerate(branch.automaton.edges) if not moves]
            ends += last or self.new_places(1)  # a minimal automaton has at most one state without moves
            self.add_process(branch, states, ends[-1])
        self.add_silent(ends, outputs)

    def _add_partial_order(self, process: Process, block: Block, before: int, after: int) -> None:
        """A silent split, the steps and a silent join, with a place for each link between two of them."""
        events = range(len(block.activities))
        split = -1
        join = len(events)
        links = [(split, event) for event in events if all(later != event for _, later in block.order)]
        links += block.order
        links += [(event, join) for event in events if all(earlier != event for earlier, _ in block.order)]
        inputs: defaultdict[int, list[int]] = defaultdict(list)
        outputs: defaultdict[int, list[int]] = defaultdict(list)
        for place, (earlier, later) in zip(self.new_places(len(links)), links, strict=True):
            outputs[earlier].append(place)
            inputs[later].append(place)
        self.add_silent([before], outputs[split])
        for event, letter in enumerate(block.activities):
            self._add_step(process, letter, inputs[event], outputs[event])
        self.add_silent(inputs[join], [after])
