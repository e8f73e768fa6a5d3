import numpy as np
import pandas as pd
import pytest
from class_models import rule_counts
from mixed_tables import mixed_table
from sklearn.utils.estimator_checks import parametrize_with_checks

from antrules import AntRulesClassifier, InputError


@parametrize_with_checks([AntRulesClassifier(random_state=0, effort=0.1)])
def test_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("seed", range(16))
def test_limits_hold_for_the_final_model(seed):
    chance = np.random.default_rng(seed)
    table, labels = mixed_table(seed, [40, 400, 3500][seed % 3], 2 + seed % 2)
    limits = {
        "max_rules": int(chance.integers(1, 7)),
        "max_conditions": int(chance.integers(1, 4)),
        "min_cases": int(chance.choice([1, 8, 60])),
    }
    aim, weights = "ranking" if seed % 4 == 0 else "accuracy", chance.random(len(labels)) if seed % 5 == 0 else None
    one, two = (
        AntRulesClassifier(4, aim=aim, effort=0.3, random_state=seed, n_jobs=n_jobs, **limits)
        .fit(table, labels, weights)
        .model_
        for n_jobs in (1, 2)
    )
    assert one == two
    assert one.n_rules <= limits["max_rules"]
    assert max(rule.size for rule in one.rules) <= limits["max_conditions"]
    assert (np.bincount(one.explain(table)["rule"] - 1, minlength=one.n_rules)[:-1] >= limits["min_cases"]).all()
    evidence, named = one.outcome.says(one.rules)
    assert (evidence.max(axis=1) == evidence[np.arange(one.n_rules), named]).all()
    assert rule_counts(one).sum() == pytest.approx(len(labels) if weights is None else weights.sum(), rel=1e-5)


@pytest.mark.parametrize("seed", range(16))
def test_monotone_columns_never_move_the_risk_the_wrong_way(seed):
    chance = np.random.default_rng(seed)
    table = mixed_table(seed, [300, 4000][seed % 4 == 3])[0]
    position = table.amount.rank(pct=True).fillna(0.5)
    wavy = (
        np.sin(9 * position)
        + 2 * position
        - 0.3 * table["count"].fillna(2)
        + (table.colour == "red") * (1 - 2 * table.member)
    )
    labels = np.where(wavy + chance.normal(0, 0.4, len(table)) > 0.3, "bad", "good")
    directions = {"amount": 1, "count": -1, "member": 1, "size": -1, "joined": 1}
    learner = AntRulesClassifier(
        4,
        aim=["accuracy", "ranking"][seed % 2],
        monotone=directions,
        positive_class="bad",
        effort=0.4,
        class_weight=[None, "balanced"][seed % 3 == 0],
        random_state=seed,
    ).fit(table, labels)
    assert set(learner.model_.used_columns) & set(directions)
    rows = table.apply(lambda column: column.sample(100, random_state=chance).array)
    for name, direction in directions.items():
        values = table[name].dropna().drop_duplicates().sort_values()
        values = values[:: max(1, len(values) // 150)]
        grid = rows.loc[rows.index.repeat(len(values))].assign(**{name: np.tile(values, len(rows))})
        risks = learner.predict_proba(grid)[:, 0].reshape(len(rows), -1)
        assert (direction * np.diff(risks) >= 0).all()


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"monotone": {"amount": 1}}, "needs positive_class"),
        ({"monotone": {"colour": 1}, "positive_class": "class1"}, "has no order"),
        ({"monotone": {"amuont": 1}, "positive_class": "class1"}, "did you mean 'amount'"),
        ({"monotone": {"amount": 2}, "positive_class": "class1"}, "1 or -1"),
        ({"aim": "rank"}, "did you mean 'ranking'"),
        ({"complexity": 0}, "complexity must be"),
        ({"max_rules": 0}, "max_rules must be"),
    ],
)
def test_bad_settings(settings, reason):
    with pytest.raises(InputError, match=reason):
        AntRulesClassifier(**settings).fit(*mixed_table(0, 50, 2))


def test_the_front_runs_from_short_to_accurate():
    table, labels = mixed_table(1, 500)
    learner = AntRulesClassifier(random_state=0, effort=0.3)
    front = learner.front(table, labels)
    assert not hasattr(learner, "model_")
    assert list(front["n_conditions"]) == sorted(model.n_conditions for model in front["model"])
    assert front["n_conditions"].iloc[-1] > 3 * max(1, front["n_conditions"].iloc[0])
    assert front["accuracy"][front["on_front"]].is_monotonic_increasing
    assert front["accuracy"].max() > front["accuracy"].iloc[0] + 0.1
    chosen = front.iloc[2]
    assert learner.set_params(complexity=chosen["complexity"]).fit(table, labels).model_ == chosen["model"]


def test_class_weights_bring_out_a_rare_class_and_counts_stay_real():
    chance = np.random.default_rng(2)
    table = pd.DataFrame({"x": chance.random(2000)})
    labels = chance.random(2000) < np.where(table.x > 0.7, 0.25, 0.01)
    assert not AntRulesClassifier(random_state=0).fit(table, labels).predict(table).mean() > 0.02
    model = AntRulesClassifier(class_weight="balanced", random_state=0).fit(table, labels).model_
    assert model.predict(table)[labels].mean() > 0.85
    assert rule_counts(model).sum() == 2000


def test_few_large_groups_with_mixed_labels_still_teach():
    table, labels = mixed_table(3, 900, 2)
    assert AntRulesClassifier(random_state=0).fit(table, labels, groups=np.arange(900) % 3).score(table, labels) > 0.85


def test_max_time_returns_a_list():
    learner = AntRulesClassifier(effort=1e5, max_time=1, random_state=0).fit(*mixed_table(4))
    assert learner.model_.n_rules > 1
    assert len(learner.history_) < 4e6


def test_a_negation_and_a_set():
    towns = pd.DataFrame({"town": np.random.default_rng(5).choice(list("abcdefgh"), 400), "x": np.arange(400) % 2})
    for labels, size in (((towns.town != "c") & (towns.x == 1), 2), (towns.town.isin(["a", "e"]), 2)):
        model = AntRulesClassifier(random_state=0).fit(towns, labels).model_
        assert (model.n_rules, model.n_conditions) == (2, size)
        assert (model.predict(towns) == labels).all()
