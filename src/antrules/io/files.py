"""Writing files so that a failure never damages an earlier one."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

FilePath = str | os.PathLike[str]


@contextmanager
def atomic_write(path: FilePath, mode: str = "w") -> Iterator[IO[Any]]:
    """Open a file that replaces `path` only when the block succeeds. Text is UTF-8. "-" is standard output."""
    if str(path) == "-":
        yield sys.stdout.buffer if "b" in mode else sys.stdout
        return
    text: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "newline": ""}
    if Path(path).exists() and not Path(path).is_file():  # a pipe or device cannot be replaced
        with Path(path).open(mode, **text) as stream:
            yield stream
        return
    final = Path(path).resolve()
    draft = final.with_name(f".antrules-{secrets.token_hex(4)}.tmp")
    try:
        with draft.open(mode, **text) as stream:
            if final.exists():
                shutil.copymode(final, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(final)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)
