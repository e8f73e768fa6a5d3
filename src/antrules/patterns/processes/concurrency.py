"""Concurrent blocks: stretches of a case in which several branches, each a process of its own, run side by side."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from itertools import combinations, pairwise
from math import lgamma, log
from typing import NamedTuple

from antrules.patterns.processes.maximal import Variants, rewritten, sample_of

Activities = frozenset[str]

# Neighbours that never swap in this many cases are ordered: by chance, that happens once in a thousand times.
_CASES_THAT_SHOW_ORDER = 10
# An activity that interrupts a block in this share of its cases belongs to it. One of two branches interrupts
# the other's two steps a third of the time.
_INTERRUPTING_SHARE = 0.2
# Of the usual length. A step that falls within one run leaves about half of it, or less, on its shorter side.
_WHOLE_RUN_SHARE = 0.75
# A block is taken to repeat only if it does so in this share of its cases. Fewer are cases with a misplaced event.
_REPEATING_SHARE = 0.05


class Folding(NamedTuple):
    """A log with a new letter in place of each block, and for each such letter the log of every branch."""

    outline: Variants
    blocks: dict[str, list[Variants]]


def fold_blocks(variants: Variants, noise: float) -> Folding:
    """An order of two activities counts for nothing if it is rarer than the share `noise`."""
    outline = variants
    blocks: dict[str, list[Variants]] = {}
    sample = sample_of(variants)
    next_letter = max(map(ord, _activities(variants)), default=0) + 1
    for swapping in _groups(_activities(sample), _swapping_pairs(sample, noise)):
        if len(swapping) < 2 or not swapping <= _activities(outline):
            continue
        sample = sample_of(outline)
        members = swapping | (_interrupting(sample, swapping) - blocks.keys())
        members -= _restarting(_stretches(sample, members))
        branches = _branches(_stretches(sample, members), noise)
        if len(branches) < 2:
            continue
        branches = _with_alternatives(outline, branches, _activities(outline) - members - blocks.keys())
        letter = chr(next_letter + len(blocks))
        outline, blocks[letter] = _fold(outline, branches, letter)
    return Folding(outline, blocks)


def _fold(variants: Variants, branches: list[Activities], letter: str) -> tuple[Variants, list[Variants]]:
    members = frozenset().union(*branches)
    stretch = _stretch(members)
    holding = Counter({trace: count for trace, count in variants.items() if stretch.search(trace)})
    repeating = Counter({trace: count for trace, count in holding.items() if len(stretch.findall(trace)) > 1})
    if repeating.total() < _REPEATING_SHARE * holding.total():
        variants = variants - repeating
    stretches = _stretches(variants, members)
    outline = rewritten(variants, lambda trace: stretch.sub(lambda _: letter, trace))
    return outline, [_projected(stretches, branch) for branch in branches]


def _swapping_pairs(variants: Variants, noise: float) -> list[tuple[str, str]]:
    """Activities that stand next to each other in both orders, and of which either may begin first."""
    neighbours = _neighbours(variants)
    earlier = _begun_earlier(variants)
    pairs = []
    for (one, other), count in neighbours.items():
        together = earlier[one, other] + earlier[other, one]
        rarer_order = min(earlier[one, other], earlier[other, one])
        if neighbours[other, one] and rarer_order > noise * together and count > noise * together:
            pairs.append((one, other))
    return pairs


def _interrupting(variants: Variants, members: Activities) -> Activities:
    """Activities that fall within the block, with different steps of it on either side."""
    cases: Counter[str] = Counter()
    interrupted: Counter[str] = Counter()
    for trace, count in variants.items():
        for activity in set(trace) - members:
            before, _, after = trace.partition(activity)
            done = members.intersection(before)
            to_come = members.intersection(after)
            cases[activity] += count
            if done and to_come and done.isdisjoint(to_come):
                interrupted[activity] += count
    return frozenset(name for name, count in interrupted.items() if count >= _INTERRUPTING_SHARE * cases[name])


def _restarting(stretches: Variants) -> Activities:
    """Activities that lead back to the block's start, and so have a whole run of the block on each side."""
    found = set()
    for activity in _activities(stretches):
        plain = Counter({run: count for run, count in stretches.items() if activity not in run})
        interrupted = stretches - plain
        shortest_parts = rewritten(interrupted, lambda run: min(run.split(activity), key=len))  # noqa: B023
        if plain and _mean_length(shortest_parts) >= _WHOLE_RUN_SHARE * _mean_length(plain):
            found.add(activity)
    return frozenset(found)


