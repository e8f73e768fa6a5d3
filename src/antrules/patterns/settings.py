"""Checks for the settings that the miners share."""

from math import ceil
from numbers import Integral, Real
from typing import Literal, get_args

from antrules.errors import InputError, unknown_name

MAX_PATTERNS = 5_000_000

Kind = Literal["frequent", "closed", "maximal"]


def require_kind(kind: str) -> None:
    if kind not in get_args(Kind):
        raise unknown_name("kind", kind, get_args(Kind))


def support_count(min_support: float, n_sequences: int) -> int:
    """Read a whole number as a count of sequences, and a float as a share of them."""
    if isinstance(min_support, Integral):
        if int(min_support) >= 1 and not isinstance(min_support, bool):
            return int(min_support)
    elif isinstance(min_support, Real) and 0 < float(min_support) <= 1:
        return max(1, ceil(min_support * n_sequences - 1e-9))  # the margin keeps 0.07 of 100 at 7
    raise InputError(f"min_support must be a count of 1 or more, or a share above 0 and up to 1.0, not {min_support!r}")


def too_many_patterns(max_patterns: int, advice: str) -> InputError:
    return InputError(f"the patterns outgrow max_patterns ({max_patterns:,}); raise min_support, {advice}")
