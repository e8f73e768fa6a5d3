"""Which patterns are wanted, and how far apart their itemsets may lie."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from antrules.errors import InputError
from antrules.kernels.arrays import Floats, Indices, Ints
from antrules.kernels.compiler import kernel
from antrules.parameters import require_number, require_whole
from antrules.patterns.sequences.database import SequenceDatabase


@dataclass(frozen=True)
class Shape:
    """Limits on the pattern itself."""

    min_length: int = 1
    max_length: int | None = None
    required: tuple[Hashable, ...] = ()

    def __post_init__(self) -> None:
        require_whole("min_length", self.min_length, 1)
        if self.max_length is not None:
            require_whole("max_length", self.max_length, 1)
            if self.max_length < self.min_length:
                raise InputError(f"max_length ({self.max_length}) is below min_length ({self.min_length})")


@dataclass(frozen=True)
class Timing:
    """Limits on an occurrence, which must meet them all at once."""

    max_gap: int | None = None
    min_interval: float | None = None
    max_interval: float | None = None
    max_span: float | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None:
                require_number(name, value, 0)
        if self.max_gap is not None:
            require_whole("max_gap", self.max_gap, 1)
        if self.max_interval is not None and self.max_interval < (self.min_interval or 0):
            raise InputError(f"max_interval ({self.max_interval}) is below min_interval ({self.min_interval})")

    @property
    def is_free(self) -> bool:
        return all(value is None for value in vars(self).values())

    @property
    def limits_steps(self) -> bool:
        """Whether <a, b, c> can occur where <a, c> does not."""
        return self.max_gap is not None or self.max_interval is not None

    def windows(self, database: SequenceDatabase) -> tuple[Indices, Indices, Indices]:
        """Per event: the first that may follow it, the first too late to, and the first beyond its span."""
        if self.is_free:
            return (np.empty(0, np.uint32),) * 3
        positions = np.arange(len(database.sequence_of), dtype=np.float64)
        times = positions if database.times is None else database.times
        timed = self.min_interval is not None or self.max_interval is not None
        if timed and database.times is None and len(positions):
            raise InputError("min_interval and max_interval need timestamps; without them, use max_gap")
        slack = rounding_slack(times)

        def beyond(clock: Floats, distance: float | None, margin: float) -> Indices:
            out = np.empty(len(clock), np.uint32)
            _first_beyond(clock, database.sequence_starts, np.inf if distance is None else distance + margin, out)
            return out

        return (
            beyond(times, self.min_interval or 0, -slack),
            np.minimum(beyond(positions, self.max_gap, 0.5), beyond(times, self.max_interval, slack)),
            beyond(times, self.max_span, slack),
        )


def rounding_slack(times: Floats) -> float:
    """A margin under which 0.3 - 0.1 still equals 0.2, so that bounds stay inclusive."""
    return 0.0 if not len(times) else 2 * float(np.spacing(np.abs(times).max()))


@kernel
def _first_beyond(clock: Floats, sequence_starts: Ints, distance: float, out: Indices) -> None:
    for sequence in range(len(sequence_starts) - 1):
        later = 0
        stop = sequence_starts[sequence + 1]
        for event in range(sequence_starts[sequence], stop):
            later = max(later, event + 1)
            while later < stop and clock[later] - clock[event] <= distance:
                later += 1
            out[event] = later
