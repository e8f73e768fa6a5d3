"""Tables with a known right answer, on which simple rule learners go wrong."""

import numpy as np
import pandas as pd
import pytest
from class_models import rule_counts
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from antrules import AntRulesClassifier


def learn(table, labels, seed=0, sample_weight=None, groups=None, **settings):
    return AntRulesClassifier(random_state=seed, **settings).fit(table, labels, sample_weight, groups).model_


def noise(chance, n_rows, n_columns):
    return pd.DataFrame(chance.random((n_rows, n_columns))).add_prefix("noise")


def flipped(chance, labels, share):
    return labels ^ (chance.random(len(labels)) < share)


def rules_of(model):
    return [(rule.conditions, rule.prediction) for rule in model.rules]


def noisy_table(seed, n_rows=600):
    chance = np.random.default_rng(seed)
    table = noise(chance, n_rows, 8)
    return table, flipped(chance, (table.noise0 > 0.4) & (table.noise1 < 0.7), 0.15)


@pytest.mark.parametrize("n_rows", [1000, 5000])
@pytest.mark.parametrize("share", [0.5, 0.01, 0.005])
def test_one_clean_cut_among_distinct_values(n_rows, share):
    chance = np.random.default_rng(1)
    table = noise(chance, n_rows, 5).assign(age=chance.permutation(n_rows) / n_rows * 100)
    labels = table.age > 100 * (1 - share) - 0.013
    model = learn(table, labels)
    assert model.n_conditions == 1
    assert (model.predict(table) == labels).all()


def test_a_third_class_in_the_top_of_a_column():
    table = noise(np.random.default_rng(2), 4000, 6)
    labels = np.where(table.noise1 > 0.995, "rare", np.where(table.noise0 > 0.5, "a", "b"))
    model = learn(table, labels)
    assert model.n_conditions == 2
    assert (model.predict(table) == labels).all()


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("n_rows", [100, 600, 5000])
def test_random_labels_give_the_default_alone(n_classes, n_rows):
    chance = np.random.default_rng(3)
    sizes = [
        learn(noise(chance, n_rows, 10), chance.integers(n_classes, size=n_rows), seed).n_rules for seed in range(10)
    ]
    assert sizes.count(1) >= 9


def test_a_weak_signal_is_found():
    chance, found = np.random.default_rng(4), 0
    for seed in range(10):
        table = noise(chance, 600, 10)
        model = learn(table, flipped(chance, table.noise3 > 0.5, 0.4), seed)
        found += "noise3" in model.used_columns and model.n_conditions <= 4
    assert found >= 8


@pytest.mark.parametrize("scale", [1000, 1 / 600])
def test_the_scale_of_the_weights_does_not_matter(scale):
    table, labels = noisy_table(5)
    weights = np.random.default_rng(5).random(600) + 0.5
    assert rules_of(learn(table, labels, sample_weight=np.full(600, scale))) == rules_of(learn(table, labels))
    plain, scaled = (learn(table, labels, sample_weight=weights * factor) for factor in (1, scale))
    assert rules_of(scaled) == rules_of(plain)


def test_balanced_weights_on_a_noisy_rare_class_give_a_short_list():
    chance = np.random.default_rng(6)
    table = noise(chance, 2000, 10)
    labels = chance.random(2000) < np.where(table.noise2 > 0.8, 0.17, 0.02)
    model = learn(table, labels, class_weight="balanced")
    assert "noise2" in model.used_columns
    assert model.n_conditions <= 4


def test_a_number_a_category_and_a_blank_are_found_among_a_thousand_columns():
    chance = np.random.default_rng(4)
    table = noise(chance, 400, 1000).assign(colour=chance.choice(["red", "green", "blue", "grey"], 400))
    table["noise900"] = table["noise900"].mask(chance.random(400) < 0.2)
    labels = (table.noise700 > 0.8) | (table.colour == "green") | table.noise900.isna()
    model = learn(table, labels)
    assert set(model.used_columns) == {"noise700", "noise900", "colour"}
    assert (model.predict(table) == labels).all()


def test_repeated_rows_give_the_same_list_and_are_all_counted():
    table, labels = noisy_table(7)
    once, repeated = learn(table, labels), learn(pd.concat([table] * 5), pd.concat([labels] * 5))
    assert rules_of(repeated) == rules_of(once)
    assert (rule_counts(repeated) == 5 * rule_counts(once)).all()


def test_the_order_of_the_rows_does_not_matter():
    table, labels = noisy_table(7)
    assert learn(table[::-1], labels[::-1]) == learn(table, labels)


