import json
import pickle
import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from agreement import assert_all_agree
from generated_models import CLASSIFIERS, EVERY_KIND, OTHER_CLASSIFIERS, make_model, new_rows
from scorers import run

from antrules import InputError, load
from antrules.export import to_python, to_sql
from antrules.model.storage.loading import from_json, from_text
from antrules.model.storage.saving import to_json

every_kind = pytest.mark.parametrize("kind", EVERY_KIND)


@every_kind
def test_file_text_and_pickle_are_the_model(kind):
    for seed in range(8):
        model, rows = make_model(kind, seed)[0], new_rows(seed)
        saved, complete, printed = from_json(to_json(model)), from_text(model.to_text()), from_text(str(model))
        assert saved.schema == complete.schema == model.schema and saved.origin == model.origin
        for copy in (saved, complete, printed, pickle.loads(pickle.dumps(model))):
            assert copy == model and str(copy) == str(model)
        pd.testing.assert_frame_equal(printed.explain(rows), model.explain(rows))
        assert len(model.to_frame()) == model.n_rules
        assert model.to_frame()["n_conditions"].sum() == model.n_conditions
    assert model != make_model(kind, 0)[0]


@pytest.mark.parametrize("kind", [*CLASSIFIERS, *OTHER_CLASSIFIERS])
def test_probabilities_sum_to_one_and_explanations_agree_with_the_prediction(kind):
    for seed in range(10):
        model, rows = make_model(kind, seed)[0], new_rows(seed)
        shares = model.predict_proba(rows)
        assert shares.min() >= 0 and np.allclose(shares.sum(axis=1), 1, rtol=0, atol=1e-12)
        assert model.explain(rows)["prediction"].tolist() == model.predict(rows).tolist()


@every_kind
def test_saving_by_name(kind, tmp_path):
    model = make_model(kind, 3)[0]
    for name in ("m.json", "m.txt"):
        model.save(tmp_path / name)
        assert load(tmp_path / name) == model
    assert (tmp_path / "m.txt").read_text(encoding="utf-8") == model.to_text() + "\n"


@pytest.mark.parametrize("engine", ["sqlite", "python"])
@every_kind
def test_exports_agree_with_predict(kind, engine):
    models = [make_model(kind, seed)[0] for seed in (0, 1, 2, 3, 4, 7)]
    rows = new_rows(0, 60)
    if kind == "stack":
        with pytest.raises(InputError, match="a stack model cannot be written as"):
            (to_sql if engine == "sqlite" else to_python)(models[0])
    else:
        assert_all_agree(engine, models, rows)


@pytest.mark.parametrize("kind", [kind for kind in (*CLASSIFIERS, *OTHER_CLASSIFIERS) if kind != "stack"])
def test_exports_give_every_probability_on_request(kind):
    model = make_model(kind, 2)[0]
    rows = new_rows(2, 40)
    (found,) = run("sqlite", [model], rows, probabilities=True)
    shares = pd.DataFrame(found)[[f"probability({label})" for label in model.target.classes]]
    assert np.allclose(shares, model.predict_proba(rows), rtol=0, atol=2e-9)


@every_kind
def test_an_answer_is_independent_of_its_batch(kind):
    model, rows = make_model(kind, 1)[0], new_rows(1, 40)
    whole, explained = model.predict(rows), model.explain(rows).astype(object)
    for part in ([], [0], [1], [2], [39, 3, 3], list(range(39, -1, -1))):
        batch = rows.iloc[part, ::-1]
        assert model.predict(batch).tolist() == whole[part].tolist()
        assert model.explain(batch).astype(object).equals(explained.iloc[part])


@every_kind
def test_recounting_on_the_training_rows_changes_only_the_note(kind):
    for seed in range(4):
        model, table, labels, weights = make_model(kind, seed)
        again = model.recount(table, labels, weights)
        assert again == model and "recounted rows" in str(from_text(str(again)))
        assert model.recount(table[:30], labels[:30]) != model
    with pytest.raises(InputError, match="60 rows, but there are 30 labels"):
        model.recount(table, labels[:30])


