"""Deterministic automata over blocks."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from antrules.errors import InputError
from antrules.patterns.processes.maximal import Block, Pattern


class TooManyStatesError(InputError):
    pass


class Automaton(NamedTuple):
    """State 0 is the start. Every state lies on a path from there to an accepting one."""

    edges: list[dict[Block, int]]
    accepting: set[int]


def unite(patterns: Sequence[Pattern], max_states: int) -> Automaton:
    """The smallest automaton that offers the choice between the patterns."""
    starts: list[int] = []
    next_block: list[Block | None] = []  # for each boundary of each pattern; None at a pattern's end
    jumps: defaultdict[int, list[int]] = defaultdict(list)
    for pattern in patterns:
        starts.append(len(next_block))
        next_block += [*pattern.blocks, None]
        for source, target in pattern.jumps:
            jumps[starts[-1] + source].append(starts[-1] + target)
    states = [_after_jumps(starts, jumps)]
    numbers = {states[0]: 0}
    automaton = Automaton([], set())
    for number, boundaries in enumerate(states):
        moves: defaultdict[Block, list[int]] = defaultdict(list)
        for boundary in boundaries:
            if (block := next_block[boundary]) is None:
                automaton.accepting.add(number)
            else:
                moves[block].append(boundary + 1)
        automaton.edges.append({})
        for block, targets in moves.items():
            state = _after_jumps(targets, jumps)
            if numbers.setdefault(state, len(states)) == len(states):
                states.append(state)
            automaton.edges[number][block] = numbers[state]
        if len(states) > max_states:
            raise TooManyStatesError(
                f"the exact model has over {max_states:,} states; raise min_support, or do not ask for exact"
            )
    return minimise(automaton)


def minimise(automaton: Automaton) -> Automaton:
    """Merge the states that allow the same futures, and number the rest as a walk from the start meets them."""
    edges = [sorted(moves.items()) for moves in automaton.edges]
    targets = [[target for _, target in moves] for moves in edges]
    kinds = _numbered(
        (state in automaton.accepting, *(block for block, _ in moves)) for state, moves in enumerate(edges)
    )
    while kinds != (
        finer := _numbered((kind, *map(kinds.__getitem__, row)) for kind, row in zip(kinds, targets, strict=True))
    ):
        kinds = finer
    kept = [0]
    numbers = {kinds[0]: 0}
    for state in kept:
        for target in targets[state]:
            if numbers.setdefault(kinds[target], len(kept)) == len(kept):
                kept.append(target)
    return Automaton(
        [{block: numbers[kinds[target]] for block, target in edges[state]} for state in kept],
        {number for number, state in enumerate(kept) if state in automaton.accepting},
    )


def _numbered(keys: Iterable[object]) -> list[int]:
    numbers: dict[object, int] = {}
    return [numbers.setdefault(key, len(numbers)) for key in keys]


def _after_jumps(boundaries: list[int], jumps: dict[int, list[int]]) -> tuple[int, ...]:
    reached = set(boundaries)
    pending = list(boundaries)
    while pending:
        for target in jumps.get(pending.pop(), ()):
            if target not in reached:
                reached.add(target)
                pending.append(target)
    return tuple(sorted(reached))
