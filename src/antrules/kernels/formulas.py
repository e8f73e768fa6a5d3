"""A user's own function of a few numbers, compiled once and called from kernels by its address."""

import ctypes
import inspect
from collections.abc import Callable, Hashable, Sequence
from types import ModuleType
from typing import Any

import numpy as np
from llvmlite import ir
from numba import cfunc, types
from numba.core.errors import NumbaError
from numba.extending import intrinsic, overload

from antrules.errors import InputError
from antrules.kernels.compiler import INLINE_OPTIONS
from antrules.kernels.interrupts import ctrl_c_delayed

Formula = Callable[..., float]

# Every formula is called with this many numbers, and is given as many of the first as it asks for.
_N_NUMBERS = 5
# Machine code lives as long as its object, so these are never dropped.
_COMPILED: dict[Hashable, tuple[Any, Any]] = {}


def formula_address(function: Formula, required: Sequence[str], optional: Sequence[str] = ()) -> int:
    """Compile a function of the `required` numbers, and perhaps of the `optional` ones after them."""
    function = getattr(function, "py_func", function)
    arguments = ", ".join(required) + "".join(f"[, {name}]" for name in optional)
    refusal = InputError(
        f"cannot compile {getattr(function, '__name__', type(function).__name__)}: "
        f"it must be a function of ({arguments}) that uses only arithmetic and math"
    )
    if not inspect.isfunction(function):
        raise refusal
    n_arguments = function.__code__.co_argcount - len(function.__defaults__ or ())
    if not len(required) <= n_arguments <= len(required) + len(optional):
        raise refusal
    try:
        key = _contents(function)
        if key not in _COMPILED:
            _COMPILED[key] = _compile(function, n_arguments)
    except (NumbaError, TypeError, AttributeError) as error:
        raise refusal from error
    return int(_COMPILED[key][1].address)


def call_formula(address: int, first: float, second: float, third: float, fourth: float, fifth: float) -> float:
    """Call a compiled formula. Passing its address keeps the caller cacheable."""
    signature = ctypes.CFUNCTYPE(ctypes.c_double, *[ctypes.c_double] * _N_NUMBERS)
    return signature(int(address))(first, second, third, fourth, fifth)


def _contents(function: Any) -> Hashable:
    """What the machine code depends on: Numba freezes the outer values that a function reads.

    A worker process gets a new copy of the function with every fit, so its identity would not do.
    """
    outer = inspect.getclosurevars(function)
    values = [*(function.__defaults__ or ()), *outer.nonlocals.values(), *outer.globals.values()]
    for module in [value for value in values if isinstance(value, ModuleType)]:
        values += [vars(module).get(name) for name in function.__code__.co_names]
    return function.__code__, tuple(map(_frozen, values))


def _frozen(value: Any) -> tuple[Any, ...]:
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype, value.tobytes()
    return type(value), tuple(map(_frozen, value)) if isinstance(value, tuple) else value


@ctrl_c_delayed()
def _compile(function: Formula, n_arguments: int) -> tuple[Any, Any]:
    """The function's own machine code, and the entry that kernels call."""
    own = _machine_code(function, n_arguments)
    compiled = own.ctypes

    def with_all_numbers(first: float, second: float, third: float, fourth: float, fifth: float) -> float:
        return compiled(*(first, second, third, fourth, fifth)[:n_arguments])

    return own, _machine_code(with_all_numbers, _N_NUMBERS)


def _machine_code(function: Formula, n_arguments: int) -> Any:
    return cfunc(types.float64(*[types.float64] * n_arguments), error_model="numpy")(function)


@intrinsic
def _call(_: Any, address: Any, first: Any, second: Any, third: Any, fourth: Any, fifth: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * _N_NUMBERS)
        return builder.call(builder.inttoptr(arguments[0], function.as_pointer()), arguments[1:])

    return types.float64(types.int64, *[types.float64] * _N_NUMBERS), emit


overload(call_formula, jit_options=INLINE_OPTIONS, strict=False)(
    lambda *_: lambda address, first, second, third, fourth, fifth: _call(address, first, second, third, fourth, fifth)
)
