"""The value that a condition stores for a cut between two neighbouring training values."""

from datetime import datetime

from antrules.data.cuts import short_date, short_number
from antrules.data.schema import Column, Kind


def cut_value(column: Column, below: float, above: float) -> float | datetime | str:
    """`column <= result` holds for `below` and not for `above`, both as encoded."""
    if column.kind is Kind.ORDERED:
        return column.categories[int(below)]
    return short_date(below, above) if column.kind is Kind.DATE else short_number(below, above)
