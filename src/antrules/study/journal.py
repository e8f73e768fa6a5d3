"""Finished fits, a line each. Appending is all that ever happens, so a kill can only tear the last line."""

import json
from contextlib import suppress
from pathlib import Path
from typing import IO

from antrules.io.files import FilePath
from antrules.study.scores import Figures

JOURNAL = "fits.jsonl"


class Journal:
    """Without a folder, the fits are kept in memory. A failure lasts for one run: the next tries again."""

    def __init__(self, folder: FilePath | None) -> None:
        self.fits: dict[str, Figures] = {}
        self._file: IO[bytes] | None = None
        if folder is None:
            return
        Path(folder).mkdir(parents=True, exist_ok=True)
        self._file = Path(folder, JOURNAL).open("a+b")  # noqa: SIM115
        self._file.seek(0)
        text = self._file.read()
        for line in text.splitlines():
            with suppress(ValueError, KeyError, TypeError):  # a damaged line only costs its fit again
                record = json.loads(line)
                if "seconds" in record["figures"]:
                    self.fits.setdefault(record["key"], record["figures"])
        if text and not text.endswith(b"\n"):
            self._file.write(b"\n")

    def add(self, key: str, figures: Figures) -> None:
        self.fits[key] = figures
        if self._file:
            self._file.write(json.dumps({"key": key, "figures": figures}).encode() + b"\n")
            self._file.flush()

    def close(self) -> None:
        if self._file:
            self._file.close()
