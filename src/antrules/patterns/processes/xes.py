"""Event logs in XES."""

import gzip
import zlib
from pathlib import Path
from sys import intern
from xml.parsers import expat

from antrules.errors import InputError
from antrules.io.files import FilePath

ACTIVITY = "concept:name"
LIFECYCLE = "lifecycle:transition"

_PIECE = 1 << 20
_LOG, _TRACE, _EVENT, _ATTRIBUTE = 1, 2, 3, 4


def read_xes(path: FilePath, activity: str) -> list[tuple[str, ...]]:
    """Each trace's completed events, in file order, named by their attribute `activity`."""
    reader = _Reader(activity)
    with gzip.open(path) if Path(path).suffix.lower() == ".gz" else Path(path).open("rb") as stream:
        try:
            while piece := stream.read(_PIECE):  # ParseFile would read 2 KB at a time
                reader.parser.Parse(piece)
            reader.parser.Parse(b"", True)
        except expat.ExpatError as error:
            raise InputError(f"{path}, line {error.lineno}: {expat.ErrorString(error.code)}") from None
        except (ValueError, LookupError) as error:  # ours, or an encoding that expat lacks
            raise InputError(f"{path}, line {reader.line}: {error}") from None
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{path}: {error}") from None
    # Some logs have stages of their own, none of them "complete".
    return reader.completed if any(reader.completed) else reader.others


class _Reader:
    """Depth tells an event's own attributes from nested ones and from the header's defaults."""

    def __init__(self, activity: str) -> None:
        self.activity = activity
        self.completed: list[tuple[str, ...]] = []
        self.others: list[tuple[str, ...]] = []
        self.trace: list[tuple[str, bool]] | None = None
        self.event: dict[str | None, str | None] | None = None
        self.depth = 0
        self.line = 1
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self.open_element
        self.parser.EndElementHandler = self.close_element
        self.parser.StartDoctypeDeclHandler = self.refuse_doctype

    def open_element(self, tag: str, attributes: dict[str, str]) -> None:
        self.depth += 1
        if self.depth >= _ATTRIBUTE:
            if self.depth == _ATTRIBUTE and self.event is not None:
                self.event[attributes.get("key")] = attributes.get("value")
            return
        self.line = self.parser.CurrentLineNumber
        name = tag.rpartition(":")[2]
        if self.depth == _LOG and name != "log":
            raise InputError(f"an XES file starts with <log>, not <{name}>")
        if self.depth == _TRACE and name == "trace":
            self.trace = []
        elif name == "event":
            if self.trace is None:
                raise InputError("this event is outside any trace, so its case is unknown")
            self.event = {}

    def close_element(self, _: str) -> None:
        if self.depth == _EVENT and self.event is not None and self.trace is not None:
            if not (name := self.event.get(self.activity)):
                raise InputError(f"this event has no {self.activity!r}")
            self.trace.append((intern(name), (self.event.get(LIFECYCLE) or "complete").lower() == "complete"))
            self.event = None
        elif self.depth == _TRACE and self.trace is not None:
            self.completed.append(tuple(name for name, is_complete in self.trace if is_complete))
            self.others.append(tuple(name for name, is_complete in self.trace if not is_complete))
            self.trace = None
        self.depth -= 1

    def refuse_doctype(self, *_: object) -> None:
        """Entities can be declared only there, so none is ever resolved."""
        self.line = self.parser.CurrentLineNumber
        raise InputError("XES has no DOCTYPE, and entities are never resolved; remove the declaration")
