import _thread
import io
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from class_models import rule_counts
from mixed_tables import mixed_table
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

from antrules import AntMinerClassifier, InputError, make_learner
from antrules.export import plot_history
from antrules.model.storage.loading import from_json
from antrules.model.storage.saving import to_json
from antrules.search.ant_miner.recipes.recipe import CHOICES
from antrules.search.ant_miner.recipes.variants import VARIANTS
from antrules.search.shared import crew

ENDLESS = {"variant": "cant-miner-pb", "iterations": 10**7, "stagnation": 10**7}


@parametrize_with_checks(
    [AntMinerClassifier(name, random_state=0) for name in ("ant-miner", "cant-miner2", "cant-miner-pb")]
)
def test_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_variant_learns_and_ignores_the_number_of_threads(variant):
    table, labels = mixed_table(0, 600, 2)
    one, two = (
        make_learner(variant, random_state=1, n_jobs=n_jobs).fit(table[:400], labels[:400]) for n_jobs in (1, 2)
    )
    assert one.model_ == two.model_
    assert one.history_.equals(two.history_)
    assert one.score(table[400:], labels[400:]) > 0.7
    assert VARIANTS[variant].source in one.describe()


def random_settings(chance):
    settings = {module: chance.choice(choices) for module, choices in CHOICES.items() if chance.random() < 0.3}
    for flag in ("dynamic_heuristic", "negation", "stubborn", "own_exponents", "early_stopping"):
        settings[flag] = chance.random() < 0.1 or None
    rarely = {
        "q0": 0.5,
        "alpha": 2.5,
        "beta": 0.0,
        "n_voters": 2,
        "max_attributes": 3,
        "hybrid_terms": "auto",
        "max_uncovered": 0,
        "class_weight": "balanced",
    }
    settings |= {name: value for name, value in rarely.items() if chance.random() < 0.15}
    return settings | {"n_ants": 6, "iterations": 6, "archive_size": 2, "min_cases": int(chance.choice([1, 5, 20]))}


@pytest.mark.parametrize("seed", range(8))
def test_any_mix_of_modules_works_or_is_refused(seed):
    chance, n_fitted = np.random.default_rng(seed), 0
    table, labels = mixed_table(seed, [30, 120, 300][seed % 3], 2 + seed % 4)
    for _ in range(60):
        learner = AntMinerClassifier(str(chance.choice(list(VARIANTS))), random_state=seed, **random_settings(chance))
        try:
            learner._recipe()
        except InputError:
            continue
        weights = chance.random(len(labels)) if chance.random() < 0.2 else None
        model, recipe = learner.fit(table, labels, weights).model_, learner.recipe_
        n_fitted += 1
        shares, predictions = model.predict_proba(table), model.predict(table)
        assert np.allclose(shares.sum(axis=1), 1)
        assert (model.classes[shares.argmax(axis=1)] == predictions).all()
        assert from_json(to_json(model)) == model
        assert learner.set_params(n_jobs=2).fit(table, labels, weights).model_ == model
        if model.kind == "rule-list" and weights is None and not learner.class_weight:
            decided = pd.crosstab(model.explain(table)["rule"], labels).reindex(
                range(1, model.n_rules + 1), fill_value=0
            )
            assert (decided.to_numpy() == rule_counts(model)).all()
            assert (rule_counts(model).sum(axis=1)[:-1] >= recipe.min_cases).all()
    assert n_fitted >= 15


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"variant": "cant-miner-pd"}, "did you mean 'cant-miner-pb'"),
        ({"quality": "kapa"}, "did you mean 'kappa'"),
        ({"n_ants": 0}, "n_ants must be a whole number"),
        ({"q0": 2}, "q0 must be a number from 0 to 1"),
        ({"continuous": "laplace"}, "needs the class first"),
        ({"variant": "ant-miner", "quality": "dynamic"}, "needs Pittsburgh"),
        ({"quality": lambda tp, fp, fn, tn: pd.Series([tp]).sum()}, "cannot compile"),
        ({"class_weight": {"clas0": 2}}, "did you mean 'class0'"),
        ({"random_state": -1}, "seed"),
    ],
)
def test_bad_settings_are_refused_with_the_reason(settings, reason):
    with pytest.raises(InputError, match=reason):
        AntMinerClassifier(**settings).fit(*mixed_table(0))


def test_own_functions_give_the_rules_of_the_built_in_ones():
    def jaccard(tp, fp, fn, tn):
        return tp / (tp + fp + fn)

    def fit(**settings):
        return AntMinerClassifier("cant-miner2", random_state=0, **settings).fit(*mixed_table(3)).model_

    own = fit(quality=jaccard, heuristic=lambda tp, fp, fn, tn: tp / (tp + fp))
    assert own == fit(quality="jaccard", heuristic="density") != fit()
    assert from_json(to_json(own)).origin["settings"]["quality"] == "jaccard"


