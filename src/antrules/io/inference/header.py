"""Finding the column names among the first rows: under any titles, and above any units."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import dropwhile, pairwise
from typing import Self

import numpy as np

from antrules.data.notation.dates import is_date
from antrules.data.notation.numerals import is_number
from antrules.data.notation.words import NO_VALUE, tidy
from antrules.errors import InputError, listing, option
from antrules.io.options import ReadOptions

Row = Sequence[str]

SAMPLE_ROWS = 200
_SAMPLE_COLUMNS = 200
_UNIT = re.compile(
    r"[(\[].*[)\]]|.{0,8}[%°$€£²³µ‰].{0,8}|\w{1,6}(?:/\w{1,6})+|[dmy]{2,4}[-/.][dmy]{2,4}[-/.][dmy]{2,4}|(?:in )?(?:"
    r"[kcmnu]?(?:g|m|l|s|w|wh|v|a|j|n|pa|hz|mol|cal|b)|m2|m3|t|h|hpa|mmhg|bpm|ppm|mph|lbs?|oz|ft|in|mi|deg ?[cf]?|c|f|k"
    r"|(?:year|yr|month|week|day|hour|hr|minute|min|second|sec|met(?:er|re)|mile|inch|gram|degree|point|unit)e?s?"
    r"|usd|eur|gbp|chf|(?:dollar|euro|pound)s?|percent|pct|count|number|score|date|text|category|label)",
    re.IGNORECASE,
)
_ORANGE_TYPES = frozenset({"c", "d", "s", "t", "continuous", "discrete", "string", "time"})
_ORANGE_ROLES = re.compile(r"(?:(?:[cmiw]|class|meta|ignore|weight|\S+=\S+) ?)*")


@dataclass(frozen=True)
class Header:
    """The columns' names, how many rows precede the data, and the positions of the columns that had no name."""

    names: tuple[str, ...]
    n_rows: int
    unnamed: frozenset[int] = frozenset()
    notices: tuple[str, ...] = ()

    @property
    def width(self) -> int:
        return len(self.names)

    @cached_property
    def named_width(self) -> int:
        return max(set(range(self.width)) - self.unnamed) + 1

    def noting(self, *notices: str) -> Self:
        return replace(self, notices=(*self.notices, *notices))


def sample_size(options: ReadOptions) -> int:
    return SAMPLE_ROWS + max(options.header_row or 0, options.data_row or 0)


def name_key(name: str) -> str:
    """Names that differ only in letter case or outer spaces are taken for each other."""
    return tidy(name).casefold()


