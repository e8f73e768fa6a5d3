"""Errors that the user can put right, and the helpers that word them."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """Bad data, a bad file or a bad setting. The message is one line that names the cause."""


class MissingExtraError(ImportError):
    """A feature needs an optional dependency. The message has the install command."""


class DataWarning(UserWarning):
    """Part of a file was skipped or read in one of two ways, or a table is unlike the training rows."""


def option(name: str) -> str:
    """An option for a message, as commands and Python spell it."""
    return f"--{name.replace('_', '-')} ({name}= in Python)"


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'this needs {module.partition(".")[0]}: run pip install ".[{extra}]" in the antrules folder'
        ) from error


def unknown_name(what: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    choices = list(known)
    if close := get_close_matches(str(name), choices, n=1):
        return InputError(f"unknown {what} {name!r}; did you mean {close[0]!r}?")
    return InputError(f"unknown {what} {name!r}; choose from {listing(choices, limit=12)}")


def listing(names: Iterable[object], limit: int = 5) -> str:
    """Names for a message, cut short when there are many."""
    quoted = [repr(name) for name in names]
    rest = f" and {len(quoted) - limit} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + rest