def _mean_length(variants: Variants) -> float:
    return sum(count * len(trace) for trace, count in variants.items()) / variants.total()


def _branches(stretches: Variants, noise: float) -> list[Activities]:
    """Steps in a fixed order share a branch. Branches are then joined while that describes the log more briefly."""
    earlier = _begun_earlier(stretches)
    ordered = [
        (one, other)
        for (one, other), count in _neighbours(stretches).items()
        if count >= _CASES_THAT_SHOW_ORDER and earlier[other, one] <= noise * count
    ]
    activities = _activities(stretches)
    branches = _groups(activities, ordered)
    if len(branches) == 1:  # the orders cross between branches, so some have to go
        branches = _groups(activities, [])
    cost: Callable[[Activities], float] = cache(lambda branch: _description_length(_projected(stretches, branch)))
    while len(branches) > 1:
        savings = {(a, b): cost(a) + cost(b) - cost(a | b) for a, b in combinations(branches, 2)}
        best = max(savings, key=savings.__getitem__)
        if savings[best] <= 0:
            break
        branches = [branch for branch in branches if branch not in best]
        branches.append(best[0] | best[1])
    return sorted(branches, key=min)


def _description_length(branch: Variants) -> float:
    """The nats that a Markov chain needs for the branch's traces, less those saved in stating the interleaving.

    A stretch of n events has n! / (n1! n2! ...) interleavings, so a branch of n1 events saves log n1!.
    """
    steps: Counter[tuple[str, str]] = Counter()
    saved = 0.0
    for trace, count in branch.items():
        saved += count * lgamma(len(trace) + 1)
        for step in pairwise(["", *trace, ""]):
            steps[step] += count
    visits: Counter[str] = Counter()
    for (source, _), count in steps.items():
        visits[source] += count
    surprise = sum(count * log(visits[source] / count) for (source, _), count in steps.items())
    n_parameters = len(steps) - len(visits)
    return surprise + n_parameters * log(branch.total()) / 2 - saved


def _with_alternatives(variants: Variants, branches: list[Activities], others: Activities) -> list[Activities]:
    """Add each activity that stands in for a branch. A rare one may never have been seen inside the block."""
    branches = list(branches)
    for activity in sorted(others):
        traces = [trace for trace in variants if activity in trace]
        absent = [at for at, branch in enumerate(branches) if all(map(branch.isdisjoint, traces))]
        if len(absent) == 1 and all(re.search(_beside(activity, branches), trace) for trace in traces):
            branches[absent[0]] |= {activity}
    return branches


def _beside(activity: str, branches: list[Activities]) -> str:
    stretch = _stretch(frozenset().union(*branches)).pattern
    return f"{re.escape(activity)}{stretch}|{stretch}{re.escape(activity)}"


def _groups(activities: Activities, links: Iterable[tuple[str, str]]) -> list[Activities]:
    """The connected components, in a fixed order."""
    group_of = {activity: frozenset(activity) for activity in activities}
    for one, other in links:
        joined = group_of[one] | group_of[other]
        group_of.update(dict.fromkeys(joined, joined))
    return sorted(set(group_of.values()), key=min)


def _neighbours(variants: Variants) -> Counter[tuple[str, str]]:
    """The cases in which one activity directly follows another."""
    counts: Counter[tuple[str, str]] = Counter()
    for trace, count in variants.items():
        counts.update({(one, other): count for one, other in pairwise(trace) if one != other})
    return counts


def _begun_earlier(variants: Variants) -> Counter[tuple[str, str]]:
    """The cases in which one activity first occurs before another does."""
    counts: Counter[tuple[str, str]] = Counter()
    for trace, count in variants.items():
        counts.update(dict.fromkeys(combinations(dict.fromkeys(trace), 2), count))
    return counts


def _activities(variants: Variants) -> Activities:
    return frozenset("".join(variants))


def _stretch(members: Activities) -> re.Pattern[str]:
    return re.compile(f"[{re.escape(''.join(sorted(members)))}]+")


def _stretches(variants: Variants, members: Activities) -> Variants:
    """Each unbroken run of the members, as a case of its own."""
    stretch = _stretch(members)
    found: Variants = Counter()
    for trace, count in variants.items():
        for run in stretch.findall(trace):
            found[run] += count
    return found


def _projected(variants: Variants, branch: Activities) -> Variants:
    others = dict.fromkeys(map(ord, _activities(variants) - branch))
    return rewritten(variants, lambda trace: trace.translate(others))
