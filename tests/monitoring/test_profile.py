"""What a model stores of its training rows names nobody."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from loan_tables import loans

import antrules
from antrules.data.schema import Column, Kind
from antrules.model.profile import bins_of, profile_of

NUMBER = Column("x", Kind.NUMBER)


def fitted(table, **arguments):
    X = table.drop(columns=["customer_id", "outcome"])
    return antrules.AntRulesClassifier(random_state=0).fit(X, table["outcome"], **arguments).model_


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.floats(), st.integers(1, 25)), max_size=30))
def test_every_bin_has_ten_rows_and_no_edge_is_an_extreme(runs):
    values = np.array([value for value, times in runs for _ in range(times)], float)
    bins = bins_of(NUMBER, values)
    assert all(rows >= 10 for rows in bins.rows) and bins.blank not in range(1, 10)
    assert bins.suits(NUMBER)
    if bins.rows:
        assert np.bincount(bins.cells(NUMBER, values), minlength=bins.n_cells)[:-2].tolist() == bins.rows
    assert all(np.nanmin(values) <= edge < np.nanmax(values) for edge in bins.edges)


def test_edges_are_round_and_ignore_the_extremes():
    salaries = np.sort(np.random.default_rng(0).lognormal(10.5, 0.5, 2000).round(2))
    bins = bins_of(NUMBER, salaries)
    assert len(bins.edges) == 9 and all(edge % 500 == 0 for edge in bins.edges)
    salaries[-9:] *= 1000
    salaries[:9] = 0
    assert bins_of(NUMBER, salaries) == bins


def test_a_rare_flag_has_a_bin_of_its_own():
    assert bins_of(NUMBER, np.repeat([0.0, 1.0], [985, 15])).rows == [985, 15]
    assert bins_of(NUMBER, np.repeat([0.0, 1.0], [15, 985])).rows == [15, 985]


def test_the_file_has_no_rare_category_and_no_unused_column(tmp_path):
    table = loans().assign(spare=np.random.default_rng(1).random(600))
    table.loc[table.index[table["debt (%)"] > 70][:9], "housing"] = "lighthouse"
    model = fitted(table)
    model.save(tmp_path / "model.json")
    assert "lighthouse" not in (tmp_path / "model.json").read_text()
    profile = profile_of(antrules.load(tmp_path / "model.json"))
    assert profile == profile_of(model)
    assert set(profile.columns) == set(model.used_columns) and "housing" in profile.columns


def test_counts_stand_for_rows_but_other_weights_do_not():
    counted = pd.DataFrame({"plan": ["a", "a", "b", "b"], "left": [0, 1, 0, 1], "rows": [900, 100, 20, 180]})
    learner = antrules.AntRulesClassifier(random_state=0)
    model = learner.fit(counted[["plan"]], counted["left"], sample_weight=counted["rows"]).model_
    assert profile_of(model).columns["plan"].rows == [1000, 200]
    table = loans()
    weighted = fitted(table, sample_weight=np.where(table["outcome"] == "bad", 3, 1))
    assert profile_of(weighted).n_rows == sum(profile_of(weighted).rules) == 600
    assert not antrules.monitor(weighted, loans(seed=1)).alerts


@pytest.mark.parametrize("name", ["antrules", "c45", "fuzzy"])
def test_recounting_refreshes_it(name):
    table = loans(300).drop(columns="customer_id")
    model = antrules.make_learner(name, random_state=0).fit(table.iloc[:, :-1], table["outcome"]).model_
    later = loans(500, seed=1).assign(**{"debt (%)": lambda rows: rows["debt (%)"] / 2})
    assert not antrules.monitor(model, loans(500, seed=1)).alerts
    assert antrules.monitor(model, later).alerts
    results = antrules.monitor(model.recount(later, later["outcome"]), later)
    assert not results.alerts and results.columns["psi"].max() < 1e-12


def test_a_large_table_is_sampled_throughout():
    table = loans(600)
    large = pd.concat([table] * 50).sort_values("age")
    profile = profile_of(fitted(table).recount(large, large["outcome"]))
    assert profile.n_rows == 20_000 and 64 <= profile.columns["age"].edges[-1] <= 72


@pytest.mark.parametrize("damage", [{"rows": "many"}, {"edges": [3, 2, 1]}, {"rows": [-1]}])
def test_a_damaged_profile_stops_only_monitoring(damage, tmp_path):
    path = tmp_path / "model.json"
    fitted(loans()).save(path)
    document = json.loads(path.read_text())
    document["origin"]["profile"]["columns"]["age"] |= damage
    path.write_text(json.dumps(document))
    assert len(antrules.load(path).predict(loans())) == 600
    with pytest.raises(antrules.InputError, match="recount the model"):
        antrules.monitor(antrules.load(path), loans())
