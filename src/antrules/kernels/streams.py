"""Random streams (SplitMix64). A stream is an array of one word, owned by one thread.

Seeding a stream from the task's own numbers, never from the thread, keeps results the same on any number of
threads.
"""

import math

import numpy as np

from antrules.kernels.arrays import Bits, Floats, private_zeros
from antrules.kernels.compiler import inline

_STEP = np.uint64(0x9E3779B97F4A7C15)
_ONE = np.uint64(1)
_TWO = np.uint64(2)
_THREE = np.uint64(3)


def new_stream() -> Bits:
    return private_zeros((1,), np.uint64)


@inline
def scramble(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inline
def seed_stream(stream: Bits, seed: int, task: int) -> None:
    stream[0] = scramble(scramble(np.uint64(seed) + _STEP) + np.uint64(task))


@inline
def uniform(stream: Bits) -> float:
    """A number in [0, 1)."""
    stream[0] += _STEP
    return float(np.int64(scramble(stream[0]) >> np.uint64(11))) * 2.0**-53


@inline
def below(stream: Bits, limit: int) -> int:
    """A whole number in [0, limit)."""
    return int(uniform(stream) * limit)


@inline
def spin(stream: Bits, weights: Floats, total: float) -> int:
    """A position drawn in proportion to its weight. `total` is their sum, and must be positive."""
    rest = uniform(stream) * total
    position = 0
    while position + 4 < len(weights):
        at = np.uint64(position)
        block = (weights[at] + weights[at + _ONE]) + (weights[at + _TWO] + weights[at + _THREE])
        if rest < block:
            break
        rest -= block
        position += 4
    while position < len(weights):
        rest -= weights[np.uint64(position)]
        if rest < 0:
            return position
        position += 1
    position -= 1
    while weights[position] <= 0:  # rounding carried the ball past the end
        position -= 1
    return position


@inline
def normal(stream: Bits) -> float:
    """A standard normal number, by Box and Muller's method."""
    return math.sqrt(-2 * math.log(1 - uniform(stream))) * math.cos(2 * math.pi * uniform(stream))
