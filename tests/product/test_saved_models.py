"""Models that a release saved. Never change or remove one: a new format gets a new folder."""

import json
from pathlib import Path

import pytest

from antrules import load, read_table
from antrules.model.storage.saving import VERSION, to_json

SAVED = Path(__file__).with_name("saved_models")
CURRENT = SAVED / f"format-{VERSION}"


every_saved_model = pytest.mark.parametrize(
    "path", sorted(SAVED.glob("*/*.json")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)


@every_saved_model
def test_a_saved_model_gives_the_answers_that_it_gave(path):
    model = load(path)
    explained = model.explain(read_table(path.with_name("rows.csv"), schema=model.schema))
    assert explained.to_csv(index=False, lineterminator="\n") == path.with_suffix(".csv").read_text(encoding="utf-8")


def without_nulls(content):
    if isinstance(content, dict):
        return {key: without_nulls(value) for key, value in content.items() if value is not None}
    return list(map(without_nulls, content)) if isinstance(content, list) else content


@every_saved_model
def test_a_saved_model_opens_whole(path):
    saved_again = json.loads(to_json(load(path))) | {"version": None}
    assert without_nulls(saved_again) == without_nulls(json.loads(path.read_text(encoding="utf-8")) | {"version": None})
