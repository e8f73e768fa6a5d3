"""What the commands that read a table share: its options, its labels and the safety of their outputs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter, Token

from antrules.errors import InputError
from antrules.io.options import ReadOptions
from antrules.io.sources import source_name
from antrules.io.urls import as_path


def location(_: type, tokens: Sequence[Token]) -> Path:
    return as_path(tokens[0].value)


# A file, a folder or a database's URL, which a plain path would garble.
Data = Annotated[Path, Parameter(converter=location)]


@Parameter(name="*", group="Reading the table")
@dataclass(frozen=True, kw_only=True)
class Reading(ReadOptions):
    __doc__ = ReadOptions.__doc__

    sheet: str | None = None


def read_options(reading: Reading | None) -> dict[str, Any]:
    """Those that differ from the defaults."""
    usual = asdict(Reading())
    return {name: value for name, value in asdict(reading or Reading()).items() if value != usual[name]}


@contextmanager
def naming_source(data: Path) -> Iterator[None]:
    """Say which table an error is about."""
    try:
        yield
    except InputError as error:
        name = source_name(data)
        is_named = f"{name}: " in str(error)
        raise InputError(str(error) if is_named else f"{name}: {error}") from None
