"""Reading a model file of any kind. Loading one never runs code."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct, convert

from antrules.data.schema import Schema
from antrules.errors import InputError
from antrules.io.files import FilePath
from antrules.model.base import Model
from antrules.model.combiners.first_match import FIRST_MATCH
from antrules.model.fuzzy.reading import read_fuzzy_rules
from antrules.model.fuzzy.rules import FuzzyRules
from antrules.model.kinds import RULE_KINDS
from antrules.model.stack.reading import read_stack
from antrules.model.stack.stack import Stack
from antrules.model.storage.columns import parse_schema
from antrules.model.storage.records import Record
from antrules.model.storage.rule_models import parse_rule_model, read_rule_model
from antrules.model.storage.saving import FORMAT, VERSION
from antrules.model.text.page import Page
from antrules.model.trees.models import ClassTrees, DecisionTree
from antrules.model.trees.reading import read_class_trees, read_tree

_PARSERS: dict[str, Callable[[Record, Schema, Mapping[str, Any]], Model]] = {
    **{kind.name: partial(parse_rule_model, kind.name) for kind in RULE_KINDS},
    **{kind.kind: kind.from_dict for kind in (FuzzyRules, DecisionTree, ClassTrees, Stack)},
}
_READERS: tuple[Callable[[Page], Model | None], ...] = (
    read_rule_model,
    read_tree,
    read_class_trees,
    read_fuzzy_rules,
    read_stack,
)


class _Header(Struct):
    version: int
    kind: str


class _Body(Struct):
    origin: dict[str, Any]
    schema: dict[str, Any]
    model: dict[str, Any]


def load(path: FilePath) -> Model:
    """Read a saved model, or a text file of printed rules."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
        if not text.strip():
            raise InputError("the file is empty")
        return from_json(text) if text.lstrip().startswith("{") else from_text(text)
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not an antrules model file, or not saved as UTF-8") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def from_text(text: str) -> Model:
    """The model that these printed rules are. They are taken as written, and never simplified."""
    page = Page(text)
    for read in _READERS:
        if (model := read(page)) is not None:
            page.finish()
            return model
    example = f"Rules for outcome. {FIRST_MATCH}"
    raise page.heading.error(f"not an antrules model file; printed rules start with a line such as {example!r}")


def from_json(text: str | bytes) -> Model:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not a model file, or a damaged one ({error})") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError("not an antrules model file")
    try:
        return _parse(document)
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"damaged model file: {error} is absent") from error
    except (TypeError, ValueError, IndexError, OverflowError) as error:
        raise InputError(f"damaged model file: {error}") from error


def _parse(document: dict[str, Any]) -> Model:
    """Format 2 only added keys to format 1, so one parser reads both."""
    header = convert(document, _Header)
    if header.version > VERSION or header.kind not in _PARSERS:
        raise InputError(
            f"a newer antrules saved this model ({header.kind!r}, format {header.version}); upgrade to read it"
        )
    body = convert(document, _Body)
    return _PARSERS[header.kind](body.model, parse_schema(body.schema), body.origin)
