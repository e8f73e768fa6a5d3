"""Choosing between a log's exact model, those of its frequent patterns or concurrent blocks, and a generalised one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import ceil
from random import Random
from typing import Literal, NamedTuple

from antrules.patterns.processes.automata import TooManyStatesError, unite
from antrules.patterns.processes.concurrency import Folding, fold_blocks
from antrules.patterns.processes.maximal import Pattern, Variants, maximal_patterns
from antrules.patterns.processes.merit import Rating, on_new_cases
from antrules.patterns.processes.nets import Process, to_net
from antrules.patterns.processes.occurrences import in_log
from antrules.patterns.processes.replay import Player

Method = Literal["exact", "frequent patterns", "concurrent blocks", "generalised"]

# With fewer cases nothing tells a rare path from noise, and fewer distinct traces need no summary.
_FEWEST_CASES = 30
_FEWEST_VARIANTS = 10
# An exact net, or one of blocks, of this merit ends the search. A part must do better, as their misses add up.
_GOOD_ENOUGH = 0.9
_GOOD_ENOUGH_PART = 0.98
_RARE_SHARES = (0.005, 0.01, 0.02, 0.05)
_NOISE_SHARES = (0.0, 0.05)
# On generated logs of concurrent blocks, nets of the frequent patterns alone led the true net by up to 0.08,
# and by up to twice the fitness that they lost.
_CREDIT_FOR_FITNESS = 2
_MOST_CREDIT = 0.1


class Limits(NamedTuple):
    transitions: int
    states: int


class Choice(NamedTuple):
    process: Process
    method: Method
    rating: Rating = Rating(1.0, 1.0, 0)


def choose(patterns: Sequence[Pattern], limits: Limits, *, is_part: bool = False, folds: bool = True) -> Choice | None:
    """The model of most merit, or None if none within the limits fits any case."""
    variants = Counter({trace: count for pattern in patterns for trace, count in pattern.variants.items()})
    exact = _united(patterns, limits)
    if exact and len(variants) < _FEWEST_VARIANTS and (not is_part or variants.total() < _FEWEST_CASES):
        return Choice(exact, "exact")
    facts = in_log(variants)
    choices = list(_block_models(variants, limits)) if folds else []
    choices += _pattern_models(patterns, variants, limits)
    choices = [choice for choice in choices if choice.process.occurrences().keeps_to(facts)]
    if exact and variants.total() < _FEWEST_CASES:
        whole = [choice for choice in choices if Player(to_net(choice.process)).fitness(variants) == 1]
        return _best(whole, variants) or Choice(exact, "exact")
    best = _best(choices, variants)
    good_enough = _GOOD_ENOUGH_PART if is_part else _GOOD_ENOUGH
    if best and best.method != "frequent patterns" and best.rating.merit >= good_enough:
        return best
    from antrules.patterns.processes.generalising import generalise  # regular logs need no compiler

    if found := generalise(variants, limits.transitions):
        choices.append(Choice(Process(found[0]), "generalised", found[1]))
    return _best(choices, variants)


def frequent(patterns: Sequence[Pattern], min_support: int) -> list[Pattern]:
    return [pattern for pattern in patterns if pattern.variants.total() >= min_support]


def _best(choices: Sequence[Choice], variants: Variants) -> Choice | None:
    """Where many cases are one of a kind, the log lacks most interleavings, and a net gains precision by refusing
    them. A net of concurrent blocks is therefore credited for the cases that it fits and the leader does not.
    """
    if not choices:
        return None
    leader = max(choices, key=lambda choice: choice.rating.merit)
    n_unique = sum(count == 1 for count in variants.values())
    most_credit = min(n_unique / variants.total(), _MOST_CREDIT)

    def credited(choice: Choice) -> float:
        if choice.method != "concurrent blocks":
            return choice.rating.merit
        more_fitness = max(choice.rating.fitness - leader.rating.fitness, 0)
        return choice.rating.merit + min(_CREDIT_FOR_FITNESS * more_fitness, most_credit)

    return max(choices, key=credited)


def _united(patterns: Sequence[Pattern], limits: Limits) -> Process | None:
    blocks = {block for pattern in patterns for block in pattern.blocks}
    if sum(len(block.activities) for block in blocks) > limits.transitions:
        return None
    try:
        process = Process(unite(patterns, limits.states))
    except TooManyStatesError:
        return None
    return process if len(to_net(process).transitions) <= limits.transitions else None


def _pattern_models(patterns: Sequence[Pattern], variants: Variants, limits: Limits) -> Iterator[Choice]:
    """Each is rated by how the same recipe, given four fifths of the cases, fits the rest."""
    n_cases = variants.total()
    seen, unseen = _split(variants)
    trial: list[Pattern] = []
    for support in sorted({1, 2, *(ceil(share * n_cases) for share in _RARE_SHARES)}):
        kept = frequent(patterns, support)
        if 2 * sum(pattern.variants.total() for pattern in kept) < n_cases:
            return
        if (process := _united(kept, limits)) is None:
            continue
        trial = trial or maximal_patterns(seen)
        try:
            rehearsal = Process(unite(frequent(trial, round(0.8 * support)), limits.states))
        except TooManyStatesError:
            continue
        net = to_net(process)
        own_fitness, precision = Player(net).conformance(variants)
        fitness = min(Player(to_net(rehearsal)).fitness(unseen), own_fitness)  # a few held-out cases can be lucky
        method: Method = "exact" if len(kept) == len(patterns) else "frequent patterns"
        yield Choice(process, method, Rating(fitness, precision, len(net.transitions)))


def _block_models(variants: Variants, limits: Limits) -> Iterator[Choice]:
    tried: list[Folding] = []
    for noise in _NOISE_SHARES:
        folding = fold_blocks(variants, noise)
        if not folding.blocks or folding in tried:
            continue
        tried.append(folding)
        if (process := _assembled(folding, limits)) is None:
            continue
        net = to_net(process)
        size = len(net.transitions)
        if size <= limits.transitions:
            fitness, precision = Player(net).conformance(variants)
            rating = Rating(on_new_cases(fitness, size, variants.total()), precision, size)
            yield Choice(process, "concurrent blocks", rating)


def _assembled(folding: Folding, limits: Limits) -> Process | None:
    """The outline and every branch are discovered as logs of their own."""
    outline = choose(maximal_patterns(folding.outline), limits, is_part=True, folds=False)
    if outline is None:
        return None
    branches: dict[str, list[Process]] = {letter: [] for letter in folding.blocks}
    for letter, logs in folding.blocks.items():
        for log in logs:
            if (branch := choose(maximal_patterns(log), limits, is_part=True)) is None:
                return None
            branches[letter].append(branch.process)
    return Process(outline.process.automaton, branches)


def _split(variants: Variants) -> tuple[Variants, Variants]:
    cases = sorted(variants.elements())
    unseen = Counter(Random(0).sample(cases, ceil(len(cases) / 5)))
    return variants - unseen, unseen
