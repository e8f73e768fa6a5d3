"""Model files: versioned JSON, or the printed text. Loading one never runs code."""

import json
import re
from pathlib import Path
from typing import Any

from antrules.errors import InputError
from antrules.io.files import FilePath, atomic_write
from antrules.model.base import Model
from antrules.model.fuzzy.rules import FuzzyRules
from antrules.model.hierarchy import HierarchicalList
from antrules.model.multi_label import MultiLabelList
from antrules.model.predicates.rules import PredicateRules
from antrules.model.regression import RegressionList
from antrules.model.rule_list import RuleList
from antrules.model.rule_model import FIRST_MATCH
from antrules.model.rule_set import RuleSet
from antrules.model.stack.stack import Stack
from antrules.model.storage.columns import parse_schema, schema_record
from antrules.model.storage.records import expect
from antrules.model.text.page import Page
from antrules.model.trees.models import ClassTrees, DecisionTree
from antrules.model.vote import Vote

FORMAT = "antrules-model"
VERSION = 1
TEXT_SUFFIXES = (".txt", ".rules")
_KINDS: dict[str, type[Model]] = {
    kind.kind: kind
    for kind in (
        RuleList,
        RuleSet,
        PredicateRules,
        Vote,
        RegressionList,
        MultiLabelList,
        HierarchicalList,
        FuzzyRules,
        DecisionTree,
        ClassTrees,
        Stack,
    )
}


def save(model: Model, path: FilePath) -> None:
    as_text = Path(path).suffix.lower() in TEXT_SUFFIXES and model.title is not None
    text = model.to_text() + "\n" if as_text else to_json(model)
    with atomic_write(path) as stream:
        stream.write(text)


def load(path: FilePath) -> Model:
    """Read a saved model, or a text file of printed rules."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
        return from_json(text) if text.lstrip().startswith("{") else from_text(text)
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not an antrules model file, or not saved as UTF-8") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def from_text(text: str) -> Model:
    """The model that these printed rules are. They are taken as written, and never simplified."""
    page = Page(text)
    kind = next((kind for kind in _KINDS.values() if kind.title and re.fullmatch(kind.title, page.heading.text)), None)
    if kind is None:
        example = f"Rules for outcome. {FIRST_MATCH}"
        raise page.heading.error(f"not an antrules model file; printed rules start with a line such as {example!r}")
    page.read_legend()
    model = kind.from_page(page)
    page.finish()
    return model


def to_json(model: Model) -> str:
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
    version, kind = expect(document["version"], int), expect(document["kind"], str)
    if version > VERSION or kind not in _KINDS:
        raise InputError(f"a newer antrules saved this model ({kind!r}, format {version}); upgrade to read it")
    schema = parse_schema(document["schema"])
    return _KINDS[kind].from_dict(document["model"], schema, expect(document["origin"], dict))
