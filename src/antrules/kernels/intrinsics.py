"""Single machine instructions that Numba does not offer. Each runs as plain Python outside a kernel."""

import threading
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from antrules.kernels.arrays import Ints
from antrules.kernels.compiler import INLINE_OPTIONS

_INTERPRETED = threading.Lock()


def popcount(word: Any) -> int:
    """The number of set bits in a 64-bit word."""
    return int(word).bit_count()


def lowest_bit(word: Any) -> int:
    """The position of the lowest set bit in a 64-bit word that is not zero."""
    return (int(word) & -int(word)).bit_length() - 1


def atomic_load(cells: Ints, index: int) -> int:
    """Read a cell that another thread writes. A plain read would be hoisted out of the loop."""
    return int(cells[index])


def atomic_add(cells: Ints, index: int, amount: int) -> int:
    """Add to a cell and return its earlier value. Earlier writes become visible to whoever reads it."""
    with _INTERPRETED:
        cells[index] += amount
        return int(cells[index]) - amount


def atomic_replace(cells: Ints, index: int, expected: int, value: int) -> bool:
    """Store `value` if the cell holds `expected`, and say whether it did."""
    with _INTERPRETED:
        if cells[index] != expected:
            return False
        cells[index] = value
        return True


def _cell(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return cgutils.get_item_pointer(context, builder, signature.args[0], array, [arguments[1]])


def _emits(emit: Callable[[Any, Any], Any]) -> Any:
    return lambda context, builder, signature, arguments: emit(builder, arguments[0])


@intrinsic
def _popcount(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), _emits(lambda builder, word: builder.ctpop(word))


@intrinsic
def _lowest_bit(_: Any, word: Any) -> Any:
    never_zero = ir.Constant(ir.IntType(1), 1)
    return types.int64(types.uint64), _emits(lambda builder, word: builder.cttz(word, never_zero))


@intrinsic
def _atomic_load(_: Any, cells: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_cell(context, builder, signature, arguments), "acquire", 8)

    return types.int64(cells, types.int64), emit


@intrinsic
def _atomic_add(_: Any, cells: Any, index: Any, amount: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cell = _cell(context, builder, signature, arguments)
        return builder.atomic_rmw("add", cell, arguments[2], "acq_rel")

    return types.int64(cells, types.int64, types.int64), emit


@intrinsic
def _atomic_replace(_: Any, cells: Any, index: Any, expected: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cell = _cell(context, builder, signature, arguments)
        outcome = builder.cmpxchg(cell, arguments[2], arguments[3], "acq_rel", "acquire")
        return builder.extract_value(outcome, 1)

    return types.boolean(cells, types.int64, types.int64, types.int64), emit


_compiles = {"jit_options": INLINE_OPTIONS, "strict": False}
overload(popcount, **_compiles)(lambda word: lambda word: _popcount(word))
overload(lowest_bit, **_compiles)(lambda word: lambda word: _lowest_bit(word))
overload(atomic_load, **_compiles)(lambda *_: lambda cells, index: _atomic_load(cells, index))
overload(atomic_add, **_compiles)(lambda *_: lambda cells, index, amount: _atomic_add(cells, index, amount))
overload(atomic_replace, **_compiles)(
    lambda *_: lambda cells, index, expected, value: _atomic_replace(cells, index, expected, value)
)
