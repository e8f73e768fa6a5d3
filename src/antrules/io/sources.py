"""Opening a file or standard input, unpacking gzip, and telling what kind of table is inside."""

import gzip
import io
import os
import re
import stat
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal

from antrules.errors import InputError
from antrules.io.files import FilePath
from antrules.io.options import check_size, option

Format = Literal["delimited", "arff", "workbook", "parquet"]

_HEAD = 1 << 16
_PIECE = 1 << 24
_ARFF_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:%[^\r\n]*[\r\n]\s*)*+@(?:relation|attribute)\s", re.IGNORECASE)
_SIGNATURES: dict[bytes, Format] = {b"PK\x03\x04": "workbook", b"\xd0\xcf\x11\xe0": "workbook", b"PAR1\x15": "parquet"}
_FOREIGN = {
    rb"%PDF": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "a picture",
    rb"SQLite format 3": "an SQLite database",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf": "an archive other than gzip",
    rb"\x80[\x02-\x05]|\x93NUMPY|\x89HDF|ARROW1": "a binary data file",
    rb"(?i:\s*<(?:\?xml|!doctype|html|table))": "an HTML or XML page",
    rb'\s*(?:\[\s*)?\{\s*"': "JSON",
}


@dataclass(frozen=True)
class Source:
    """An open file, unpacked. `size` is in bytes, or None for a pipe or gzip."""

    stream: IO[bytes]
    format: Format
    size: int | None
    path: Path

    @contextmanager
    def text(self, encoding: str) -> Iterator[IO[str]]:
        """The content as text, with every kind of line end turned into one."""
        wrapper = io.TextIOWrapper(self.stream, encoding="utf-8-sig" if encoding == "utf-8" else encoding)
        try:
            yield wrapper
        finally:
            wrapper.detach()  # or it would close standard input

    def whole_text(self, encoding: str) -> str:
        with self.text(encoding) as stream:
            return self._read_whole(stream)

    def seekable(self) -> IO[bytes]:
        """The content, for a format whose index is at its end."""
        return self.stream if self.size is not None else io.BytesIO(self._read_whole(self.stream))

    def _read_whole(self, stream: IO[Any]) -> Any:
        """All of this source's bytes or text, within the limit on size."""
        if self.size is not None:
            check_size(self.size)
            return stream.read()
        pieces = [stream.read(_PIECE)]
        while pieces[-1]:
            check_size(sum(map(len, pieces)))
            pieces.append(stream.read(_PIECE))
        return pieces[-1].join(pieces)


def source_name(path: FilePath) -> str:
    return "standard input" if str(path) == "-" else str(path)


@contextmanager
def open_source(path: FilePath) -> Iterator[Source]:
    """Open a path, or standard input for "-". Faults found inside the block are given the file's name."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected the path of a file, not {type(path).__name__}")
    try:
        with ExitStack() as stack:
            size, file = None, Path(path).expanduser()
            if str(path) == "-":
                stream: IO[bytes] = sys.stdin.buffer
            else:
                stream = stack.enter_context(file.open("rb"))
                status = os.fstat(stream.fileno())
                size = status.st_size if stat.S_ISREG(status.st_mode) else None
            head, stream = _peek(stream, rewind=size is not None)
            if head.startswith(b"\x1f\x8b"):
                size = None
                head, stream = _peek(stack.enter_context(gzip.open(stream)), rewind=False)
            yield Source(stream, _format(file.name.lower().removesuffix(".gz"), head), size, file)
    except InputError as error:
        raise InputError(f"{source_name(path)}: {error}") from None
    except UnicodeError as error:
        raise InputError(
            f"{source_name(path)}: this is not {getattr(error, 'encoding', 'readable')} text; name its encoding, "
            f"such as cp1252 or utf-16, with {option('encoding')}"
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{source_name(path)}: the gzip file is damaged or cut short ({error})") from None


def _format(name: str, head: bytes) -> Format:
    for signature, found in _SIGNATURES.items():
        if head.startswith(signature):
            return found
    for signature, what in _FOREIGN.items():
        if re.match(signature, head):
            raise InputError(f"this is {what}, not a table; save it as CSV, TSV, xlsx, Parquet or ARFF")
    if name.endswith((".xlsx", ".parquet")):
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
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or self._rest.readinto(buffer)
