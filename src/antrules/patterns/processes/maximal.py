"""Maximal patterns: traces with their loops folded, grouped where they differ only in order.

A trace is a string here, with one character for each activity. Its *boundaries* are the positions before,
between and after its events. A *jump* leads from one boundary back to an earlier one.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise
from random import Random
from typing import NamedTuple

Variants = Counter[str]
Jump = tuple[int, int]

# Searches look at about this many events, and at least this many cases, so that their time is bounded.
_SAMPLE_EVENTS = 30_000
_SAMPLE_CASES = 200


class Block(NamedTuple):
    """One activity, or several that may interleave except where a pair of positions in `order` forbids."""

    activities: str
    order: tuple[tuple[int, int], ...] = ()


class Pattern(NamedTuple):
    """Blocks in sequence, with jumps between their boundaries, and the traces that they stand for."""

    blocks: tuple[Block, ...]
    jumps: frozenset[Jump]
    variants: Variants


@dataclass
class _Group:
    """Skeletons of the same events. A set of events is a bit mask over them, sorted."""

    events: str
    done_before: list[int]  # each boundary, in the first member
    cuts: set[int]  # boundaries before which every member has done the same events
    predecessors: list[int]  # of each event, in every member
    jumps: set[Jump]
    variants: Variants

    def absorb(self, other: "_Group") -> bool:
        """Add `other`, unless a loop would then start or end inside a block."""
        jumps = self.jumps | other.jumps
        if not all(
            end in self.cuts and self.done_before[end] == other.done_before[end] for jump in jumps for end in jump
        ):
            return False
        self.cuts = {cut for cut in self.cuts if self.done_before[cut] == other.done_before[cut]}
        self.predecessors = [a & b for a, b in zip(self.predecessors, other.predecessors, strict=True)]
        self.jumps = jumps
        self.variants.update(other.variants)
        return True


def rewritten(variants: Variants, rewrite: Callable[[str], str]) -> Variants:
    result: Variants = Counter()
    for trace, count in variants.items():
        result[rewrite(trace)] += count
    return result


def sample_of(variants: Variants) -> Variants:
    """The log itself, unless it is large. The order of its cases has no effect."""
    n_events = sum(map(len, variants))
    if n_events <= _SAMPLE_EVENTS:
        return variants
    n_cases = max(_SAMPLE_CASES, variants.total() * _SAMPLE_EVENTS // n_events)
    return Counter(Random(0).sample(sorted(variants.elements()), min(n_cases, variants.total())))


def maximal_patterns(variants: Variants) -> list[Pattern]:
    """Patterns that between them stand for every trace, each trace once."""
    skeletons: dict[str, _Group] = {}
    for trace, count in variants.items():
        skeleton, jumps = fold_loops(trace)
        if skeleton not in skeletons:
            skeletons[skeleton] = _group_of_one(skeleton)
        skeletons[skeleton].jumps |= jumps
        skeletons[skeleton].variants[trace] = count
    groups: defaultdict[str, list[_Group]] = defaultdict(list)
    for _, single in sorted(skeletons.items(), key=lambda item: (-item[1].variants.total(), item[0])):
        if not any(group.absorb(single) for group in groups[single.events]):
            groups[single.events].append(single)
    return [_pattern(group) for alike in groups.values() for group in alike]


def fold_loops(trace: str) -> tuple[str, set[Jump]]:
    """Replace each immediate repetition, the shortest first, by a jump. What remains is the skeleton."""
    jumps: set[Jump] = set()
    period = 1
    while 2 * period <= len(trace):
        if repetition := _foldable(trace, period, jumps):
            start, middle = repetition.span(1)
            trace = trace[:middle] + trace[middle + period :]
            moved = {_moved(jump, middle, period) for jump in jumps}
            jumps = {(source, target) for source, target in moved if source != target} | {(middle, start)}
            period = 1
        else:
            period += 1
    return trace, jumps


def _foldable(trace: str, period: int, jumps: set[Jump]) -> re.Match[str] | None:
    """The first repetition whose folding turns no jump forwards, which would let a case skip steps."""
    repetition = _repetition(period).search(trace)
    while repetition:
        moved = [_moved(jump, repetition.end(1), period) for jump in jumps]
        if all(source >= target for source, target in moved):
            break
        repetition = _repetition(period).search(trace, repetition.start() + 1)
    return repetition


def _moved(jump: Jump, middle: int, period: int) -> Jump:
    """Where a jump lies once the `period` events after the boundary `middle` are gone."""
    source, target = jump
    if source <= middle:
        return jump
    return source - period, target - period if target >= middle else target


@cache
def _repetition(period: int) -> re.Pattern[str]:
    return re.compile(rf"(.{{{period}}})\1", re.DOTALL)


def _group_of_one(skeleton: str) -> _Group:
    positions = sorted(range(len(skeleton)), key=skeleton.__getitem__)
    events = sorted(range(len(skeleton)), key=positions.__getitem__)
    done_before = list(accumulate((1 << event for event in events), initial=0))
    predecessors = [done_before[position] for position in positions]
    cuts = set(range(len(done_before)))
    return _Group("".join(sorted(skeleton)), done_before, cuts, predecessors, set(), Counter())


def _pattern(group: _Group) -> Pattern:
    cuts = sorted(group.cuts)
    blocks = [_block(group, group.done_before[end] ^ group.done_before[start]) for start, end in pairwise(cuts)]
    jumps = frozenset((cuts.index(source), cuts.index(target)) for source, target in group.jumps)
    return Pattern(tuple(blocks), jumps, group.variants)


def _block(group: _Group, members: int) -> Block:
    if members.bit_count() == 1:
        return Block(group.events[members.bit_length() - 1])
    events = [event for event in range(len(group.events)) if members >> event & 1]
    order = []
    for later, event in enumerate(events):
        direct = group.predecessors[event]
        for other in events:
            if group.predecessors[event] >> other & 1:
                direct &= ~group.predecessors[other]
        order += [(earlier, later) for earlier, other in enumerate(events) if direct >> other & 1]
    return Block("".join(group.events[event] for event in events), tuple(order))
