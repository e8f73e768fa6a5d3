"""The sample, and the counting of every kind of model."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from generated_models import EVERY_KIND, make_model
from stored_tables import execute, rounded

from antrules import AntRulesClassifier, evaluate, load, make_learner, monitor, open_table
from antrules.data.dataset import make_dataset
from antrules.data.weights import weigh
from antrules.io import options
from antrules.io.engines import base
from antrules.model.profile import profile_of
from antrules.pushdown import learning, sums
from antrules.pushdown.learning import sampled


def sample_of(rows, size, seed=0):
    with open_table(pa.Table.from_pandas(rows), sample=size) as source:
        return sampled(source, ["y"], "classes", seed)


def test_rare_classes_are_favoured_and_weights_restore_the_shares():
    random = np.random.default_rng(0)
    labels = random.permutation(np.repeat(["common", "rare", "tiny", None], [150_000, 300, 3, 49_697]))
    rows = pd.DataFrame({"x": np.arange(len(labels)), "y": labels})
    sample = sample_of(rows, 5000)
    drawn = sample.frame["y"].value_counts()
    assert drawn["tiny"] == 3 and drawn["rare"] > 150 and 4800 < drawn.sum() < 5200
    totals = pd.Series(sample.weights).groupby(sample.frame["y"], observed=True).sum()
    assert totals.to_dict() == pytest.approx({"common": 150_000, "rare": 300, "tiny": 3}, rel=0.1)
    assert sample_of(rows, 5000).frame.equals(sample.frame)
    assert len(set(sample_of(rows, 5000, seed=1).frame["x"]) & set(sample.frame["x"])) < 1000


def test_identical_rows_are_drawn_singly_and_are_no_more_evidence_than_their_number():
    positions = np.arange(100_000)
    rows = pd.DataFrame({"a": positions % 5, "b": positions // 5 % 4, "y": positions // 20 % 2})
    sample = sample_of(rows, 2000)
    assert sample.frame.value_counts().between(35, 65).sum() == 40
    evidence = weigh(make_dataset(sample.frame[["a", "b"]], sample.frame["y"], sample.weights))
    assert evidence.weights.sum() == pytest.approx(len(sample.frame), rel=0.01)


def test_the_profile_has_the_shares_of_the_table(table):
    with open_table(pa.Table.from_pandas(table.drop(columns="row_id")), sample=1000) as source:
        model = AntRulesClassifier(random_state=0).fit(source, "outcome").model_
    profile = profile_of(model)
    assert profile.rules[-1] / profile.n_rows == pytest.approx(sum(model.rules[-1].counts) / len(table), abs=0.03)


@pytest.mark.parametrize("name", ["c45", "scorecard", "scorecard-reg"])
def test_other_learners_are_counted_and_scored_exactly(name, table, antrules, store):
    rows = table.drop(columns=["row_id", "opened"])
    learner = make_learner(name, random_state=0)
    if learner.task == "amount":
        noise = np.random.default_rng(0).normal(size=len(rows))
        rows["outcome"] = 1e6 + 9 * (rows["outcome"] == "bad") + rows["age"].clip(30, 60) + noise
    with open_table(pa.Table.from_pandas(rows), sample=400) as source:
        model = learner.fit(source, "outcome").model_
        results = evaluate(model, source, "outcome").to_dict()
    later = rows.assign(outcome=rows["outcome"].where(rows["age"] != 40), day=table["opened"].where(rows["age"] != 41))
    watched = monitor(model, open_table(pa.Table.from_pandas(later)), "outcome", order="day")
    assert rounded(watched.to_dict()) == rounded(monitor(model, later, later["outcome"], order="day").to_dict())
    model.save("model.json")
    rows.to_parquet("rows.parquet")
    extras = ["--reasons", "2"] * (name == "scorecard")
    for data, output in (("rows.parquet", "expected.parquet"), (store("parquet", rows), "scores.parquet")):
        antrules("predict", "model.json", data, *extras, "-o", output)
    assert pq.read_table("scores.parquet").to_pydict() == pq.read_table("expected.parquet").to_pydict()
    assert model.n_conditions and model == model.recount(rows, rows["outcome"])
    assert rounded(results) == rounded(evaluate(model, rows, rows["outcome"]).to_dict())


@pytest.mark.parametrize("kind", [kind for kind in EVERY_KIND if kind != "hierarchical"])
@pytest.mark.parametrize("seed", [1, 3, 7])
def test_generated_models_are_recounted_as_in_memory(kind, seed):
    model, rows, labels, weights = make_model(kind, seed)
    answers = pd.DataFrame(labels).set_axis(model.target_columns, axis=1)
    stored = pd.concat([rows, answers], axis=1).assign(weight=1.0 if weights is None else weights)
    source = open_table(pa.Table.from_pandas(stored))
    assert model.recount(source, model.target_columns, "weight") == model.recount(rows, answers, weights)


def test_survival_is_counted_exactly(antrules, store, table):
    is_bad = table["outcome"] == "bad"
    months = np.ceil(np.random.default_rng(0).exponential(np.where(is_bad, 5, 30)))
    rows = table.assign(months=months.clip(max=24), outcome=(months <= 24) * 1)
    folder = store("parquet", rows)
    antrules("fit", folder, "--duration", "months", "--sample", "600", "--folds", "0", "-o", "model.json")
    model = load("model.json")
    assert model.n_conditions and model.rules == model.recount(rows, rows[["months", "outcome"]]).rules
    expected = evaluate(model, rows, rows[["months", "outcome"]]).to_dict()
    printed = json.loads(antrules("evaluate", "model.json", folder, "--json").out)
    assert rounded({name: printed[name] for name in expected}) == rounded(expected)


def test_the_counts_add_up_the_tables_own_weights(antrules, store, table):
    rows = table.assign(weight=table["age"] % 3)
    antrules("fit", store("parquet", rows), "--sample", "1000", "--weight", "weight", "--folds", "0", "-o", "m.json")
    model = load("m.json")
    assert model == model.recount(rows, rows["outcome"], rows["weight"])


def test_groups_stay_together_in_the_estimate(antrules, store, table):
    folder = store("parquet", table.assign(row_id=table["row_id"] // 10))
    printed = json.loads(antrules("fit", folder, "--sample", "600", "--group", "row_id", "--json").out)
    assert "keeping each 'row_id' together" in printed["held_out"]["method"]


@pytest.mark.parametrize("name", ["antrules", "c45"])
def test_counts_that_cannot_be_exact_say_so(antrules, store, table, monkeypatch, name):
    monkeypatch.setattr(sums, "MOST_GROUPS", 2)
    monkeypatch.setattr(learning, "_MOST_FETCHED_CELLS", 2)
    printed = antrules("fit", store("parquet", table), "--sample", "500", "--algorithm", name, "--folds", "0")
    assert "estimates from the sample" in printed.err


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_one_file_that_is_too_large_to_read_is_sampled(antrules, table, monkeypatch, kind):
    getattr(table, f"to_{kind}")(f"large.{kind}", index=False)
    monkeypatch.setattr(options, "MAX_BYTES", 1000)
    monkeypatch.setattr(options, "MAX_CELLS", 1000)
    monkeypatch.setattr(base, "_SAMPLED_ROWS", 500)
    monkeypatch.setattr(base, "_FEWEST_SAMPLED_ROWS", 500)
    assert "of the 3,000 rows" in antrules("fit", f"large.{kind}").err


def test_a_second_table_of_the_database_is_the_test(antrules, store, table):
    database = store("sqlite", table.head(400))
    execute(database, "CREATE TABLE later AS SELECT * FROM loans LIMIT 50")
    printed = antrules("fit", database, "--table", "loans", "--test-table", "later", "--folds", "0", "--json")
    assert json.loads(printed.out)["test"]["rows"] == 50


def test_each_rule_names_its_likeliest_class_among_all_the_rows():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"group": random.choice(list("abc"), 60_000)})
    rows["y"] = random.random(60_000) < rows["group"].map({"a": 0.51, "b": 0.05, "c": 0.05})
    for seed in range(5):
        with open_table(pa.Table.from_pandas(rows), sample=600) as source:
            model = AntRulesClassifier(random_state=seed).fit(source, "y").model_
        assert [rule.prediction for rule in model.rules] == [np.argmax(rule.counts) for rule in model.rules]
