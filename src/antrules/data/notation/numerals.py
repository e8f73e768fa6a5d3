"""Numbers as people write them. Each is respelt and handed to `float`, so none is off by a digit."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from antrules.data.notation.words import CellError

MARKS = (".", ",")
OTHER_MARK = {".": ",", ",": "."}
CODE = re.compile(r"0[0-9]+")
# 1,234 and 1.234 are numbers with either decimal mark, but not the same number.
TWO_WAY = re.compile(r"[^0-9.,]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9.,]*")

_ENOUGH_VOTES = 200
_CURRENCY = r"[$€£¥₹₩₽₺₪]|(?:US|R|A|C)\$|USD|EUR|GBP|CHF"
_SPECIAL = re.compile(r"[+-]?inf(?:inity)?", re.IGNORECASE)
_ONLY_PLAIN = {mark: re.compile(rf"[0-9eE+\-{mark}]*") for mark in MARKS}
_RESPELLING = str.maketrans({"\u2212": "-", "\u2013": "-", "\u2019": "'", "\u221e": "inf"})


def _pattern(mark: str, other: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}(?P<gap>[{other} '])(?:[0-9]{{3}}(?P=gap))*[0-9]{{3}}"
    lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if mark == "." else ""
    return re.compile(
        rf"(?P<open>\()?(?P<sign>[+-])?(?:(?P<before>{_CURRENCY}) ?(?P<inner>-)?)?(?=[{mark}]?[0-9])"
        rf"(?P<whole>[0-9]*|{grouped}{lakhs})(?:[{mark}](?P<part>[0-9]*))?(?:[eE](?P<power>[+-]?[0-9]{{1,4}}))?"
        rf"(?: ?(?P<after>%|{_CURRENCY}))?(?(open)\))"
    )


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def is_number(value: str, marks: Sequence[str] = MARKS) -> bool:
    return any(_parse(value, mark) for mark in marks)


def is_percent(value: str) -> bool:
    return "%" in value or "\uff05" in value


def mark_evidence(values: Sequence[str], every_value: bool = False) -> tuple[str | None, str | None]:
    """The decimal mark that most values prove, and a value that reads differently under the two; either may be None."""
    votes: Counter[str] = Counter()
    two_way = None
    for value in values:
        if "." not in value and "," not in value:
            continue
        if TWO_WAY.fullmatch(value):
            # One with a comma is the more doubtful.
            two_way = value if two_way is None or ("," in value and "," not in two_way) else two_way
        elif votes.total() <= _ENOUGH_VOTES:
            votes.update(mark for mark in MARKS if is_number(value, mark))
        elif not every_value:
            break
    return (votes.most_common(1)[0][0] if votes else None), two_way


def plain_numbers(values: Sequence[str], mark: str) -> NDArray[np.float64] | None:
    """The values, if they are all bare numbers: no thousands, units or words."""
    if not _ONLY_PLAIN[mark].fullmatch("".join(values)):
        return None
    try:
        respelt = values if mark == "." else [value.replace(",", ".") for value in values]
        return np.fromiter(map(float, respelt), np.float64, len(values))
    except ValueError:
        return None


def parse_numbers(values: Sequence[str], mark: str) -> NDArray[np.float64]:
    """Each value under one decimal mark, or NaN where it is no number. 12% is 0.12."""
    if (plain := plain_numbers(values, mark)) is not None:
        return plain
    return np.array([parsed[0] if (parsed := _parse(value, mark)) else np.nan for value in values], np.float64)


def unit_examples(values: Sequence[str], mark: str) -> dict[str, str]:
    """The column's unit, if any, with a value in it. Refuses dollars with euros, or 12% with a bare 12."""
    if not re.search(f"[%\uff05]|{_CURRENCY}", "".join(values)):
        return {}
    examples: dict[str, str] = {}
    for value in values:
        if (parsed := _parse(value, mark)) and (parsed[1] or abs(parsed[0]) > 1):
            examples.setdefault(parsed[1], value)
    if "%" not in examples:
        examples.pop("", None)
    if len(examples) > 1:
        first, second, *_ = examples.values()
        raise CellError(second, f"is not in the same unit as {first!r}; write the column one way")
    return examples


def _parse(value: str, mark: str) -> tuple[float, str] | None:
    """The number and its unit."""
    if not value.isascii():
        value = unicodedata.normalize("NFKC", value).translate(_RESPELLING)
    if not (match := _PATTERNS[mark].fullmatch(value)):
        return (float(value), "") if _SPECIAL.fullmatch(value) else None
    bracket, sign, before, inner, whole, gap, part, power, after = match.groups("")
    digits = whole.replace(gap or ",", "")
    number = float(f"{digits}.{part}e{int(power or 0) - 2 * (after == '%')}")
    return -number if bracket or inner or sign == "-" else number, before or after
