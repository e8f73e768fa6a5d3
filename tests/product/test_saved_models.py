"""Models that a release saved. Never change or remove one: a new format gets a new folder."""

import json
from pathlib import Path

import numpy as np
import pytest

from antrules import load, read_table
from antrules.model.storage.loading import _PARSERS
from antrules.model.storage.saving import VERSION, to_json

SAVED = Path(__file__).with_name("saved_models")
CURRENT = SAVED / f"format-{VERSION}"


every_saved_model = pytest.mark.parametrize(
    "path", sorted(SAVED.glob("*/*.json")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)


def test_every_kind_has_a_model_in_the_current_format():
    documents = [json.loads(path.read_text(encoding="utf-8")) for path in CURRENT.glob("*.json")]
    assert {(document["kind"], document["version"]) for document in documents} == {(kind, VERSION) for kind in _PARSERS}


@every_saved_model
def test_a_saved_model_gives_the_answers_that_it_gave(path):
    model = load(path)
    explained = model.explain(read_table(path.with_name("rows.csv"), schema=model.schema))
    assert explained.to_csv(index=False, lineterminator="\n") == path.with_suffix(".csv").read_text(encoding="utf-8")


@pytest.mark.parametrize("path", sorted(SAVED.glob("*/chances/*.csv")), ids=lambda path: path.stem)
def test_a_saved_model_gives_the_chances_that_it_gave(path):
    model = load(path.parents[1] / f"{path.stem}.json")
    rows = read_table(path.parents[1] / "rows.csv", schema=model.schema)
    chances = model.predict_survival(rows) if model.task == "survival" else model.predict_proba(rows)
    np.testing.assert_allclose(chances, np.loadtxt(path, delimiter=","), rtol=1e-9)


def without_nulls(content):
    if isinstance(content, dict):
        return {key: without_nulls(value) for key, value in content.items() if value is not None}
    return list(map(without_nulls, content)) if isinstance(content, list) else content


@every_saved_model
def test_a_saved_model_opens_whole(path):
    saved_again = json.loads(to_json(load(path))) | {"version": None}
    assert without_nulls(saved_again) == without_nulls(json.loads(path.read_text(encoding="utf-8")) | {"version": None})
