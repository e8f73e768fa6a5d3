"""What an export makes of a cell that is not stored as it was in training. Every language follows this."""

import math
from collections.abc import Iterable

import pandas as pd

from antrules.data.encoding import category_text, encode
from antrules.data.notation import trained
from antrules.data.schema import Column

# Text that means a blank among numbers, dates or Booleans. Any other text there is an error.
BLANKS = ("", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null")
# Readers such as DuckDB's turn a column of these words into Booleans.
_YES_OR_NO = frozenset({"yes", "no", "y", "n", "t", "f", "on", "off"})


def typed_categories(column: Column) -> dict[str, str | None]:
    """The category of a number or Boolean whose text alone would not find it, such as 007 for 7. None is an error.

    The keys are the cells as `category_text` writes them. Whole numbers that are their own category are left out.
    """
    found: dict[str, str | None] = {}
    if _says_yes_or_no(column):
        found = dict.fromkeys(text for text in ("true", "false", "1", "0") if text not in column.codes)
    numbers = [0.0, 1.0, *numbers_among(column.codes)]
    for cells in ([True, False], numbers):  # apart, because pandas takes True for 1
        codes = encode(column, pd.Series(cells, dtype=object))
        for cell, code in zip(cells, codes.tolist(), strict=True):
            text = category_text(cell)
            is_own_category = text in column.codes and cell % 1 == 0
            if 0 <= code < len(column.categories) and not is_own_category:
                found[text] = column.categories[code]
    return found


def numbers_among(texts: Iterable[str]) -> list[float]:
    numbers = []
    for text in texts:
        try:
            number = float(text)
        except ValueError:
            continue
        if math.isfinite(number):
            numbers.append(number)
    return numbers


def blank_codes(column: Column) -> list[float]:
    """The numbers, such as -999, that the user named as meaning a blank."""
    return trained.blank_numbers(column.notation).tolist()


def has_decimal_comma(column: Column) -> bool:
    """If so, the text 5.250 is not what a database or Python takes it for."""
    return column.notation is not None and column.notation.decimal == ","


def percent_limit(column: Column) -> float | None:
    """In a column of percentages, a larger number is a hundred times off."""
    return trained.percent_limit(column) if column.percent and column.notation else None


def _says_yes_or_no(column: Column) -> bool:
    words = {category.lower() for category in column.categories}
    return bool(words) and len(words & _YES_OR_NO) >= min(2, len(words))
