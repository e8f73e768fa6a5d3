"""The outer loops, which turn colonies into a classifier's rules."""

from collections.abc import Iterator

import numpy as np

from antrules.kernels.arrays import Flags, Ints
from antrules.kernels.bitsets import pack, unpack
from antrules.model.conditions import Conjunction
from antrules.search.ant_miner.miner import FoundRule, Miner
from antrules.search.ant_miner.rules.pittsburgh import uncovered_limit
from antrules.search.shared.sorted_rows import NO_CLASS


def cover_in_order(miner: Miner) -> Iterator[FoundRule]:
    """Find a rule, remove the rows it covers, and repeat."""
    search = miner.search
    rows = miner.search.rows
    chance = np.random.default_rng(search.settings.seed)
    wanted = np.ones(len(rows.class_totals), bool)
    if miner.recipe.graph == "dag":  # the largest class is left to the default rule
        wanted[largest_class(miner)] = False
    enough = uncovered_limit(search, int(rows.class_totals[wanted].sum()))
    while (totals := miner.remaining_totals() * wanted).sum() >= enough:
        is_drawn = miner.recipe.class_choice == "per_search"
        rules = _next_rules(miner, int(chance.choice(len(totals), p=totals / totals.sum())) if is_drawn else NO_CLASS)
        if not rules:
            return
        search.remaining[:] &= ~miner.rows_of(rules[0])
        yield rules[0]


def cover_each_class(miner: Miner) -> Iterator[FoundRule]:
    """Start from all the rows for each class. A rule removes only the rows it gets right."""
    search = miner.search
    for label, total in enumerate(search.rows.class_totals.tolist()):
        search.remaining[:] = search.all_rows
        positives = pack(search.rows.labels == label)
        while miner.remaining_totals()[label] >= uncovered_limit(search, total) and (
            rules := _next_rules(miner, label)
        ):
            search.remaining[:] &= ~(miner.rows_of(rules[0]) & positives)
            yield rules[0]


def cover_each_label(miner: Miner, present: Flags) -> Iterator[tuple[Conjunction, int, int]]:
    """MuLAM's rules as (conditions, label, 0 or 1), then each label's default.

    A rule decides only its own label, so each label keeps its own undecided rows. Every search runs on those of the
    label that has the most, and a rule for another label is kept if it decides enough of that one's.
    """
    search = miner.search
    n_labels = present.shape[1]
    weights = search.rows.weights if len(search.rows.weights) else np.ones(len(present), np.int64)
    undecided = np.tile(weights, (n_labels, 1))
    is_open = np.ones(n_labels, bool)
    enough = uncovered_limit(search, int(weights.sum()))

    def verdict(label: int, rows: Ints) -> int:
        return int(2 * rows[present[:, label]].sum() > rows.sum())

    while (needs := undecided.sum(axis=1) * is_open).max() >= enough:
        neediest = needs.argmax()
        search.remaining[:] = pack(undecided[neediest] > 0)
        is_open[neediest] = False
        for rule in _next_rules(miner, NO_CLASS):
            left = undecided[rule.table]
            decided = left * unpack(miner.rows_of(rule), len(present))
            if decided.sum() >= search.settings.min_weight and np.ptp(present[left > 0, rule.table] * 1):
                yield rule.conditions, rule.table, verdict(rule.table, decided)
                undecided[rule.table] = left - decided
                is_open[rule.table] = True
    for label, left in enumerate(undecided):
        yield (), label, verdict(label, left if left.any() else weights)


def largest_class(miner: Miner) -> int:
    return int(miner.search.rows.class_totals.argmax())


def _next_rules(miner: Miner, label: int) -> list[FoundRule]:
    if miner.must_end:
        return []
    miner.forget()
    left = miner.remaining_totals().sum() * miner.search.rows.unit
    return miner.run(label, f"rule {len(miner.histories) + 1}, {left:.0f} rows left, ")
