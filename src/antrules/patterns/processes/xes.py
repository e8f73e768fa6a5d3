"""Event logs in XES."""

import gzip
import re
import zlib
from pathlib import Path
from sys import intern
from xml.parsers import expat

from antrules.errors import InputError, option
from antrules.io.files import FilePath
from antrules.patterns.processes.lifecycle import Event, completed, last_stages

_ACTIVITY = "concept:name"
_LIFECYCLE = "lifecycle:transition"
_KEY = re.compile(r"'([^']*)'|(\S+)")

_PIECE = 1 << 20
_LOG, _TRACE, _EVENT, _ATTRIBUTE = range(1, 5)


def read_xes(path: FilePath, activity: str | None, lifecycle: str | None) -> list[tuple[str, ...]]:
    """Each trace's completed events, in file order.

    They are named by the classifier or attribute `activity`, or else by the file's first classifier.
    """
    reader = _Reader(activity, lifecycle or _LIFECYCLE)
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
    cases = reader.cases
    if lifecycle and not any(stage for events in cases for _, stage in events):
        raise InputError(f"{path}: no event has the attribute {lifecycle!r}")
    if reader.stage_is_a_key and not last_stages(cases):  # the log has stages of its own, which tell steps apart
        return [tuple(map("+".join, events)) for events in cases]
    return completed(cases)


class _Reader:
    """Depth tells an event's own attributes from nested ones and from the header's defaults."""

    def __init__(self, activity: str | None, lifecycle: str) -> None:
        self.activity = activity
        self.lifecycle = lifecycle
        self.classifiers: dict[str, str] = {}
        self.keys: list[str] = []
        self.stage_is_a_key = False
        self.cases: list[list[Event]] = []
        self.in_trace = False
        self.event: dict[str | None, str] | None = None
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
                self.event[attributes.get("key")] = attributes.get("value", "")
            return
        self.line = self.parser.CurrentLineNumber
        name = tag.rpartition(":")[2]
        if self.depth == _LOG and name != "log":
            raise InputError(f"an XES file starts with <log>, not <{name}>")
        if self.depth == _TRACE and name == "trace":
            self.in_trace = True
            self.cases.append([])
        elif self.depth == _TRACE and name == "classifier" and attributes.get("scope") != "trace":
            self.classifiers[attributes.get("name", "")] = attributes.get("keys", "")
        elif name == "event":
            if not self.in_trace:
                raise InputError("this event is outside any trace, so its case is unknown")
            self.event = {}

    def close_element(self, _: str) -> None:
        if self.depth == _EVENT and self.event is not None:
            self.cases[-1].append(self.classified(self.event))
            self.event = None
        elif self.depth == _TRACE:
            self.in_trace = False
        self.depth -= 1

    def classified(self, event: dict[str | None, str]) -> Event:
        if not self.keys:
            self.choose_keys(event)
        parts = [event.get(key, "").strip() for key in self.keys]
        if not all(parts):
            absent = self.keys[parts.index("")]
            raise InputError(
                f"this event has no {absent!r}; name another attribute or classifier with {option('activity')}"
            )
        return intern("+".join(parts)), intern(event.get(self.lifecycle, "").strip())

    def choose_keys(self, first_event: dict[str | None, str]) -> None:
        """A classifier of people or departments says who acted, not what was done, so it is used only if asked for."""
        if self.activity is None:
            usable = (keys for keys in self.classifiers.values() if keys.strip() and not keys.startswith("org:"))
            keys = next(usable, _ACTIVITY)
        elif self.activity in self.classifiers:
            keys = self.classifiers[self.activity]
        else:
            self.keys = [self.activity]
            return
        listed = [keys] if keys in first_event else [quoted or bare for quoted, bare in _KEY.findall(keys)]
        self.stage_is_a_key = self.lifecycle in listed
        self.keys = [key for key in listed if key != self.lifecycle] or [_ACTIVITY]

    def refuse_doctype(self, *_: object) -> None:
        """Entities can be declared only there, so none is ever resolved."""
        self.line = self.parser.CurrentLineNumber
        raise InputError("XES has no DOCTYPE, and entities are never resolved; remove the declaration")
