"""What a user allows a model to be."""

from collections.abc import Mapping
from dataclasses import dataclass, field

NO_LIMIT = 2**30
# Room is reserved for the longest list.
MOST_RULES = 2000


@dataclass(frozen=True)
class Limits:
    """Limits on a list or a scorecard.

    Attributes:
        max_conditions: In one rule.
        max_size: The most conditions in all.
        directions: 1 for a column that may only raise the risk, and -1 for one that may only lower it.
        negation: Whether `!=` and `not in` are allowed.
        intervals: Whether one rule may bound a column on both sides.
    """

    max_rules: int = MOST_RULES
    max_conditions: int = NO_LIMIT
    min_cases: int = 1
    max_size: int = NO_LIMIT
    directions: Mapping[str, int] = field(default_factory=dict)
    negation: bool = True
    intervals: bool = True
