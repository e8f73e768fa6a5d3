import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks
from tree_tables import weather

from antrules import C45Classifier, InputError, make_learner
from antrules.search.shared.quality import pessimistic_errors
from antrules.search.trees import c45


def lines(model):
    return [line.strip() for line in str(model).split("\n\n")[1].splitlines()]


def test_the_weather_tree():
    model = C45Classifier().fit(*weather()).model_
    assert lines(model) == [
        "1. outlook = overcast THEN yes  [yes: 4]",
        "outlook = rain",
        "2. |   windy = T THEN no  [no: 2]",
        "3. |   windy = F or otherwise THEN yes  [yes: 3]",
        "outlook = sunny or otherwise",
        "4. |   humidity <= 76 THEN yes  [yes: 2]",
        "5. |   humidity > 76 THEN no  [no: 3]",
    ]
    assert (model.n_nodes, model.n_rules, model.n_conditions) == (8, 5, 9)


def test_three_pure_leaves_give_way_to_one():
    assert sum(pessimistic_errors(size, 0) for size in (6, 9, 1)) == pytest.approx(3.2726, abs=1e-4)
    assert pessimistic_errors(16, 1) == pytest.approx(2.5069, abs=1e-4)
    table, labels = pd.DataFrame({"x": list("a" * 6 + "b" * 9 + "c")}), [0] * 15 + [1]
    assert C45Classifier(prune=False).fit(table, labels).model_.n_rules == 3
    assert C45Classifier().fit(table, labels).model_.n_rules == 1


def test_a_blank_is_shared_among_the_branches():
    table, labels = weather()
    learner = C45Classifier().fit(table, labels)
    row = pd.DataFrame({"outlook": [None], "temperature": [70], "humidity": [90], "windy": ["F"]})
    assert learner.predict_proba(row)[0] == pytest.approx([5 / 14, 9 / 14])
    assert learner.explain(row)["text"][0].count("share") == 3
    table.loc[5, "outlook"] = None
    counts = C45Classifier(prune=False).fit(table[["outlook"]], labels).model_.tree.counts
    assert counts.sum(axis=1) == pytest.approx(np.array([3, 5, 5]) * 14 / 13, abs=1e-4)


def naive_tree(rows, columns, everything):
    """The unpruned tree, from the definitions: (column, cut, subtrees) or None, and its training errors."""

    def size(part):
        return sum(weight for _, weight in part)

    def classes(part):
        totals = Counter()
        for row, weight in part:
            totals[row["y"]] += weight
        return totals.values()

    def entropy(weights):
        return -sum(weight / sum(weights) * math.log2(weight / sum(weights)) for weight in weights if weight > 1e-9)

    def gain(known, parts):
        return (size(known) * entropy(classes(known)) - sum(size(p) * entropy(classes(p)) for p in parts)) / size(rows)

    errors, options = size(rows) - max(classes(rows)), []
    for name in columns if errors > 1e-6 and size(rows) >= 4 - 1e-6 else ():
        known = [pair for pair in rows if not pd.isna(pair[0][name])]
        values, cut = sorted({row[name] for row, _ in known}), None
        if name.startswith("c"):
            parts = [[pair for pair in known if pair[0][name] == value] for value in values]
            if sum(size(part) >= 2 - 1e-6 for part in parts) < 2:
                continue
            saved = gain(known, parts)
        else:
            cuts = {
                (low + high) / 2: [[p for p in known if p[0][name] <= low], [p for p in known if p[0][name] > low]]
                for low, high in zip(values, values[1:], strict=False)  # noqa: RUF007
            }
            cuts = {at: parts for at, parts in cuts.items() if min(map(size, parts)) >= max(2, size(known) / 30) - 1e-6}
            if not cuts:
                continue
            middle = max(cuts, key=lambda at: round(gain(known, cuts[at]), 9))
            parts, cut = cuts[middle], everything[name][everything[name] <= middle].max()
            if (saved := gain(known, parts) - math.log2(len(cuts)) / size(rows)) <= 1e-9:
                continue
        options.append((saved, saved / entropy([*map(size, parts), size(rows) - size(known)]), name, cut, parts))
    options = [
        each for each in options if each[0] >= np.mean([other[0] for other in options]) - 1e-3 and each[1] > 1e-6
    ]
    if not options:
        return [], errors
    _, _, name, cut, parts = max(options, key=lambda each: round(each[1], 6))
    blanks = [pair for pair in rows if pd.isna(pair[0][name])]
    shares = [size(part) / sum(map(size, parts)) for part in parts]
    below = [
        naive_tree(part + [(row, weight * share) for row, weight in blanks], columns, everything)
        for part, share in zip(parts, shares, strict=True)
    ]
    if sum(each for _, each in below) >= errors - 1e-3:
        return [], errors
    return [(name, cut), *(split for splits, _ in below for split in splits)], sum(each for _, each in below)


