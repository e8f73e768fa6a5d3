"""Choosing the best set of lines from a pool, under a quadratic view of the loss.

For each output there is a matrix of the lines' cross products, with the residuals as its last row and column.
*Sweeping* a line in or out updates that matrix so that it shows what every other line would gain once all the points
are refitted. No step reads the table, so thousands of sets can be tried.
"""

from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Flags, Floats, Ints
from antrules.kernels.compiler import inline, kernel, routine
from antrules.kernels.references import by_reference
from antrules.kernels.vectors import copy, fill

_NONE = -1
_MOST_MOVES = 200
_N_KICKS = 12  # more found no better cards on the field tables
# A move must beat another by this share to be preferred, so that the processor's rounding settles no tie.
_MARGIN = 1e-4


class _Pool(NamedTuple):
    products: Floats  # [output, line, line]
    sizes: Ints
    prices: Floats
    signs: Ints
    max_size: int
    max_lines: int
    is_in: Flags
    was_in: Flags
    is_barred: Flags
    gains: Floats


def select(
    products: Floats, sizes: Ints, prices: Floats, signs: Ints, limits: tuple[int, int], start: Flags, luck: Floats
) -> tuple[Flags, Floats]:
    """The best set found, and what each other line would gain if it were added. `products` is overwritten.

    Args:
        signs: The sign that each line's points must have, or 0.
        limits: The most conditions, and the most lines.
        luck: A factor for each line. To leave a set that no single move improves, the lines with the most gain times
            luck are forced in, one at a time.
    """
    is_in, was_in, is_barred = np.zeros((3, len(sizes)), np.bool_)
    pool = _Pool(products, sizes, prices, signs, *limits, is_in, was_in, is_barred, np.empty(len(sizes)))
    _select(pool, start, luck.copy())
    return is_in, pool.gains


@kernel
def _select(given: _Pool, start: Flags, luck: Floats) -> None:
    pool = by_reference(given)
    _restore(pool, start)
    _descend(pool, _NONE)
    for _ in range(_N_KICKS):
        line = _most_promising(pool, luck)
        if line == _NONE:
            break
        luck[line] = 0
        before = _value(pool)
        copy(pool.is_in, pool.was_in)
        _sweep(pool, line)
        _descend(pool, line)
        if _value(pool) <= before + _MARGIN * abs(before):
            _restore(pool, pool.was_in)
    _rate_additions(pool, _NONE)


@inline
def _most_promising(pool: _Pool, luck: Floats) -> int:
    _rate_additions(pool, _NONE)
    best = 0.0
    best_line = _NONE
    for line in range(len(luck)):
        promise = luck[line] * pool.gains[line] / pool.sizes[line]
        if promise > best and 2 * pool.gains[line] > pool.prices[line]:
            best = promise
            best_line = line
    return best_line


@routine
def _restore(pool: _Pool, wanted: Flags) -> None:
    for line in range(len(wanted)):
        if pool.is_in[line] != wanted[line]:
            _sweep(pool, line)


@routine
def _descend(pool: _Pool, forced: int) -> None:
    """Make the best move until none pays. A line that was `forced` in is not the one to make room for itself."""
    fill(pool.is_barred, False)
    while _room(pool) < 0 or _n_lines(pool) > pool.max_lines:
        _sweep(pool, _weakest(pool, forced))
    for move in range(2 * _MOST_MOVES):
        wrong = _wrong_signed(pool)
        if wrong != _NONE:
            _sweep(pool, wrong)
            pool.is_barred[wrong] = True
        elif move >= _MOST_MOVES or not _make_best_move(pool):
            return


@routine
def _make_best_move(pool: _Pool) -> bool:
    """Add a line, drop one, or swap one for another."""
    best = _MARGIN * abs(_value(pool)) + 1e-9
    best_out = best_in = _NONE
    room = _room(pool)
    for out in range(_NONE, len(pool.sizes)):
        if (out == _NONE and _n_lines(pool) == pool.max_lines) or (out != _NONE and not pool.is_in[out]):
            continue
        saved = 0.0 if out == _NONE else pool.prices[out] - _worth(pool, out)
        freed = room if out == _NONE else room + pool.sizes[out]
        if saved > best:
            best = saved
            best_out = out
            best_in = _NONE
        _rate_additions(pool, out)
        for line in range(len(pool.sizes)):
            net = saved + pool.gains[line] - pool.prices[line]
            if net > best * (1 + _MARGIN) and pool.sizes[line] <= freed and not pool.is_barred[line]:
                best = net
                best_out = out
                best_in = line
    for line in (best_out, best_in):
        if line != _NONE:
            _sweep(pool, line)
    return best_out != _NONE or best_in != _NONE


@routine
def _rate_additions(pool: _Pool, out: int) -> None:
    """What each line that is not in the set would gain, once the line `out` has left it."""
    gains = pool.gains
    last = len(gains)
    fill(gains, 0.0)
    for products in pool.products:
        leaving = products[max(out, 0)]
        factor = 0.0 if out == _NONE else 1 / leaving[out]
        for line in range(last):
            pull = products[last, line] - factor * leaving[line] * leaving[last]
            variance = products[line, line] - factor * leaving[line] ** 2
            is_allowed = (not pool.is_in[line]) & (pull * pool.signs[line] >= 0) & (variance > 1e-9)
            gains[line] += pull * pull / (2 * variance) if is_allowed else 0.0


@inline
def _worth(pool: _Pool, line: int) -> float:
    """What would be lost without a line of the set."""
    worth = 0.0
    for products in pool.products:
        worth -= products[line, len(pool.sizes)] ** 2 / (2 * products[line, line])
    return worth


@inline
def _weakest(pool: _Pool, spared: int) -> int:
    weakest = spared
    least = np.inf
    for line in range(len(pool.sizes)):
        if pool.is_in[line] and line != spared and _worth(pool, line) / pool.sizes[line] < least:
            weakest = line
            least = _worth(pool, line) / pool.sizes[line] * (1 - _MARGIN)
    return weakest


@inline
def _wrong_signed(pool: _Pool) -> int:
    for line in range(len(pool.sizes)):
        if pool.is_in[line] and pool.signs[line] * pool.products[0, line, len(pool.sizes)] < 0:
            return line
    return _NONE


@routine
def _value(pool: _Pool) -> float:
    """What the set gains, less its price."""
    last = len(pool.sizes)
    value = 0.0
    for products in pool.products:
        value -= products[last, last] / 2
    for line in range(last):
        value -= pool.is_in[line] * pool.prices[line]
    return value


@inline
def _room(pool: _Pool) -> int:
    room = pool.max_size
    for line in range(len(pool.sizes)):
        room -= pool.is_in[line] * pool.sizes[line]
    return room


@inline
def _n_lines(pool: _Pool) -> int:
    n_lines = 0
    for is_in in pool.is_in:
        n_lines += is_in
    return n_lines


@routine
def _sweep(pool: _Pool, line: int) -> None:
    """Take a line into the set, or out of it."""
    sign = -1.0 if pool.is_in[line] else 1.0
    pool.is_in[line] = not pool.is_in[line]
    for products in pool.products:
        own = products[line]
        pivot = own[line]
        for other in range(len(own)):
            if other != line:
                row = products[other]
                factor = row[line] / pivot
                for place in range(len(own)):
                    row[place] -= factor * own[place]
                row[line] = sign * factor
        for place in range(len(own)):
            own[place] *= sign / pivot
        own[line] = -1 / pivot
