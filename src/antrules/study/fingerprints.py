"""Digests of all that decides a fit's result, so that a stored one is reused only if it would come out the same."""

import hashlib
import sys
import sysconfig
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from joblib.hashing import NumpyHasher

_PACKAGE = Path(__file__).parent.parent
_FOLDERS = ("data", "model", "kernels", "search", "learners", "study/results")
_SCORING_CODE = ("answers", "contenders", "folds", "intervals", "scores", "tables")
_LIBRARY_FOLDERS = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


@cache
def code_digest() -> str:
    """The code that fits and scores. A version number alone would miss a researcher's edits."""
    digest = hashlib.sha256(f"{np.__version__} {pd.__version__} {sklearn.__version__}".encode())
    in_folders = [path for name in _FOLDERS for path in sorted((_PACKAGE / name).rglob("*.py"))]
    for path in [*in_folders, *(_PACKAGE / "study" / f"{name}.py" for name in _SCORING_CODE)]:
        digest.update(path.read_text(encoding="utf-8").encode())
    return digest.hexdigest()


def fingerprint(value: Any) -> str:
    """Libraries count by name and version, and the user's own functions and classes by what they contain."""
    return _Hasher(set()).hash(value)


def values_fingerprint(table: pd.DataFrame) -> str:
    """A SHA-256 of the names and values, which does not depend on how the file was saved."""
    digest = hashlib.sha256(repr(list(map(str, table.columns))).encode())
    digest.update(pd.util.hash_pandas_object(table, index=False).to_numpy().astype("<u8").tobytes())
    return digest.hexdigest()


def frame_fingerprint(frame: pd.DataFrame) -> str:
    """The values, and also the types and notes, which can change what is learnt from them."""
    types = [
        (dtype.ordered, repr(dtype.categories.tolist())) if isinstance(dtype, pd.CategoricalDtype) else str(dtype)
        for dtype in frame.dtypes
    ]
    hashable = frame.apply(lambda column: column.map(repr) if column.dtype == object else column)
    return fingerprint([frame.attrs, types, values_fingerprint(hashable)])


class _Hasher(NumpyHasher):
    def __init__(self, open_code: set[int]) -> None:
        super().__init__(hash_name="sha256")
        self._open_code = open_code

    def save(self, value: Any) -> None:
        super().save(self._stand_in(value) or value)

    def _stand_in(self, value: Any) -> str | None:
        """Pickling would record code by its name alone."""
        if isinstance(value, ModuleType):
            return value.__name__
        value = getattr(value, "py_func", value) if callable(value) else value
        if not isinstance(value, FunctionType | type | CodeType):
            return None
        if isinstance(value, CodeType):
            return self._nested(value, (value.co_code, value.co_consts, value.co_names))
        if (version := _library_version(value.__module__)) is not None:
            closure = self._nested(value, _closure(value)) if isinstance(value, FunctionType) else ""
            return f"{value.__module__}.{value.__qualname__} {version} {closure}"
        return self._nested(value, _class_parts(value) if isinstance(value, type) else _function_parts(value))

    def _nested(self, owner: Any, parts: Any) -> str:
        if id(owner) in self._open_code:  # code that refers to itself
            return "again"
        return _Hasher(self._open_code | {id(owner)}).hash(parts)


@cache
def _library_version(module: str | None) -> str | None:
    package = sys.modules.get(name := (module or "").partition(".")[0])
    if name == "antrules" or name in sys.stdlib_module_names:
        return ""
    file = getattr(package, "__file__", None) or ""
    is_installed = name != "__main__" and (file.startswith(_LIBRARY_FOLDERS) or "site-packages" in file)
    return str(getattr(package, "__version__", "")) if is_installed else None


def _closure(function: FunctionType) -> list[Any]:
    return [cell.cell_contents for cell in function.__closure__ or ()]


def _function_parts(function: FunctionType) -> Any:
    used = {name: function.__globals__[name] for name in _names(function.__code__) if name in function.__globals__}
    return function.__code__, function.__defaults__, function.__kwdefaults__, _closure(function), used


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(inner) for inner in code.co_consts if isinstance(inner, CodeType)))


def _class_parts(kind: type) -> Any:
    members = {
        name: getattr(member, "__func__", None) or getattr(member, "fget", member)
        for name, member in vars(kind).items()
        if name != "__slotnames__"  # pickling adds it
    }
    plain = FunctionType, str, int, float, tuple, list, dict
    kept = {name: member for name, member in members.items() if isinstance(member, plain)}
    bookkeeping = [name for name, member in kept.items() if name.startswith("__") and not callable(member)]
    return kind.__name__, kind.__bases__, {name: kept[name] for name in kept if name not in bookkeeping}
