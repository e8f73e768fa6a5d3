"""The objectives, the ranking, and the kernels against the model's own evaluator."""

import numpy as np
import pandas as pd
import pytest
from class_models import predicates_of

from antrules import GeneticClassifier
from antrules.data.dataset import make_dataset
from antrules.model.conditions import Condition, Operator
from antrules.model.predicates.evaluation import Evaluator, Geography
from antrules.model.predicates.expressions import Call, call, node_count, parts
from antrules.search.genetic.decoding import decode
from antrules.search.genetic.niches import Niche, Population, lack_diversity
from antrules.search.genetic.problem import Encoding
from antrules.search.genetic.ranking import new_desk, select
from antrules.search.genetic.scoring import effectiveness
from antrules.search.genetic.settings import EvolutionSettings, choose_functions
from antrules.search.genetic.terminals import list_terminals
from antrules.search.genetic.trees import Op


def ranked(*rules):
    """Rules are (effectiveness, size, pattern). Returns them in rank order, and their fronts in the given order."""
    given, result, desk = Population.blank(len(rules), 1), Population.blank(len(rules), 1), new_desk(len(rules))
    given.trees["op"] = Op.FLAG
    given.scores[:] = list(rules)
    select(*given, *result, desk)
    return result.scores.tolist(), desk.fronts.tolist()


def mixed_table(n_rows=700):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "a": random.normal(size=n_rows),
            "b": random.integers(-2, 3, n_rows).astype(float),
            "c": random.choice([0.1, 2.5, 1e300, np.inf], n_rows),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 40, n_rows), "D"),
            "size": pd.Categorical(random.choice(["s", "m", "l"], n_rows), ["s", "m", "l"], ordered=True),
            "word": random.choice(["red car", "red bus", "blue car"], n_rows),
            "flag": pd.array(random.random(n_rows) < 0.5, dtype="boolean"),
        }
    )
    return table.mask(random.random(table.shape) < 0.1), random.integers(0, 3, n_rows)


def depth(expression):
    if isinstance(expression, Call):
        return 1 + max(map(depth, expression.arguments))
    return 2 if isinstance(expression, Condition) else 1


def test_the_two_objectives():
    assert effectiveness(8, 3, 10, 30, False) == 0.72
    assert effectiveness(8, 3, 10, 30, True) == pytest.approx(0.72 * 35 / 40)
    schema = make_dataset(pd.DataFrame({"x": [1, 5], "y": ["a", "b"]}), [0, 1]).schema
    rule = call("and", Condition("x", Operator.ABOVE, 3.0), Condition("y", Operator.EQUALS, "a"))
    assert node_count(rule, schema) == 7


def test_only_a_larger_and_weaker_rule_is_dominated():
    assert ranked((0.72, 7, 1), (0.60, 3, 2), (0.70, 9, 3))[1] == [0, 0, 1]


def test_rank_is_by_front_then_crowding_with_repeats_and_useless_rules_last():
    best, smallest, lonely, crowded = (0.9, 21, 1), (0.5, 3, 2), (0.7, 7, 3), (0.55, 5, 4)
    dominated, repeat, useless = (0.6, 9, 5), (0.9, 23, 1), (0.0, 1, 6)
    order, _ = ranked(useless, repeat, crowded, dominated, smallest, lonely, best)
    assert order == [best, smallest, lonely, crowded, dominated, useless, repeat]


def test_only_a_niche_far_below_the_most_diverse_is_boosted():
    assert lack_diversity(np.array([0.9, 0.5, 0.3])).tolist() == [False, False, True]


@pytest.mark.parametrize("weighted", [False, True])
def test_kernels_score_every_child_as_its_printed_form_scores(weighted):
    table, labels = mixed_table()
    weights = np.random.default_rng(1).random(len(table)) + 0.1 if weighted else np.ones(len(table))
    dataset, functions = make_dataset(table, labels, weights), choose_functions("default,arithmetic,text")
    evaluator = Evaluator(dataset.schema, dataset.n_rows, dataset.values, {}, Geography())
    settings = EvolutionSettings("sens_spec", 100, 0, 21, 5, 0.8, 0.3, 0.1, 100)
    terminals = list_terminals(dataset, Geography(), functions)
    encoding = Encoding(dataset, evaluator, terminals, functions, settings, (1.0, 1.0, 3.0))
    niche, weights, checked = Niche(encoding.problem, settings, 1, seed=0), weights * np.where(labels == 2, 3, 1), 0
    for step in [niche.advance] * 4 + [niche.revive] * 4:
        step()
        for tree, score in zip(*niche._members.part(0, 100), strict=True):
            if (predicate := decode(encoding, tree)) is not None:
                fires, own = evaluator.fires(predicate), labels == 1
                expected = np.average(fires[own], weights=weights[own]) * np.average(
                    ~fires[~own], weights=weights[~own]
                )
                assert score["effectiveness"] == pytest.approx(expected, abs=1e-11)
                assert score["size"] <= 21
                checked += 1
    assert checked > 750


def test_the_best_archived_rule_never_gets_worse():
    history = GeneticClassifier(archive_size=1, elitism=0, mutation=0.5, random_state=0).fit(*mixed_table()).history_
    assert history.shape == (101, 3)
    assert (history.diff().iloc[1:] >= 0).all(axis=None)
    assert (history.iloc[-1] > history.iloc[0]).all()


def test_limits_and_the_function_set_hold_for_the_final_rules():
    table, labels = mixed_table()
    learner = GeneticClassifier(["and", "<"], strategy="vote", max_nodes=11, max_depth=3, random_state=0)
    model = learner.fit(table.drop(columns="flag"), labels).model_
    found = [part for predicate in predicates_of(model) for part in parts(predicate)]
    assert {part.operator for part in found if isinstance(part, Condition)} == {"<"}
    assert {part.function.name for part in found if isinstance(part, Call)} <= {"and", "<"}
    assert max(node_count(predicate, model.schema) for predicate in predicates_of(model)) == 7
    assert max(map(depth, predicates_of(model))) == 3
    assert learner.set_params(max_depth=6).fit(table, labels).archive_["nodes"].max() == 11


def test_a_seed_fixes_the_rules_whatever_the_threads_and_the_row_order():
    table, labels = mixed_table(5000)
    learner = GeneticClassifier(generations=5, random_state=3)
    first = learner.fit(table, labels).model_
    assert learner.set_params(n_jobs=2).fit(table[::-1], labels[::-1]).model_ == first
    assert learner.set_params(random_state=4).fit(table, labels).model_ != first
