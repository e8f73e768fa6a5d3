"""The trace, the callback, and a researcher's own functions."""

import pickle
from types import FunctionType

import numpy as np
import pandas as pd
import pytest
from mixed_tables import mixed_table
from scipy.stats import entropy

from antrules import AntMinerClassifier, InputError, StreamAntMinerClassifier, compare, make_learner
from antrules.export import plot_trace
from antrules.kernels.formulas import call_formula, formula_address

COUNTS = ("tp", "fp", "fn", "tn")


def fit(variant, seed=3, **settings):
    return AntMinerClassifier(variant, random_state=0, **settings).fit(*mixed_table(seed))


@pytest.mark.parametrize(
    ("variant", "settings"),
    [
        ("ant-miner", {}),
        ("ant-miner-cc", {}),
        ("mu-ant-miner", {"iterations": 8}),
        ("ant-miner-plus", {"n_ants": 30, "iterations": 8}),
        ("cant-miner-pb", {"iterations": 30, "n_jobs": 2}),
        ("ant-miner-ma", {"iterations": 8}),
    ],
)
def test_a_trace_describes_the_run_without_changing_it(variant, settings):
    plain = fit(variant, **settings)
    traced = pickle.loads(pickle.dumps(fit(variant, trace=True, **settings)))
    assert plain.trace_ is None
    assert traced.model_ == plain.model_
    iterations, ants, trails = traced.trace_
    pd.testing.assert_frame_equal(iterations[plain.history_.columns], plain.history_)
    qualities = ants.groupby(["search", "iteration"])["quality"]
    assert np.allclose(qualities.mean(), iterations["mean_quality"])
    assert iterations.groupby("search")["ants"].max().sum() == len(ants)
    assert iterations[["diversity", "entropy"]].stack().between(0, 1 + 1e-9).all()
    assert trails["share"].between(0, 1).all()
    assert trails["term"].str.contains("colour").any()
    assert len(plot_trace(traced.trace_).axes) == 3


def test_the_first_deposit_and_the_convergence_are_in_the_trace(weather):
    learner = AntMinerClassifier("ant-miner", min_cases=2, trace=True, random_state=0)
    iterations, ants, trails = learner.fit(weather.iloc[:, :4], weather.play).trace_
    first = trails.query("search == 1 and iteration == 1")
    n_used = ants["n_terms"][0]
    shares = np.array([1 + ants["quality"][0]] * n_used + [1] * (10 - n_used))
    shares /= shares.sum()
    assert first["term"].iloc[-1] == "(each other)"
    assert first["pheromone"].to_numpy() == pytest.approx(shares[: n_used + 1])
    assert iterations["entropy"][0] == pytest.approx(entropy(shares, base=10))
    last = iterations.query("search == 1").iloc[-1]
    assert last["diversity"] == 0.1
    assert last["entropy"] < iterations["entropy"][0]


@pytest.mark.parametrize("variant", ["cant-miner2", "cant-miner-pb", "ant-miner-mbc"])
def test_a_callback_stops_the_fit_with_the_best_so_far(variant):
    seen = []

    def watch(iteration):
        seen.append(iteration)
        return iteration.iteration == 4

    learner = fit(variant, callback=watch)
    assert [iteration.iteration for iteration in seen] == learner.history_["iteration"].tolist() == [1, 2, 3, 4]
    assert set(seen[-1].trails["iteration"]) == {4}
    assert learner.model_.n_conditions > 0


def test_a_stopped_search_still_prunes_its_best_rule():
    stopped = fit("ant-miner-cc", callback=lambda iteration: iteration.iteration == 5).model_
    assert stopped.rules[0].conditions == fit("ant-miner-cc", n_ants=5).model_.rules[0].conditions


