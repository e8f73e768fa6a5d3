"""The colony. An ant follows an edge while it keeps its colours, then pays every pixel of the walk.

A walk's *signature* is the change in each channel from its left side to its right, summed over its pixels.
The deposit is the signature's length. It grows with every step along a contour, however faint, whereas in
texture the changes cancel or the walk soon ends.
"""

import math
from typing import NamedTuple

import numpy as np

from antrules.contours.channels import N_CHANNELS
from antrules.contours.images import Pixels
from antrules.contours.ridges import slope
from antrules.kernels.arrays import Bits, Flags, Floats, Ints
from antrules.kernels.compiler import inline, kernel, routine
from antrules.kernels.streams import new_stream, seed_stream, uniform
from antrules.kernels.vectors import fill

# A unit vector: down, right.
Heading = tuple[float, float]

# The ways to the eight neighbours, clockwise from the right.
_DOWN = np.array([0, 1, 1, 1, 0, -1, -1, -1])
_RIGHT = np.array([1, 1, 0, -1, -1, -1, 0, 1])
_UNIT_DOWN = _DOWN / np.hypot(_DOWN, _RIGHT)
_UNIT_RIGHT = _RIGHT / np.hypot(_DOWN, _RIGHT)

_RIDGE_PIXELS_PER_ANT = 12
_EVAPORATION = 0.1
_UNMARKED_TRAIL = 1.0  # added to all pheromone, so that a pixel without any can still be drawn
_MATCH_POWER = 8  # how strongly an ant prefers a step that matches its signature
_STRAIGHTNESS_POWER = 4  # and one that keeps its heading
_INERTIA = 0.8  # the share of the heading that survives a step
_FADED_MATCH = 0.3  # a walk ends when no step matches better


class _Ant(NamedTuple):
    walk: Ints
    signature: Floats
    appeal: Floats  # of going half left, straight on and half right
    stream: Bits


def run_colony(
    channels: Pixels, across: Pixels, ridges: Flags, *, iterations: int, steps: int, seed: int | None
) -> Pixels:
    """The pheromone on each pixel. In each iteration, ants set out from a new share of the ridge pixels."""
    random = np.random.default_rng(seed)
    nests = random.permutation(np.flatnonzero(ridges))
    ant = _Ant(np.empty((2 * steps + 1, 2), np.int64), np.empty(N_CHANNELS), np.empty(3), new_stream())
    pheromone = np.zeros(ridges.shape, np.float32)
    for number in range(iterations):
        pheromone *= 1 - _EVAPORATION
        # Sorted, because neighbouring ants find their pixels in the processor's cache.
        starts = np.sort(nests[number % _RIDGE_PIXELS_PER_ANT :: _RIDGE_PIXELS_PER_ANT])
        _send_ants(ant, channels, across, pheromone, starts, int(random.integers(2**63)))
    # As a mean over the iterations, one threshold suits any number of them.
    return pheromone / np.float32(sum((1 - _EVAPORATION) ** age for age in range(iterations)))


@kernel
def _send_ants(ant: _Ant, channels: Pixels, across: Pixels, pheromone: Pixels, starts: Ints, seed: int) -> None:
    for start in starts:
        seed_stream(ant.stream, seed, start)
        row, column = divmod(start, channels.shape[1])
        along = (np.float64(across[row, column, 1]), -np.float64(across[row, column, 0]))
        fill(ant.signature, 0.0)
        length = _visit(ant, channels, 0, row, column, along)
        length = _follow(ant, channels, pheromone, length, along)
        for channel in range(N_CHANNELS):  # on the way back, left and right change places
            ant.signature[channel] *= -1
        length = _follow(ant, channels, pheromone, length, (-along[0], -along[1]))
        deposit = math.sqrt(_squared_length(ant.signature))
        for step in range(length):
            pheromone[ant.walk[step, 0], ant.walk[step, 1]] += deposit


@routine
def _follow(ant: _Ant, channels: Pixels, pheromone: Pixels, length: int, heading: Heading) -> int:
    """Extend the walk from its first pixel until the edge fades, and return the walk's new length."""
    row = ant.walk[0, 0]
    column = ant.walk[0, 1]
    facing = round(math.atan2(heading[0], heading[1]) * 4 / math.pi) & 7
    for _ in range(len(ant.walk) // 2):
        # A match of 1 then means as much contrast, in the same colours, as the walk's average.
        scale = length / (_squared_length(ant.signature) + 1e-12)
        best_match = 0.0
        for turn in range(3):
            way = (facing + turn - 1) & 7
            to_row = row + _DOWN[way]
            to_column = column + _RIGHT[way]
            ant.appeal[turn] = 0
            if 0 <= to_row < channels.shape[0] and 0 <= to_column < channels.shape[1]:
                match = max(scale * _match(ant, channels, to_row, to_column, heading), 0)
                trail = math.sqrt(_UNMARKED_TRAIL + pheromone[to_row, to_column])
                ant.appeal[turn] = trail * match**_MATCH_POWER * _cosine(way, heading) ** _STRAIGHTNESS_POWER
                best_match = max(best_match, match)
        if best_match <= _FADED_MATCH:
            break
        way = (facing + _choose_turn(ant) - 1) & 7
        row += _DOWN[way]
        column += _RIGHT[way]
        heading = _steer(heading, way)
        if _cosine(way, heading) > _cosine(facing, heading):
            facing = way
        length = _visit(ant, channels, length, row, column, heading)
    return length


@inline
def _visit(ant: _Ant, channels: Pixels, length: int, row: int, column: int, heading: Heading) -> int:
    ant.walk[length, 0] = row
    ant.walk[length, 1] = column
    for channel in range(N_CHANNELS):
        ant.signature[channel] += _change_across(channels, row, column, channel, heading)
    return length + 1


@inline
def _match(ant: _Ant, channels: Pixels, row: int, column: int, heading: Heading) -> float:
    match = 0.0
    for channel in range(N_CHANNELS):
        match += ant.signature[channel] * _change_across(channels, row, column, channel, heading)
    return match


@inline
def _change_across(channels: Pixels, row: int, column: int, channel: int, heading: Heading) -> float:
    down, right = slope(channels, row, column, channel)
    return down * heading[1] - right * heading[0]


@inline
def _choose_turn(ant: _Ant) -> int:
    """Draw in proportion to appeal. A turn without any, such as out of the image, is never drawn."""
    draw = uniform(ant.stream) * (ant.appeal[0] + ant.appeal[1] + ant.appeal[2])
    if ant.appeal[2] > 0 and draw >= ant.appeal[0] + ant.appeal[1]:
        return 2
    return 1 if ant.appeal[1] > 0 and draw >= ant.appeal[0] else 0


@inline
def _steer(heading: Heading, way: int) -> Heading:
    down = _INERTIA * heading[0] + (1 - _INERTIA) * _UNIT_DOWN[way]
    right = _INERTIA * heading[1] + (1 - _INERTIA) * _UNIT_RIGHT[way]
    length = math.sqrt(down * down + right * right)
    return down / length, right / length


@inline
def _cosine(way: int, heading: Heading) -> float:
    return _UNIT_DOWN[way] * heading[0] + _UNIT_RIGHT[way] * heading[1]


@inline
def _squared_length(signature: Floats) -> float:
    total = 0.0
    for channel in range(N_CHANNELS):
        total += signature[channel] ** 2
    return total
