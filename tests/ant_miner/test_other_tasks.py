import pickle

import numpy as np
import pandas as pd
import pytest
from mixed_tables import mixed_table
from sklearn.utils.estimator_checks import parametrize_with_checks

from antrules import AntMinerRegressor, InputError, StreamAntMinerClassifier, load, make_learner
from antrules.cli.main import run


@parametrize_with_checks([AntMinerRegressor(random_state=0, iterations=20), StreamAntMinerClassifier(random_state=0)])
def test_scikit_learn(estimator, check):
    check(estimator)


def task(name, seed=0):
    table = mixed_table(seed, 400)[0].drop(columns=["empty", "constant"])
    is_red, is_high = (table.colour == "red").to_numpy(), (table["count"] > 2).to_numpy()
    if name == "ant-miner-reg":
        return table, pd.Series(100.0 * is_red + 30.0 * is_high, name="price")
    if name == "mulam":
        return table, pd.DataFrame({"red": is_red * 1, "high": is_high * 1, "member's": table.member * 1})
    return table, pd.Series(np.where(is_red, np.where(is_high, "warm/hot", "warm/mild@plain"), "cold"), name="path")


@pytest.mark.parametrize("name", ["ant-miner-reg", "mulam", "hm-ant-miner"])
def test_each_task_is_learnt_on_any_number_of_threads(name):
    table, answers = task(name)
    one, two = (make_learner(name, random_state=0, n_jobs=n_jobs).fit(table[:300], answers[:300]) for n_jobs in (1, 2))
    assert one.model_ == two.model_
    assert one.score(table[300:], answers[300:]) > 0.85


@pytest.mark.parametrize("scale", [1e-9, 1, 1e12])
@pytest.mark.parametrize("polish", [True, False])
def test_regression_at_any_scale(scale, polish):
    table, prices = task("ant-miner-reg")
    assert (
        AntMinerRegressor(polish=polish, random_state=0).fit(table, prices * scale).score(table, prices * scale) > 0.9
    )


def test_separable_labels_are_all_predicted():
    table, labels = task("mulam")
    labels = labels[["red", "member's"]]
    assert (make_learner("mulam", random_state=0).fit(table, labels).predict(table) == labels).all(axis=None)


def test_a_hierarchy_predicts_ancestors_too():
    table, paths = task("hm-ant-miner")
    learner = make_learner("hm-ant-miner", random_state=0).fit(table, paths)
    shares = pd.DataFrame(learner.predict_proba(table), columns=learner.model_.labels)
    assert list(shares) == ["cold", "plain", "warm", "warm/hot", "warm/mild"]
    assert np.allclose(shares["warm"], shares["warm/hot"] + shares["warm/mild"], atol=1e-5)


@pytest.mark.parametrize("name", ["ant-miner-reg", "mulam", "hm-ant-miner", "sant-miner"])
def test_the_commands(name, tmp_path, capsys):
    table, answers = mixed_table(0) if name == "sant-miner" else task(name)
    answers, data, model = pd.DataFrame(answers), str(tmp_path / "data.csv"), str(tmp_path / "model.json")
    table.join(answers).to_csv(data, index=False)
    assert run(["fit", data, "--algorithm", name, "-o", model, *(f"--target={column}" for column in answers)]) == 0
    assert str(load(model)) in capsys.readouterr().out
    assert run(["predict", model, data]) == 0
    assert len(capsys.readouterr().out.splitlines()) == len(table) + 1
    assert run(["evaluate", model, data]) == run(["export", model, "-o", str(tmp_path / "model.sql")]) == 0


@pytest.mark.parametrize(
    ("name", "answers", "reason"),
    [
        ("ant-miner-reg", ["1"] * 199 + ["many"], "row 200: 'many' is not a number"),
        ("ant-miner-reg", [np.inf] * 200, "finite"),
        ("mulam", np.zeros(200), "a column for each label"),
        ("mulam", np.arange(400).reshape(200, 2) % 3, "must have two values"),
    ],
)
def test_bad_answers(name, answers, reason):
    with pytest.raises(InputError, match=reason):
        make_learner(name).fit(mixed_table(0)[0], answers)


def stream(chance, concept, n_batches, towns=("a", "b", "c")):
    for _ in range(n_batches):
        table = pd.DataFrame({"x": chance.random(100), "y": chance.random(100), "town": chance.choice(towns, 100)})
        yield table, concept(table)


def test_a_stream_recovers_from_drift_in_bounded_memory():
    chance, learner, sizes = np.random.default_rng(0), StreamAntMinerClassifier(random_state=0), []
    for concept in (lambda table: table.x > 0.5, lambda table: table.y < 0.3, lambda table: table.x < 0.5):
        for table, labels in stream(chance, concept, 30):
            learner.partial_fit(table, labels)
        assert learner.score(*next(stream(chance, concept, 1))) > 0.9
        sizes.append(len(pickle.dumps(learner)))
    assert sizes[2] < 1.1 * sizes[0]
    assert sum(part.n_rows for part in learner.stream_._buffer) <= 1300


