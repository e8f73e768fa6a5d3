"""A column of text as categories: which cells are blank, and which spellings are one value."""

import re
from collections.abc import Collection
from itertools import compress
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.encoding import known_spelling
from antrules.data.notation.words import MISSING_MARKS
from antrules.data.schema import Column
from antrules.data.spellings import may_have_variants, merge_spellings
from antrules.io.inference.cells import Text

_SORTED_UP_TO = 50_000
_NUMERAL = re.compile(r"(-?(?:0|[1-9][0-9]*))(?:[.,]00?)?|-?(?:0|[1-9][0-9]*)\.[0-9]*[1-9]")
# Beside these, NA is North America or Namibia.
_PLACE_CODES = frozenset({"EU", "APAC", "EMEA", "LATAM", "AF", "SA", "OC", "US", "UK", "GB", "FR", "ZA", "CN", "JP"})


class Categories(NamedTuple):
    array: "pd.Categorical[str]"
    spellings: dict[str, tuple[str, ...]]
    coded: bool


def as_written(text: Text, blanks: Collection[str]) -> "pd.Categorical[str]":
    return _categorical(text, text.values, {"", *blanks})


def as_trained(text: Text, column: Column, blanks: Collection[str]) -> "pd.Categorical[str]":
    """Each cell in the spelling under which the model knows it, or else as it is."""
    pairs = zip(text.distinct.written, text.values, strict=True)
    values = [written if written in column.codes else known_spelling(column, value) for written, value in pairs]
    # Cells have their accents composed, but a frame may have given the model separate ones.
    composed = {normalize("NFC", spelling): spelling for spelling in column.codes if not spelling.isascii()}
    if composed:
        values = [value if value in column.codes else composed.get(value, value) for value in values]
    return _categorical(text, values, {"", *blanks} | (MISSING_MARKS - column.codes.keys()))


def as_learnt(text: Text, blanks: Collection[str], is_stated: bool) -> Categories:
    """For training. `is_stated` means that the user called the column categorical."""
    values = text.values
    absent = MISSING_MARKS | set(blanks)
    present = [value for value in values if value not in absent]
    coded = is_stated and bool(present) and all(map(_NUMERAL.fullmatch, present))
    if coded:
        values = [(found[1] or value) if (found := _NUMERAL.fullmatch(value)) else value for value in values]
    elif "NA" not in blanks and (is_stated or not _PLACE_CODES.isdisjoint(present)):
        absent -= {"NA"}
    merged: dict[str, tuple[str, ...]] = {}
    if may_have_variants(present):
        counts = pd.Series(text.counts).groupby(np.array(values, dtype=object)).sum()
        merged = merge_spellings({str(value): count for value, count in counts.items() if value not in absent})
        usual = {other: name for name, others in merged.items() for other in others}
        values = [usual.get(value, value) for value in values]
    return Categories(_categorical(text, values, absent), merged, coded)


def _categorical(text: Text, values: list[str], absent: Collection[str]) -> "pd.Categorical[str]":
    """`values` stand for the text's distinct cells."""
    codes, names = _distinct(values, absent, known_distinct=text.typed is None and values == text.distinct.written)
    small = codes.astype(np.min_scalar_type(-len(names) - 1))
    return pd.Categorical.from_codes(small.take(text.distinct.codes), pd.Index(names, dtype=str), validate=False)


def _distinct(values: list[str], absent: Collection[str], known_distinct: bool) -> tuple[NDArray[np.intp], list[str]]:
    """Each value's position among the distinct ones (-1 if absent), and those."""
    if known_distinct and len(values) > _SORTED_UP_TO:
        kept = ~np.fromiter(map(absent.__contains__, values), bool, len(values))
        return np.where(kept, kept.cumsum() - 1, -1), list(compress(values, kept.tolist()))
    names = [value for value in dict.fromkeys(values) if value not in absent]
    if len(names) <= _SORTED_UP_TO:
        names.sort()
    position = {name: code for code, name in enumerate(names)}
    return np.array([position.get(value, -1) for value in values], np.intp), names
