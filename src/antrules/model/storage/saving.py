"""Writing a model file: versioned JSON, or the printed text."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

from antrules.data.schema import Schema
from antrules.errors import InputError
from antrules.io.files import FilePath, atomic_write, check_suffix
from antrules.model.storage.columns import schema_record

FORMAT = "antrules-model"
VERSION = 2
TEXT_SUFFIXES = (".txt", ".rules")


class Saveable(Protocol):
    schema: Schema
    origin: Mapping[str, Any]

    @property
    def kind(self) -> str: ...

    def to_dict(self) -> dict[str, Any]: ...

    def to_text(self) -> str: ...


def save(model: Saveable, path: FilePath) -> None:
    check_suffix(path, "a model", (".json", *TEXT_SUFFIXES))
    text = model.to_text() + "\n" if Path(path).suffix.lower() in TEXT_SUFFIXES else to_json(model)
    with atomic_write(path) as stream:
        stream.write(text)


def to_json(model: Saveable) -> str:
    document = {
        "format": FORMAT,
        "version": VERSION,
        "kind": model.kind,
        "origin": dict(model.origin),
        "schema": schema_record(model.schema),
        "model": model.to_dict(),
    }
    try:
        text = json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"this model holds something that JSON cannot: {error}") from error
    return text.encode(errors="backslashreplace").decode() + "\n"  # UTF-8 has no lone surrogates