def test_new_classes_and_categories_arrive():
    def concept(table):
        return np.where(table.town == "new", "arrival", np.where(table.x > 0.5, "high", "low"))

    chance, learner = np.random.default_rng(1), StreamAntMinerClassifier(random_state=0)
    learner.partial_fit(pd.DataFrame({"x": [0.1], "y": [0.2], "town": ["a"]}), ["low"])
    for towns in (("a", "b"), ("a", "b", "new")):
        for table, labels in stream(chance, concept, 25, towns):
            learner.partial_fit(table, labels)
            assert learner.predict_proba(table).shape == (100, len(learner.classes_))
    assert list(learner.classes_) == ["arrival", "high", "low"]
    assert learner.score(table, labels) > 0.9


def test_cuts_follow_a_moving_boundary_between_searches():
    def accuracy(half_life):
        chance, scores = np.random.default_rng(2), []
        learner = StreamAntMinerClassifier(search_every=1000, trigger=1, half_life=half_life, random_state=0)
        for boundary in np.linspace(0.2, 0.8, 30):
            table, labels = next(stream(chance, lambda table, boundary=boundary: table.x > boundary, 1))
            scores += [learner.score(table, labels)] if hasattr(learner, "model_") else []
            learner.partial_fit(table, labels)
        return np.mean(scores)

    assert accuracy(200) > 0.93 > accuracy(None)


def test_after_the_first_rows_the_size_of_a_batch_does_not_matter():
    parts = list(stream(np.random.default_rng(3), lambda table: (table.x > 0.3) & (table.y < 0.6), 16))
    table, labels = (pd.concat(each, ignore_index=True) for each in zip(*parts, strict=True))
    models = []
    for size in (37, 1500):
        learner = StreamAntMinerClassifier(random_state=0).partial_fit(table[:100], labels[:100])
        for start in range(100, len(table), size):
            learner.partial_fit(table[start : start + size], labels[start : start + size])
        models.append(learner.model_)
    assert models[0] == models[1]


def test_a_rule_whose_rows_have_left_the_buffer_does_not_take_over_the_rest():
    chance, learner = np.random.default_rng(4), StreamAntMinerClassifier(buffer_size=500, random_state=0)
    for table, labels in stream(chance, lambda table: (table.town == "a") | (table.x > 0.7), 15):
        learner.partial_fit(table, labels)
    for table, labels in stream(chance, lambda table: table.x > 0.7, 15, towns=("b", "c")):
        assert learner.score(table, labels) > 0.9
        learner.partial_fit(table, labels)


def test_regression_does_not_chase_heavy_tailed_noise():
    chance = np.random.default_rng(5)
    table = pd.DataFrame(chance.random((800, 5))).add_prefix("x")
    answers = 4.0 * (table.x0 > 0.5) + chance.standard_t(4, len(table))
    model = AntMinerRegressor(iterations=20, random_state=0).fit(table, answers).model_
    assert model.n_conditions <= 3
    assert np.abs(model.predict(table) - 4.0 * (table.x0 > 0.5)).mean() < 0.2


@pytest.mark.parametrize("name", ["mulam", "hm-ant-miner"])
def test_the_polish_finds_the_few_rules_behind_noisy_labels(name):
    chance = np.random.default_rng(6)
    table = pd.DataFrame(chance.random((2400, 6))).add_prefix("x")
    kinds = np.select([table.x0 > 0.7, table.x1 > 0.5], [0, 1], 2)
    shares = np.array([[0.8, 0.8, 0.2, 0.2], [0.2, 0.8, 0.8, 0.2], [0.2, 0.2, 0.2, 0.8]])[kinds]
    labels = pd.DataFrame(chance.random(shares.shape) < shares, columns=list("abcd"))
    answers = labels if name == "mulam" else labels.apply(lambda row: "@".join(["z", *row.index[row]]), axis=1)
    published, polished = (
        make_learner(name, polish=polish, random_state=0).fit(table[:600], answers[:600]) for polish in (False, True)
    )
    assert polished.model_.n_conditions <= 3 < published.model_.n_conditions
    errors = [np.abs(each.predict_proba(table[600:])[:, :4] - shares[600:]).mean() for each in (polished, published)]
    assert errors[0] < min(0.05, errors[1])


def test_unrelated_labels_keep_their_own_rules():
    table = pd.DataFrame(np.random.default_rng(7).random((600, 9)) < 0.5).add_prefix("x")
    labels = table.add_prefix("like_")
    learner = make_learner("mulam", random_state=0).fit(table, labels)
    assert learner.model_ == make_learner("mulam", polish=False, random_state=0).fit(table, labels).model_
    assert any(len(rule.verdicts) < 9 for rule in learner.model_.rules)


@pytest.mark.parametrize("name", ["mulam", "hm-ant-miner"])
@pytest.mark.parametrize("n_rows", [2, 25])
def test_the_polish_takes_few_rows_and_weights(name, n_rows):
    table, answers = (part.iloc[:n_rows] for part in task(name, seed=1))
    if name == "mulam":
        answers = pd.DataFrame({"odd": np.arange(n_rows) % 2, "first": np.arange(n_rows) < 1})
    weights = np.random.default_rng(0).uniform(0.5, 2, n_rows)
    learners = [make_learner(name, random_state=0).fit(table, answers, weights * scale) for scale in (0.1, 1e-6)]
    assert np.array_equal(*(learner.predict(table) for learner in learners))