@pytest.mark.parametrize("n_visits", [5, 20])
def test_several_rows_for_each_patient_count_once(n_visits):
    longer = []
    for seed in range(4):
        table, labels = noisy_table(seed, 300)
        patients = np.repeat(np.arange(300), n_visits)
        visits = table.iloc[patients] + np.random.default_rng(seed).normal(0, 0.003, (len(patients), 8))
        longer.append(
            learn(visits, labels.iloc[patients], groups=patients).n_conditions - learn(table, labels).n_conditions
        )
    assert sum(longer) <= 0


@pytest.mark.parametrize("n_parity", [2, 3])
@pytest.mark.parametrize("n_rows", [500, 2000, 6000])
@pytest.mark.parametrize("seed", range(3))
def test_xor_among_noise_is_exact(n_parity, n_rows, seed):
    table = np.random.default_rng(seed).integers(2, size=(n_rows + 2000, 20 + n_parity))
    labels = table[:, :n_parity].sum(axis=1) % 2
    model = learn(table[:n_rows], labels[:n_rows], seed)
    assert (model.predict(table) == labels).all()
    assert len(model.used_columns) == n_parity


@pytest.mark.parametrize("n_parity", [2, 3])
def test_xor_of_numbers(n_parity):
    table = np.random.default_rng(8).random((6000, 20 + n_parity))
    labels = (table[:, :n_parity] > 0.5).sum(axis=1) % 2
    model = learn(table[:2000], labels[:2000])
    assert (model.predict(table) == labels).mean() > 0.99
    assert len(model.used_columns) == n_parity


@pytest.mark.parametrize("n_rows", [400, 2000, 8000])
def test_a_noise_free_dnf_is_exact(n_rows):
    table = np.random.default_rng(9).random((n_rows + 4000, 20)) < 0.5
    a, b, c, d, e, f, g, h = table[:, :8].T
    labels = (a & b & ~c) | (d & e) | (f & ~g & h)
    model = learn(table[:n_rows], labels[:n_rows])
    assert (model.predict(table) == labels).all()
    assert model.n_conditions <= 8


@pytest.mark.parametrize("n_rows", [3000, 12000])
def test_risky_categories_become_one_test(n_rows):
    chance = np.random.default_rng(10)
    codes, risky = chance.integers(300, size=n_rows), chance.choice(300, 40, replace=False)
    table = noise(chance, n_rows, 4).assign(town=[f"t{code}" for code in codes])
    model = learn(table, flipped(chance, np.isin(codes, risky), 0.05))
    assert [len(rule.conditions) for rule in model.rules] == [1, 0]
    listed, expected = set(model.rules[0].conditions[0].categories), {f"t{code}" for code in risky}
    assert listed <= expected
    assert len(listed) >= 36


def test_missingness_as_the_signal():
    chance = np.random.default_rng(11)
    table, labels = noise(chance, 500, 6), chance.random(500) < 0.3
    model = learn(table.assign(income=np.where(labels, np.nan, chance.random(500))), labels)
    assert model.n_conditions == 1
    assert "income is" in str(model)


def test_far_more_columns_than_rows():
    table = noise(np.random.default_rng(12), 60, 2000)
    model = learn(table, table.noise1777 > 0.5)
    assert (model.used_columns, model.n_conditions) == (("noise1777",), 1)


def test_a_diagonal_boundary_stays_readable():
    table = noise(np.random.default_rng(13), 200_000, 4)
    labels = table.noise0 + table.noise1 > 1
    model = learn(table, labels)
    assert 12 <= model.n_conditions <= 30
    assert (model.predict(table) == labels).mean() > 0.96


@pytest.mark.parametrize("seed", range(5))
def test_fifteen_rows_with_an_obvious_rule(seed):
    table = noise(np.random.default_rng(seed), 15, 4).assign(age=np.arange(15) * 4 + 20)
    labels = table.age > 55
    model = learn(table, labels, seed)
    assert (model.used_columns, model.n_conditions) == (("age",), 1)
    assert (model.predict(table) == labels).all()


@pytest.mark.parametrize("n_rows", [1000, 3000, 20_000])
def test_ranking_separates_risk_groups_that_are_all_unlikely(n_rows):
    ours, trees = [], []
    for seed in range(3):
        chance = np.random.default_rng(seed)
        table = noise(chance, n_rows + 20_000, 10)
        log_odds = -4.3 + 1.5 * table.noise0 + 1.0 * (table.noise1 > 0.7) + 1.2 * table.noise2 * (table.noise3 > 0.3)
        labels = chance.random(len(table)) < 1 / (1 + np.exp(-log_odds))
        model = learn(table[:n_rows], labels[:n_rows], seed, aim="ranking")
        tree = DecisionTreeClassifier(max_depth=3, random_state=0).fit(table[:n_rows], labels[:n_rows])
        for scores, scorer in ((ours, model), (trees, tree)):
            scores.append(roc_auc_score(labels[n_rows:], scorer.predict_proba(table[n_rows:])[:, 1]))
        assert 3 <= model.n_rules <= 20
    assert np.mean(ours) >= np.mean(trees)
