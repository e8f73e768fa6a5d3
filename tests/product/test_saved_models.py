"""Models that a release saved. Never change or remove one: a new format gets a new folder."""

import json
from pathlib import Path

import pytest

from antrules import load, read_table
from antrules.model.storage import files as storage

SAVED = Path(__file__).with_name("saved_models")
CURRENT = SAVED / f"format-{storage.VERSION}"


@pytest.mark.parametrize("path", sorted(SAVED.glob("*/*.json")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_saved_model_gives_the_answers_that_it_gave(path):
    model = load(path)
    explained = model.explain(read_table(path.with_name("rows.csv"), schema=model.schema))
    assert explained.to_csv(index=False, lineterminator="\n") == path.with_suffix(".csv").read_text(encoding="utf-8")


@pytest.mark.parametrize("kind", storage._KINDS)
def test_every_kind_is_kept_and_opens_whole(kind):
    path = CURRENT / f"{kind}.json"
    assert json.loads(storage.to_json(load(path))) == json.loads(path.read_text(encoding="utf-8"))
