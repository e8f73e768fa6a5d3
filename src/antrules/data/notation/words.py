"""What every written cell shares: stray spaces, the words for a blank, and how a fault in one is reported."""

import re
import unicodedata

MISSING_MARKS = frozenset(
    {"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "NaT", r"\N"}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
)
_DASHES = ("-", "--", "---", "\u2013", "\u2014", ".", "..", "...")
_WORDS = ("na", "n/a", "n.a.", "n/d", "n.d.", "nan", "none", "null", "missing", "unknown", "unk", "blank", "(blank)")
_PHRASES = ("not available", "not applicable", "not known", "not recorded", "not reported", "not stated", "no data")
# Among numbers or dates these can only mean "no value". Among words they are ordinary values.
NO_VALUE = MISSING_MARKS | {
    spelling
    for word in (*_DASHES, *_WORDS, *_PHRASES)
    for spelling in (word, word.upper(), word.title(), word.capitalize())
}
_INVISIBLE = re.compile("[\ufeff\u200b\u2060]")


class CellError(Exception):
    """A fault in one of a column's distinct values. Whoever knows the rows turns it into an `InputError`."""

    def __init__(self, value: str, problem: str) -> None:
        super().__init__(f"{value[:60]!r} {problem}")
        self.value = value


def tidy(cell: str) -> str:
    """A cell without stray spaces, and with its accents composed."""
    return cell.strip() if cell.isascii() else unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).strip()