def test_a_callback_keeps_its_own_error_and_the_time_limit():
    with pytest.raises(ZeroDivisionError):
        fit("cant-miner2", callback=lambda _: 1 / 0)
    with pytest.raises(InputError, match="callback must be a function"):
        fit("cant-miner2", callback="print")
    assert len(fit("cant-miner-pb", iterations=10**6, stagnation=10**6, max_time=0.2, trace=True).history_) < 10**6


def test_other_tasks_are_traced():
    table, labels = mixed_table(0)
    paths = pd.Series(np.where(table.colour == "red", "warm/red", "other"))
    hierarchy = make_learner("hm-ant-miner", iterations=5, trace=True, random_state=0).fit(table, paths)
    stream = StreamAntMinerClassifier(trace=True, random_state=0).partial_fit(table, labels)
    for learner in (hierarchy, stream):
        assert len(learner.trace_.iterations) == len(learner.history_) > 0


@pytest.mark.parametrize(
    ("variant", "module", "built_in", "function"),
    [
        ("ant-miner", "update", "normalised", lambda pheromone, used, quality: pheromone * (1 + used * quality)),
        ("cant-miner2", "pruner", "greedy", lambda quality, without: without - quality),
        ("ant-miner", "pruner", "backtrack", lambda quality, without, at, n: without - quality if at == n else -1),
        ("cant-miner-pb", "list_quality", "accuracy", lambda errors, n_rows: 1 - errors / n_rows),
    ],
)
def test_own_modules_give_the_runs_of_the_built_in_ones(variant, module, built_in, function):
    own = fit(variant, iterations=20, **{module: function})
    expected = fit(variant, iterations=20, **{module: built_in})
    assert own.model_ == expected.model_
    pd.testing.assert_frame_equal(own.history_, expected.history_)


def test_an_own_update_reaches_every_trail_and_is_told_the_best_and_the_iteration():
    def update(pheromone, used, quality, best, iteration):
        return best if used else iteration + 1

    iterations, _, trails = fit("cant-miner-pb", iterations=3, update=update, trace=True).trace_
    last = trails[trails["iteration"] == 3]
    assert set(last["pheromone"]) == {iterations["best"].iloc[-1], 4.0}


def test_quality_and_list_quality_may_charge_for_size():
    def short(tp, fp, fn, tn, length):
        return tp / (tp + fp) - length

    def two_rules(errors, n_rows, n_rules, n_terms):
        return 1 / (1 + abs(n_rules - 2)) + n_terms * 1e-6

    learner = fit("ant-miner", quality=short, n_ants=30, trace=True)
    assert set(learner.trace_.ants["n_terms"]) <= {0, 1}
    ants = fit("cant-miner-pb", list_quality=two_rules, iterations=3, trace=True).trace_.ants
    assert np.allclose(ants["quality"], two_rules(0, 0, ants["n_rules"], ants["n_terms"]))


def test_a_function_is_compiled_once_until_a_value_that_it_reads_changes():
    weight = 2.0

    def measure(tp, fp, fn, tn):
        return tp - weight * fp

    address = formula_address(measure, COUNTS)
    assert formula_address(FunctionType(measure.__code__, globals(), closure=measure.__closure__), COUNTS) == address
    weight = 3.0
    assert [call_formula(at, 7, 1, 0, 0, 0) for at in (address, formula_address(measure, COUNTS))] == [5, 4]


def test_a_function_of_the_wrong_numbers_is_told_the_right_ones():
    with pytest.raises(InputError, match=r"function of \(pheromone, used, quality\[, best\]\[, iteration\]\)"):
        fit("ant-miner", update=lambda pheromone: pheromone)


def test_tables_name_a_function_plainly():
    def mcc(tp, fp, fn, tn):
        return (tp * tn - fp * fn) / ((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)) ** 0.5

    results = compare({"t": mixed_table(0)}, [AntMinerClassifier("ant-miner", quality=mcc)], folds=2, n_jobs=1).results
    assert set(results["learner"]) == {"AntMinerClassifier(quality=mcc, variant='ant-miner')"}
