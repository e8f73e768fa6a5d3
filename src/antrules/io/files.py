"""Writing files so that a failure never damages an earlier one."""

import os
import re
import secrets
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from antrules.errors import InputError

FilePath = str | os.PathLike[str]

# The endings that promise a format. A file is never written in another under such a name.
_FORMAT_SUFFIX = re.compile(
    r"\.(?:csv|tsv|tab|xls[xm]?|ods|parquet|pq|feather|arrow|arff|dta|sav|sas7bdat|xpt|rds|db|sqlite|duckdb|jsonl?"
    r"|ya?ml|xml|pmml|sql|py|r|js|java|rules|html?|pdf|docx|png|jpe?g|gif|svg|dot|pkl|pickle|joblib|onnx|npy"
    r"|gz|zip|bz2|xz|zst)"
)


def check_suffix(path: FilePath | None, what: str, suffixes: Collection[str]) -> None:
    """Refuse a name that promises a format other than these."""
    suffix = Path(path or "").suffix.lower()
    if _FORMAT_SUFFIX.fullmatch(suffix) and suffix not in suffixes:
        raise InputError(f"cannot write {path}: {what} is not written as {suffix}; use {', '.join(suffixes)}")


def is_stream(path: FilePath) -> bool:
    """Whether this is a pipe, a device or an output that is already open, none of which can be replaced."""
    file = Path(path)
    return _own_descriptor(path) is not None or (file.exists() and not (file.is_file() or file.is_dir()))


@contextmanager
def atomic_write(path: FilePath, mode: str = "w") -> Iterator[IO[Any]]:
    """Open a file that replaces `path` only when the block succeeds. Text is UTF-8. "-" is standard output."""
    if str(path) == "-":
        yield sys.stdout.buffer if "b" in mode else sys.stdout
        return
    text: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "newline": ""}
    if (descriptor := _own_descriptor(path)) is not None:
        # Opening it afresh would empty a log that the shell is appending to.
        sys.stdout.flush()
        with os.fdopen(os.dup(descriptor), mode, **text) as stream:
            yield stream
        return
    if is_stream(path):
        with Path(path).open(mode, **text) as stream:
            yield stream
        return
    with atomic_path(path) as draft, draft.open(mode, **text) as stream:
        yield stream


@contextmanager
def atomic_path(path: FilePath) -> Iterator[Path]:
    """An empty file to fill, which replaces `path` only when the block succeeds."""
    final = Path(path).resolve()
    draft = final.with_name(f".antrules-{secrets.token_hex(4)}.tmp")
    try:
        draft.touch()
        if final.exists():
            shutil.copymode(final, draft)
        yield draft
        with draft.open("ab") as stream:
            os.fsync(stream.fileno())
        draft.replace(final)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def _own_descriptor(path: FilePath) -> int | None:
    """The descriptor that a name such as /dev/stdout stands for, or a link to such a name."""
    file = Path(path).absolute()
    for name in (file, *([file.readlink()] if file.is_symlink() else [])):
        if found := re.fullmatch(r"/dev/std(out|err)|/(?:dev|proc/self)/fd/([0-9]+)", str(name)):
            return int(found[2]) if found[2] else 1 + (found[1] == "err")
    return None
