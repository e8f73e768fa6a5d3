"""Checks on the values of settings."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from antrules.errors import InputError

_LARGEST_WHOLE = 2**31 - 1


def require_whole(name: str, value: Any, lowest: int, highest: int = _LARGEST_WHOLE) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not lowest <= int(value) <= highest:
        is_capped = highest < _LARGEST_WHOLE or (isinstance(value, Integral) and int(value) > highest)
        raise _refusal(name, "a whole number", lowest, highest if is_capped else math.inf, value)


def require_number(name: str, value: Any, lowest: float, highest: float = math.inf) -> None:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not is_number or not (lowest <= value <= highest and math.isfinite(value)):
        raise _refusal(name, "a number", lowest, highest, value)


def require_flag(name: str, value: Any) -> None:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be true or false, not {value!r}")


def _refusal(name: str, kind: str, lowest: float, highest: float, value: Any) -> InputError:
    allowed = f"of at least {lowest}" if math.isinf(highest) else f"from {lowest} to {highest}"
    return InputError(f"{name} must be {kind} {allowed}, not {value!r}")