def mixed_table(seed, n_rows=90):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"n1": rng.integers(30, size=n_rows) / 2, "n2": rng.normal(size=n_rows).round(2)})
    table = table.assign(c1=rng.choice(list("abcd"), n_rows), c2=rng.choice(list("xy"), n_rows))
    labels = ((table["n1"] > 7) * 1 + (table["n2"] > 0) + (table["c1"] < "c") + (rng.random(n_rows) < 0.1)) % 3
    return table.mask(rng.random(table.shape) < 0.1 * (seed % 2)), labels


@pytest.mark.parametrize("seed", range(6))
def test_growth_matches_a_naive_version(seed):
    table, labels = mixed_table(seed)
    splits, errors = naive_tree([(row, 1.0) for row in table.assign(y=labels).to_dict("records")], list(table), table)
    tree = C45Classifier(prune=False).fit(table, labels).model_.tree
    tests = [tree.test(children[0]) for children in tree.children if children]
    highest_below = {
        test: table[test.column][table[test.column] <= test.value].max() for test in tests if test.column[0] == "n"
    }
    found = [(test.column, highest_below.get(test)) for test in tests]
    assert len(splits) > 3
    assert Counter(found) == Counter(splits)
    assert tree.counts.sum() - tree.counts.max(axis=1).sum() == pytest.approx(errors, abs=1e-3)


@pytest.mark.parametrize("seed", range(0, 20, 2))
def test_leaves_count_the_rows_that_reach_them_after_pruning(seed):
    table, labels = mixed_table(seed, 400)
    model = C45Classifier().fit(table, np.where(np.arange(400) % 4, labels, np.arange(400) % 3)).model_
    reached = np.bincount(model.deciding_rules(table), minlength=model.n_rules)
    assert reached.tolist() == model.to_frame()["training_rows"].tolist()


def test_running_out_of_room_changes_nothing(monkeypatch):
    table, labels = mixed_table(1, 300)
    expected = C45Classifier().fit(table, labels).model_
    monkeypatch.setattr(c45, "first_room", lambda table: 1)
    assert C45Classifier().fit(table, labels).model_ == expected


@pytest.mark.parametrize("values", [[1e-9, 2e-9], [-np.inf, 3], [3, np.inf], [-np.inf, np.inf], [1e308, 1.7e308]])
def test_extreme_values_are_told_apart(values):
    table = pd.DataFrame({"x": values * 5})
    assert C45Classifier().fit(table, [0, 1] * 5).predict(table).tolist() == [0, 1] * 5


def test_weights():
    table, labels = weather()
    plain = C45Classifier().fit(table, labels)
    small = C45Classifier().fit(table, labels, np.full(14, 1 / 14))
    assert small.model_.tree.tests == plain.model_.tree.tests
    leaf = C45Classifier(min_cases=50, class_weight={"no": 3}).fit(table, labels)
    assert lines(leaf.model_) == ["1. ALWAYS no  [no: 5, yes: 9]"]
    assert leaf.predict_proba(table)[0] == pytest.approx([15 / 24, 9 / 24])


@pytest.mark.parametrize("setting", [{"min_cases": 0}, {"confidence": 2}, {"prune": "no"}])
def test_bad_settings(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        C45Classifier(**setting).fit(*weather())


@parametrize_with_checks([C45Classifier()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", ["c45", "ant-tree-miner", "ant-tree-miner-m"])
@pytest.mark.parametrize("last_low", [4.2, 4.3, 4.4])
def test_a_32_bit_value_takes_the_same_branch(name, last_low):
    table = pd.DataFrame({"v": np.tile(np.arange(60) / 10, 3)})
    for learnt in (table, table.astype(np.float32)):
        model = make_learner(name, random_state=0).fit(learnt, table["v"] > last_low).model_
        assert model.predict(table.astype(np.float32)).tolist() == model.predict(table).tolist()


@pytest.mark.parametrize("name", ["c45", "ant-tree-miner", "prism-ctc", "fuzzy", "genetic"])
def test_the_printed_counts_are_the_users_own(name):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 2)))
    weights = np.append(10_000, np.full(99, 3))
    model = make_learner(name, random_state=0).fit(table, table[0] > 0, weights).model_
    counts = model.to_frame()["training_rows"]
    assert counts.sum() == weights.sum()