def is_measure(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def find_header(
    rows: Sequence[Row], options: ReadOptions, place: Callable[[int], str], known: Collection[str] | None
) -> Header:
    """Find the names among the first rows. `known` has those of a model's columns, if the rows are to be scored."""
    sample = [list(map(tidy, row)) for row in rows]
    filled = [at for at, row in enumerate(sample) if any(row)]
    if not filled:
        raise InputError("the file is empty")
    if (options.data_row or 0) > len(sample) + 1:
        raise InputError(f"the data cannot start in row {options.data_row}")
    if options.header_row == 0:
        start = (options.data_row or 1) - 1
        width = len(next((row for row in sample[start:] if any(row)), sample[filled[0]]))
        return Header(tuple(f"x{at}" for at in range(width)), start)
    if options.header_row is None:
        at, names, notices = _unstated_names(sample, filled, place, known)
    elif (at := options.header_row - 1) in filled:
        names = sample[at]
        notices = []
    else:
        raise InputError(f"row {options.header_row} is empty, so it cannot be the header")
    if options.data_row is None:
        n_rows = at + 1 + _n_describing_rows(sample[at + 1 :], is_scored=known is not None)
        notices += [f"Skipped the units or types in {place(row)}." for row in range(at + 1, n_rows)]
    elif (n_rows := options.data_row - 1) <= at:
        raise InputError(f"the data cannot start in row {options.data_row}: the names are in {place(at)}")
    is_unchecked = options.header_row is None and options.data_row is None and known is None
    if is_unchecked and _is_like_names(sample[n_rows:], options.missing):
        raise InputError(
            f"{place(n_rows)} is unlike the rows below it. If it holds the names, give {n_rows + 1} with "
            f"{option('header_row')}; otherwise give the first row of data with {option('data_row')}"
        )
    below = [row for row in sample[n_rows:] if any(row)]
    if _has_row_names(names, below):
        names = ["", *names]
        notices.append("The header is one name short, so the first column is taken to name the rows.")
    return _named(names, n_rows, known).noting(*notices)


def _unstated_names(
    sample: list[list[str]], filled: list[int], place: Callable[[int], str], known: Collection[str] | None
) -> tuple[int, list[str], list[str]]:
    """The last row of names, the names, and what to say about them."""
    keys = set(map(name_key, known or ()))
    n_known = {at: len(keys.intersection(map(str.casefold, sample[at]))) for at in filled if keys}
    at = max(n_known, key=n_known.__getitem__) if any(n_known.values()) else _likely_header(sample, filled)
    top = next((top for top in (at - 1, at) if top >= 0 and _is_split_header(sample[top:])), None)
    if top is None and not any(n_known.values()) and _is_surely_data(sample[at], sample[at + 1 :]):
        raise InputError(
            f"{place(at)} looks like data, not column names; add names, or give their row (0 for none) "
            f"with {option('header_row')}"
        )
    first = at if top is None else top
    n_titles = filled.index(first)
    notices = [f"Skipped {n_titles} row(s) above the column names in {place(first)}."] if n_titles else []
    if top is None:
        return at, sample[at], notices
    counts = Counter(sample[top + 1])
    pairs = zip(sample[top], sample[top + 1], strict=True)
    names = [lower if lower and counts[lower] == 1 else upper or lower for upper, lower in pairs]
    return top + 1, names, [*notices, f"Took the column names from both {place(top)} and {place(top + 1)}."]


def _n_filled(row: Row) -> int:
    return sum(map(bool, row))


def _likely_header(sample: list[list[str]], filled: list[int]) -> int:
    """The first row that is as full as any, allowing for an unnamed index; if that is data, the row above the data."""
    uncommented = list(dropwhile(lambda at: sample[at][0].startswith("#"), filled))
    if 1 < len(uncommented) < len(filled) and not _is_like_data(sample[uncommented[0]], sample[uncommented[1] :]):
        filled = uncommented
    lengths: Counter[int] = Counter()
    for at in filled:
        lengths[len(sample[at])] += _n_filled(sample[at])
    width = lengths.most_common(1)[0][0]
    rows = [sample[at] for at in filled]
    # A column with a single cell holds a remark, or only its name.
    is_filled = np.array([[*map(bool, row[:width]), *[False] * (width - len(row))] for row in rows])
    fullness = is_filled[:, is_filled.sum(axis=0) > (len(rows) > 3)].sum(axis=1).tolist()
    most = max(fullness)
    first = next(at for at, row in enumerate(rows) if fullness[at] + (most > 2 and not row[0]) >= most)
    if first and _n_filled(rows[first - 1]) > 1 and _has_row_names(rows[first - 1], rows[first:]):
        return filled[first - 1]
    above = first
    while above and _is_like_data(rows[above], rows[above + 1 :]):
        above -= 1
    is_header = 2 * fullness[above] >= most and not any(map(is_measure, rows[above][:_SAMPLE_COLUMNS]))
    return filled[above if is_header else first]


def _recurs(row: Row, below: Sequence[Row]) -> list[bool]:
    """For each word in the row, whether a different row has it in the same column."""
    others = [other for other in below if other != row]
    words = [(at, cell) for at, cell in enumerate(row[:_SAMPLE_COLUMNS]) if cell and not is_measure(cell)]
    return [any(at < len(other) and other[at] == cell for other in others) for at, cell in words]


def _is_like_data(row: Row, below: Sequence[Row]) -> bool:
    return any(map(is_measure, row)) or any(_recurs(row, below))


def _is_surely_data(row: Row, below: Sequence[Row]) -> bool:
    """Years and the numbers 0, 1, 2 can be names. Other numbers beside ordinary values cannot."""
    cells = [cell for cell in row if cell]
    are_whole = all(cell.isdecimal() and len(cell) < 9 for cell in cells)
    if are_whole and all(int(after) == int(before) + 1 for before, after in pairwise(cells)):
        return False
    recurs = _recurs(row, below)
    return len(cells) > 1 and (all(recurs) or (any(recurs) and any(map(is_measure, cells))))


def _is_split_header(rows: Sequence[Row]) -> bool:
    """As surveys have it: a question above its choices, and a blank or a repeated word under any other question."""
    if len(rows) < 3 or len(rows[0]) != len(rows[1]) or _n_filled(rows[0]) < 2:
        return False
    upper = rows[0]
    lower = rows[1]
    under_names = [cell for name, cell in zip(upper, lower, strict=True) if name]
    under_gaps = [cell for name, cell in zip(upper, lower, strict=True) if not name]
    if not upper[0] or not any(under_gaps) or any(map(is_measure, [*upper, *lower])):
        return False
    needs_upper = "" in under_names or len(set(under_names)) < len(under_names)
    return needs_upper and len(set(under_gaps) - {""}) > 1 and not all(_recurs(lower, rows[2:]))


def _has_row_names(names: Row, below: Sequence[Row]) -> bool:
    """R writes no name above its row names. A decimal comma that lacks quotes also adds a cell, but not like this."""
    if len(below) < 2 or any(len(row) != len(names) + 1 for row in below) or not any(row[-1] for row in below):
        return False
    firsts = [row[0] for row in below]
    if all(first.isdecimal() and len(first) < 19 for first in firsts):
        is_rising = all(int(before) < int(after) for before, after in pairwise(firsts))
        return is_rising or (len(set(firsts)) == len(firsts) and not all(row[1].isdecimal() for row in below))
    return len(set(firsts)) == len(firsts) and not any(map(is_measure, firsts))


def _values_below(rows: Sequence[Row], at: int) -> list[str]:
    return [row[at] for row in rows[1:] if at < len(row) and row[at] not in NO_VALUE]


def _are_measures(cells: Sequence[str]) -> bool:
    return bool(cells) and all(map(is_measure, cells))


def _n_describing_rows(rows: Sequence[Row], is_scored: bool) -> int:
    """How many of these rows, under the names, give units or (as Orange does) each column's type and role."""
    if len(rows) < 2 or len(rows[0]) < 2 or any(map(is_measure, rows[0])):
        return 0
    are_types = all(cell in _ORANGE_TYPES or " " in cell or not cell for cell in rows[0])
    has_types = are_types and not _ORANGE_TYPES.isdisjoint(rows[0]) and not all(_recurs(rows[0], rows[2:]))
    if has_types and all(map(_ORANGE_ROLES.fullmatch, rows[1])):
        return 2
    if not is_scored and "-" in rows[0] and set(rows[0]) == {"-", ""}:  # quantities that have no unit
        return int(all(_are_measures(_values_below(rows, at)) for at, cell in enumerate(rows[0]) if cell))
    words = {at: cell for at, cell in enumerate(rows[0][:_SAMPLE_COLUMNS]) if cell not in NO_VALUE}
    over_numbers = {at for at in words if _are_measures(_values_below(rows, at))}
    units = {at for at, word in words.items() if _UNIT.fullmatch(word) and word not in _values_below(rows, at)}
    return int(words.keys() <= units | over_numbers and 2 * len(units & over_numbers) >= len(over_numbers) > 0)


def _is_like_names(rows: Sequence[Row], blanks: Collection[str]) -> bool:
    """Whether the first row has words where the others have numbers, or a few other words, and nothing like a value."""
    if len(rows) < 4 or len(rows[0]) < 2 or any(map(is_measure, rows[0])):
        return False
    worded = [at for at, cell in enumerate(rows[0][:_SAMPLE_COLUMNS]) if cell not in NO_VALUE and cell not in blanks]
    columns = [_values_below(rows, at) for at in worded]
    if any(rows[0][at] in cells for at, cells in zip(worded, columns, strict=True)):
        return False
    # The next two rows may describe the columns too.
    n_over_numbers = sum(_are_measures(cells[2:]) for cells in columns)
    n_over_few_words = sum(len(cells) >= max(20, 4 * len(set(cells))) for cells in columns)
    return 2 * n_over_numbers > len(worded) or n_over_few_words == len(worded) > 2


def _named(row: Row, n_rows: int, known: Collection[str] | None) -> Header:
    """A name that is given twice gets a number the second time, as in pandas."""
    names: dict[str, None] = {}
    taken = set(row)
    renamed = []
    for at, cell in enumerate(row):
        name = stem = cell or f"column {at + 1}"
        n_tries = 0
        while name in names or (name != cell and name in taken):
            n_tries += 1
            name = f"{stem}.{n_tries}"
        if cell and name != cell:
            if known and cell in known and name not in known:
                raise InputError(f"more than one column is called {cell!r}; rename those that the model should not use")
            renamed.append(name)
        names[name] = None
    notices = (f"Some columns have the same name; the later are now {listing(renamed)}.",) if renamed else ()
    return Header(tuple(names), n_rows, frozenset(at for at, cell in enumerate(row) if not cell), notices)