def test_grid_search_reaches_the_modules():
    search = GridSearchCV(AntMinerClassifier("cant-miner2", random_state=0), {"min_cases": [5, 500]}, cv=2)
    assert search.fit(*mixed_table(4)).best_params_ == {"min_cases": 5}


def test_weights():
    table, labels = mixed_table(5)
    repeats = np.random.default_rng(0).integers(4, size=len(labels))
    learner, rows = AntMinerClassifier(random_state=0, iterations=30), np.repeat(np.arange(len(labels)), repeats)
    assert learner.fit(table, labels, repeats).model_ == learner.fit(table.iloc[rows], labels.iloc[rows]).model_
    tiny = learner.fit(table, labels, np.full(len(labels), 1e-4)).predict_proba(table)
    assert np.allclose(tiny, learner.fit(table, labels).predict_proba(table))


def test_the_entropy_heuristic_cannot_see_xor():
    table = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (15, 1)).astype(bool)
    labels = table[:, 0] ^ table[:, 1]
    assert AntMinerClassifier("ant-miner").fit(table, labels).model_.n_rules == 1
    assert AntMinerClassifier(heuristic="none", random_state=0).fit(table, labels).score(table, labels) == 1


def test_a_fit_without_a_seed_records_one_and_leaves_the_global_state_alone():
    state, data = np.random.get_state()[1].copy(), mixed_table(6)
    model = AntMinerClassifier("cant-miner2").fit(*data).model_
    assert (np.random.get_state()[1] == state).all()
    assert AntMinerClassifier("cant-miner2", random_state=model.origin["seed"]).fit(*data).model_ == model


def test_max_time_returns_the_best_model_so_far_and_a_terminal_shows_progress(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setattr(crew, "_QUIET_SECONDS", 0.0)
    learner = AntMinerClassifier(**ENDLESS, max_time=1).fit(*mixed_table(7))
    assert learner.model_.n_rules > 1
    assert 0 < len(learner.history_) < 10**7
    assert "iteration" in sys.stderr.getvalue()
    assert AntMinerClassifier("ant-miner", max_time=0).fit(*mixed_table(7)).model_.n_rules == 1


def test_ctrl_c_stops_the_threads():
    AntMinerClassifier(iterations=1).fit(*mixed_table(8))
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        AntMinerClassifier(**ENDLESS, n_jobs=2).fit(*mixed_table(8))
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("antrules")]


def test_history_rises_and_plots():
    history = AntMinerClassifier("cant-miner2", random_state=0).fit(*mixed_table(9)).history_
    assert np.allclose(history["best"], history.groupby("search")["iteration_best"].cummax())
    assert len(plot_history(history).axes[0].lines[0].get_xdata()) == len(history)


def many_classes():
    chance = np.random.default_rng(0)
    labels = np.repeat([f"c{number}" for number in range(24)], 15)
    return pd.DataFrame({"same": labels, "noise": chance.random(360), "side": chance.choice(["l", "r"], 360)}), labels


def test_the_unordered_variant_learns_many_small_classes():
    table, labels = many_classes()
    assert AntMinerClassifier("ant-miner-unordered", random_state=0).fit(table, labels).score(table, labels) == 1


def test_many_classes_bring_a_notice_about_the_measure(recwarn):
    AntMinerClassifier(iterations=1, quality="sens_spec").fit(*many_classes())
    assert not recwarn
    with pytest.warns(UserWarning, match="With 24 classes.*m_estimate"):
        AntMinerClassifier(iterations=1).fit(*many_classes())


@pytest.mark.parametrize("variant", ["ant-miner-unordered", "cant-miner-pb-unordered"])
def test_the_else_of_a_set_predicts_the_rows_that_reach_it(variant):
    table = pd.DataFrame({"town": ["a"] * 60 + ["b"] * 30 + [None] * 9})
    labels = ["common"] * 60 + ["rare"] * 39
    learner = AntMinerClassifier(variant, iterations=5, random_state=0).fit(table, labels)
    assert learner.model_.rules[-1].counts == (0, 9)
    assert learner.score(table, labels) == 1


def test_conflicts_are_settled_by_quality_on_all_the_rows():
    table, labels = mixed_table(2)
    model = AntMinerClassifier("ant-miner-unordered", conflict="quality", random_state=0).fit(table, labels).model_
    totals = labels.value_counts()[model.classes].to_numpy()
    assert model.n_rules > len(totals) + 1
    for rule in model.rules[:-1]:
        right = rule.counts[rule.prediction]
        specificity = 1 - (sum(rule.counts) - right) / (totals.sum() - totals[rule.prediction])
        assert rule.quality == pytest.approx(right / totals[rule.prediction] * specificity, rel=1e-4)
