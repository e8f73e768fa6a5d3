"""Opening a file or standard input, unpacking gzip, and telling what kind of table is inside."""

import codecs
import gzip
import io
import os
import re
import shutil
import stat
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from antrules.errors import InputError, option
from antrules.io import options
from antrules.io.engines.base import Engine
from antrules.io.files import FilePath
from antrules.io.options import check_size
from antrules.io.urls import as_path, is_url

_HEAD = 1 << 16
_PIECE = 1 << 24
_ARFF_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:%[^\r\n]*[\r\n]\s*)*+@(?:relation|attribute)\s", re.IGNORECASE)
_MOST_PACKED = 1032  # gzip shrinks nothing more times than this
_SIGNATURES = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "workbook",
    rb"PAR1\x15": "parquet",
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01": "dta",
    rb"\$FL[23]": "sav",
    rb"(?s:.{40,48}SPSS PORT FILE)": "por",
    rb"\x00{12}\xc2\xea\x81\x60": "sas7bdat",
    rb"HEADER RECORD\*{7}LIB": "xport",
}
_FOREIGN = {
    rb"%PDF": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "a picture",
    rb"SQLite format 3": "an SQLite database",
    rb"(?s:.{8}DUCK[^ -~])": "a DuckDB database",
    rb"(?s:.{4}Standard (?:Jet|ACE) DB)": "an Access database",
    rb"(?s:[\x03\x30\x83\x8b].[\x01-\x0c][\x01-\x1f])": "a dBase database",
    rb"PGDMP|-- (?:MySQL|MariaDB) dump|--\s+-- PostgreSQL database dump": "a dump of a database",
    rb"RD[AX][23]\n|X\n\x00\x00\x00": "an R data file",
    rb"MATLAB \d": "a MATLAB file",
    rb"\x00{12}\xc2\xea\x81\x63": "a SAS catalog",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf": "an archive other than gzip",
    rb"\x80[\x02-\x05]|\x93NUMPY|\x89HDF|ARROW1|Obj\x01|ORC[^ -~]": "a binary data file",
    rb"(?i:\s*<(?:\?xml|!doctype|html|table))": "an HTML or XML page",
    rb'\s*(?:\[\s*)?\{\s*"': "JSON",
}


@dataclass(frozen=True)
class Source:
    """An open file, unpacked. `size` is that of the file itself in bytes, or None for a pipe."""

    stream: IO[bytes]
    format: str
    size: int | None
    head: bytes
    path: Path

    @contextmanager
    def text(self, encoding: str) -> Iterator[IO[str]]:
        """The content as text, with every kind of line end turned into one. A byte-order mark names its encoding."""
        if encoding == "utf-8":
            encoding = "utf-16" if self.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
        wrapper = io.TextIOWrapper(self.stream, encoding=encoding)
        try:
            yield wrapper
        finally:
            wrapper.detach()  # or it would close standard input

    def whole_text(self, encoding: str) -> str:
        self.check_size()
        with self.text(encoding) as stream:
            return self._read_whole(stream)

    def seekable(self) -> IO[bytes]:
        """The content, for a format whose index is at its end."""
        if self.size is not None and not isinstance(self.stream, gzip.GzipFile):
            return self.stream
        self.check_size()
        return io.BytesIO(self._read_whole(self.stream))

    def check_size(self) -> None:
        """Refuse what is too large to read whole, before any of it is held in memory."""
        check_size(self.size or 0)
        if isinstance(self.stream, gzip.GzipFile) and _MOST_PACKED * (self.size or 0) > options.MAX_BYTES:
            while self.stream.read(_PIECE):
                check_size(self.stream.tell())
            self.stream.seek(0)

    def _read_whole(self, stream: IO[Any]) -> Any:
        if self.size is not None:
            return stream.read()
        pieces = [stream.read(_PIECE)]
        while pieces[-1]:
            check_size(sum(map(len, pieces)))
            pieces.append(stream.read(_PIECE))
        return pieces[-1].join(pieces)


def source_name(path: Any) -> str:
    """What to call a table in a message. A URL loses its password."""
    if not isinstance(path, str | os.PathLike):
        return path.name if isinstance(path, Engine) else "the table"
    return "standard input" if str(path) == "-" else str(as_path(path) if is_url(path) else path)


@contextmanager
def open_source(path: FilePath) -> Iterator[Source]:
    """Open a path, or standard input for "-". Faults found inside the block are given the file's name."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected the path of a file, not {type(path).__name__}")
    try:
        with ExitStack() as stack:
            size = None
            file = Path(path).expanduser()
            if str(path) == "-":
                stream: IO[bytes] = sys.stdin.buffer
            else:
                stream = stack.enter_context(file.open("rb"))
                status = os.fstat(stream.fileno())
                size = status.st_size if stat.S_ISREG(status.st_mode) else None
            head, stream = _peek(stream, rewind=size is not None)
            if head.startswith(b"\x1f\x8b"):
                if size is None:  # it may have to be unpacked twice
                    copy = stack.enter_context(tempfile.TemporaryFile())
                    shutil.copyfileobj(stream, copy)
                    size = copy.tell()
                    copy.seek(0)
                    stream = copy
                head, stream = _peek(stack.enter_context(gzip.open(stream)), rewind=True)
            yield Source(stream, _format(file.name.lower().removesuffix(".gz"), head), size, head, file)
    except InputError as error:
        raise InputError(f"{source_name(path)}: {error}") from None
    except UnicodeError as error:
        raise InputError(
            f"{source_name(path)}: this is not {getattr(error, 'encoding', 'readable')} text; name its encoding, "
            f"such as cp1252 or utf-16, with {option('encoding')}"
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{source_name(path)}: the gzip file is damaged or cut short ({error})") from None


def _format(name: str, head: bytes) -> str:
    for signature, found in _SIGNATURES.items():
        if re.match(signature, head):
            return found
    for signature, what in _FOREIGN.items():
        if re.match(signature, head):
            raise InputError(f"this is {what}, not a table; save it as CSV, TSV, xlsx, Parquet or ARFF")
    if name.endswith((".xlsx", ".parquet", ".dta", ".sav", ".sas7bdat")):
        raise InputError(f"this is not really a {Path(name).suffix} file; if it is text, rename it to .csv")
    return "arff" if name.endswith(".arff") or _ARFF_START.match(head) else "delimited"


def _peek(stream: Any, rewind: bool) -> tuple[bytes, IO[bytes]]:
    head = stream.read(_HEAD)
    if rewind:
        stream.seek(0)
        return head, stream
    return head, io.BufferedReader(_Replayed(head, stream), _HEAD)


class _Replayed(io.RawIOBase):
    """A stream that cannot rewind, with the bytes already taken from it put back in front."""

    def __init__(self, head: bytes, rest: io.BufferedIOBase) -> None:
        self._head = io.BytesIO(head)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or self._rest.readinto(buffer)
