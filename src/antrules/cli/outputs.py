"""The files that a command writes."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from antrules.errors import InputError
from antrules.io.engines.opening import database_at, is_part_name, table_files
from antrules.io.files import is_stream

Output = Annotated[Path | None, Parameter(alias="-o")]


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Refuse, before any work is done, an output that cannot be written or would replace another file in use."""
    taken = [file for path in inputs if str(path) != "-" for file in _files_behind(path)]
    for path in (path for path in outputs if path and str(path) != "-"):
        if is_stream(path):
            continue
        if obstacle := _obstacle(path):
            raise InputError(f"cannot write {path}: {obstacle}")
        for other in taken:
            if other.is_dir() and is_part_name(path.name) and path.resolve().is_relative_to(other.resolve()):
                raise InputError(f"{path} would become part of the table {other}; choose an output outside it")
            if path.samefile(other) if path.exists() and other.exists() else path.resolve() == other.resolve():
                raise InputError(f"writing {path} would replace {other}, which is in use; choose another output")
        taken.append(path)


def _files_behind(path: Path) -> list[Path]:
    database = database_at(path)
    return [database[1]] if database else [path, *(table_files(path) or ())]


def _obstacle(path: Path) -> str | None:
    folder = path.resolve().parent
    if path.is_dir():
        return "it is a folder"
    if not folder.is_dir():
        return "its folder does not exist"
    if not os.access(folder, os.W_OK):
        return "its folder is read-only"
    return "it is read-only" if path.exists() and not os.access(path, os.W_OK) else None
