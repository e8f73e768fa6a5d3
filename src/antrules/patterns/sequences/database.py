"""Sequences of itemsets, stored flat. An *event* is one itemset of one sequence, numbered across them all."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from antrules.errors import InputError
from antrules.kernels.arrays import Floats, Indices, Ints

Pattern = tuple[tuple[Any, ...], ...]


@dataclass(frozen=True, eq=False, repr=False)
class SequenceDatabase:
    """What `read_spmf` and `read_sequences` return. Indexing it gives a sequence as a tuple of itemsets."""

    labels: Sequence[Hashable]
    """The distinct items, in the order that sorts patterns."""
    items: Indices
    """Positions in `labels`, rising within each event."""
    event_starts: Ints
    sequence_starts: Ints
    times: Floats | None = None
    """The time of each event, rising within each sequence."""
    names: Sequence[Hashable] | None = None
    """What a table called each sequence."""
    numbers: Sequence[int] | None = None
    """What an SPMF file called each item."""
    sequence_of: Indices = field(init=False)
    """The sequence of each event."""

    def __post_init__(self) -> None:
        owners = np.repeat(np.arange(len(self), dtype=np.uint32), np.diff(self.sequence_starts))
        object.__setattr__(self, "sequence_of", owners)

    def __len__(self) -> int:
        return len(self.sequence_starts) - 1

    def __getitem__(self, sequence: int) -> Pattern:
        sequence = range(len(self))[sequence]
        events = range(self.sequence_starts[sequence], self.sequence_starts[sequence + 1])
        return tuple(
            tuple(self.labels[item] for item in self.items[slice(*self.event_starts[event : event + 2])])
            for event in events
        )

    def __repr__(self) -> str:
        return f"<{len(self):,} sequences of {len(self.labels):,} distinct items>"

    @cached_property
    def codes(self) -> dict[Hashable, int]:
        return {label: code for code, label in enumerate(self.labels)}

    @cached_property
    def event_of(self) -> Ints:
        """The event of each entry of `items`."""
        return np.repeat(np.arange(len(self.sequence_of)), np.diff(self.event_starts))

    def select(self, sequences: Ints) -> "SequenceDatabase":
        """The given sequences, with the same item codes."""
        events, sequence_starts = _gather(self.sequence_starts, sequences)
        entries, event_starts = _gather(self.event_starts, events)
        return SequenceDatabase(
            self.labels,
            self.items[entries],
            event_starts,
            sequence_starts,
            None if self.times is None else self.times[events],
            None if self.names is None else [self.names[sequence] for sequence in sequences],
            self.numbers,
        )


def from_entries(
    n_sequences: int, sequences: Ints, moments: Ints | Floats, items: Sequence[Hashable], timed: bool
) -> SequenceDatabase:
    """Build from one entry per item, in any order. Entries of one sequence and moment form an event."""
    codes, labels = _encode(items)
    order = np.lexsort((codes, moments, sequences))
    sequences = sequences[order]
    moments = moments[order]
    codes = codes[order]
    opens_event = np.ones(len(codes), np.bool_)
    opens_event[1:] = (sequences[1:] != sequences[:-1]) | (moments[1:] != moments[:-1])
    distinct = opens_event.copy()
    distinct[1:] |= codes[1:] != codes[:-1]
    return SequenceDatabase(
        labels,
        codes[distinct],
        np.flatnonzero(np.append(opens_event[distinct], True)),
        np.searchsorted(sequences[opens_event], np.arange(n_sequences + 1)),
        moments[opens_event].astype(np.float64) if timed else None,
    )


def from_lists(sequences: Iterable[Iterable[Any]]) -> SequenceDatabase:
    """Each element of a sequence is an item, or a list, tuple or set of items that happen together."""
    lengths: list[int] = []
    moments: list[int] = []
    items: list[Hashable] = []
    for number, sequence in enumerate(sequences):
        if isinstance(sequence, str | bytes | set | frozenset | dict) or not np.iterable(sequence):
            raise InputError(f"sequence {number} must be a list of items or itemsets, not {sequence!r:.40}")
        before = len(items)
        for position, element in enumerate(sequence):
            if not isinstance(element, list | tuple | set | frozenset | np.ndarray):
                items.append(element)
                moments.append(position)
            elif len(element):
                items.extend(element)
                moments.extend([position] * len(element))
            else:
                raise InputError(f"sequence {number} has an empty itemset at position {position}")
        lengths.append(len(items) - before)
    owners = np.repeat(np.arange(len(lengths)), np.array(lengths, np.int64))
    values = np.fromiter(items, object, len(items))
    if (missing := pd.isna(values)).any():
        raise InputError(f"sequence {owners[missing.argmax()]} has a missing item")
    return from_entries(len(lengths), owners, np.array(moments, np.int64), items, timed=False)


def _encode(items: Sequence[Hashable]) -> tuple[Indices, list[Hashable]]:
    """Number the items in sorted order, numbers before text."""
    try:
        codes, seen = pd.factorize(np.fromiter(items, object, len(items)))
    except TypeError as error:
        raise InputError(f"items must be text or numbers ({error})") from error
    labels = [label.item() if isinstance(label, np.generic) else label for label in seen]
    keys = [(0, label) if isinstance(label, int | float) else (1, str(label)) for label in labels]
    order = sorted(range(len(labels)), key=keys.__getitem__)
    return np.argsort(order).astype(np.uint32)[codes], [labels[code] for code in order]


def _gather(starts: Ints, chosen: Ints) -> tuple[Ints, Ints]:
    """The members of the chosen runs, and where each run starts among them."""
    chosen = chosen.astype(np.int64)
    sizes = starts[chosen + 1] - starts[chosen]
    new_starts = np.concatenate([[0], np.cumsum(sizes)])
    return np.arange(new_starts[-1]) + np.repeat(starts[chosen] - new_starts[:-1], sizes), new_starts