def places(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ():
        yield node, key
        yield from places(child)


def use(model, rows):
    assert from_text(model.to_text()) == model
    try:
        predictions = model.predict_proba(rows) if hasattr(model, "predict_proba") else model.predict(rows)
    except InputError:  # the damage renamed or retyped a column
        return
    assert np.isfinite(predictions).all()


@every_kind
def test_a_damaged_file_is_refused_or_is_a_sound_model(kind):
    rng, text, rows = np.random.default_rng(0), to_json(make_model(kind, 2)[0]), new_rows(0, 10)
    junk = [
        None,
        True,
        -1,
        0,
        1.5,
        1e308,
        10**400,
        np.nan,
        np.inf,
        "",
        "x",
        "2020-01-01",
        [],
        [[]],
        ["x"],
        {},
        {"x": 1},
    ]
    refused = 0
    for _ in range(150):
        document = json.loads(text)
        spots = list(places(document))
        parent, key = spots[rng.integers(len(spots))]
        if rng.random() < 0.2:
            del parent[key]
        else:
            parent[key] = junk[rng.integers(len(junk))]
        try:
            model = from_json(json.dumps(document))
        except InputError as error:
            refused += "\n" not in str(error)
        else:
            use(model, rows)
    assert refused > 100


@every_kind
def test_a_damaged_text_is_refused_by_line_or_is_a_sound_model(kind):
    rng, rows = np.random.default_rng(0), new_rows(0, 10)
    pieces = re.findall(r"\w+|\W", str(make_model(kind, 2)[0]))
    junk = ["", "", '"', "\\", "\n", "-1", "0", "1e999", "[", "}", ",", " AND ", " ELSE ", "2020-13-01", "\0"]
    for _ in range(100):
        damaged = pieces.copy()
        damaged[rng.integers(len(pieces))] = junk[rng.integers(len(junk))]
        try:
            model = from_text("".join(damaged))
        except InputError as error:
            assert re.match(r"line \d+: [^\n]+$|the line that starts", str(error))
        else:
            use(model, rows)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: text.replace(b'"version": 2', b'"version": 3'), "newer antrules"),
        (lambda text: text.replace(b"rule-list", b"rule-forest"), "newer antrules"),
        (lambda text: b'{"a":' * 100_000, "damaged"),
        (lambda text: b"{}", "not an antrules model"),
        (lambda text: b"", "the file is empty"),
        (lambda text: b"age,class\n1,a\n", "not an antrules model"),
        (pickle.dumps, "not an antrules model"),
    ],
)
def test_other_files_are_refused_by_name(tmp_path, damage, message):
    (tmp_path / "m.json").write_bytes(damage(to_json(make_model("list", 0)[0]).encode()))
    with pytest.raises(InputError, match=rf"m\.json: .*{message}"):
        load(tmp_path / "m.json")


def test_a_model_that_cannot_be_saved_leaves_the_earlier_file(tmp_path):
    model = make_model("list", 0)[0]
    model.save(tmp_path / "m.json")
    model.origin["quality"] = len
    with pytest.raises(InputError, match="JSON cannot"):
        model.save(tmp_path / "m.json")
    assert load(tmp_path / "m.json") == model


@every_kind
def test_the_notebook_view_keeps_names_as_text(kind):
    model, tags, texts, parser = make_model(kind, 1)[0], set(), [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    parser.feed(model._repr_html_().replace("<b>", "", 1))
    assert tags <= {"div", "p", "table", "tr", "th", "td", "details", "summary", "br", "pre"}
    assert set(model.to_frame()["conditions"]) - {""} <= set(texts)
    assert {entry.outcome for entry in model.listing.entries} <= set(texts)
