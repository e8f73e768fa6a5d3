"""Each module on a small table whose answers can be worked out from its formula."""

import math

import numpy as np
import pandas as pd
import pytest

from antrules.kernels.streams import seed_stream
from antrules.search.ant_miner import hooks, schemes
from antrules.search.ant_miner.graphs import attribute_walk
from antrules.search.ant_miner.graphs.steps import choose, cross
from antrules.search.ant_miner.pheromone import archives
from antrules.search.ant_miner.pheromone.trails import START, adjust, evaporate, open_tables, trail_of, value_of
from antrules.search.ant_miner.pheromone.updates import deposit_on_measures, max_min_bounds
from antrules.search.ant_miner.recipes.modules import Heuristic, Pruner
from antrules.search.ant_miner.rules.pittsburgh import score_rules
from antrules.search.ant_miner.rules.pruning import prune
from antrules.search.ant_miner.rules.solutions import BEST, NO_TICKET
from antrules.search.ant_miner.table.bins import bin_edges
from antrules.search.ant_miner.tasks.outputs import outputs_task
from antrules.search.shared.quality import Quality, pessimistic_errors, rule_quality
from antrules.search.shared.screening import screened

YES = 1
RUNS = pd.DataFrame({"x": np.arange(1.0, 31)}), ["a"] * 8 + ["b"] * 12 + ["a"] * 10


def close(expected):
    return pytest.approx(expected, abs=1e-6)


QUALITIES = {
    "sens_spec": 0.533333,
    "confidence_coverage": 1.285714,
    "confidence": 0.857143,
    "laplace": 0.777778,
    "accuracy": 0.714286,
    "jaccard": 0.6,
    "f_measure": 0.810811,
    "klosgen": 0.158803,
    "m_estimate": 0.693763,
    "cost": 2.059,
    "relative_cost": 0.0964,
    "pessimistic": 0.661894,
    "kappa": 0.428571,
    "certainty": 0.6,
    "collective_strength": 2.5,
    "precision_recall": 0.571429,
}


@pytest.mark.parametrize("measure", list(Quality))
def test_quality(measure, nominal):
    name = measure.name.lower()
    at = nominal(quality=name)
    at.draw_up("normal")
    prune(at.search, at.ant, Pruner.NONE)
    assert (at.draft.quality, at.draft.label) == (close(QUALITIES[name]), YES)
    assert not math.isnan(rule_quality(measure, 0.0, 0.0, 0.0, 0.0, 2))


def test_entropy_heuristic(nominal):
    at = nominal()
    values, terms = at.heuristic(), [at.vertex(value) for value in ("sunny", "overcast", "hot", "normal", "false")]
    assert values.sum() == close(1.940346)
    assert values[terms] == close([0.029049, 1, 0, 0.408327, 0.188722])


@pytest.mark.parametrize(
    ("heuristic", "expected"),
    [
        ("density", [3 / 5, 1, 1 / 2, 6 / 7, 3 / 4]),
        ("class_density", [2 / 5, 1, 1 / 2, 6 / 7, 3 / 4]),
        ("laplace", [3 / 7, 5 / 6, 1 / 2, 7 / 9, 7 / 10]),
        ("none", [1] * 5),
        (lambda tp, fp, fn, tn: tp - fp, [0, 4, 0, 5, 4]),
    ],
)
def test_other_heuristics(nominal, heuristic, expected):
    at = nominal(heuristic=heuristic, label=YES)
    assert at.heuristic()[[at.vertex(value) for value in ("sunny", "overcast", "hot", "normal", "false")]] == close(
        expected
    )


def test_correlation(nominal):
    at = nominal(heuristic="correlation", label=YES)
    assert at.heuristic(at.search.graph.rows[at.vertex("normal")], Heuristic.CORRELATION)[at.vertex("false")] == close(
        2 / 3
    )


def deposited(at, *values):
    at.draw_up(*values)
    prune(at.search, at.ant, Pruner.NONE)
    at.store()
    at.progress.best_deposit = at.draft.quality
    hooks.reinforce(at.search.layout, at.search, BEST, at.draft.quality)
    return at.pheromone()[[at.vertex(values[0]), at.vertex("rainy")]]


@pytest.mark.parametrize(
    ("update", "expected"),
    [
        ("normalised", [0.145570, 0.094937]),
        ("gated", [0.145570, 0.094937]),
        ("ant_miner3", [0.121765, 0.097582]),
        ("contrast", [31 / 166, 15 / 166]),
        ("acs", [0.09 + 0.8 / 15, 0.1]),
        ("max_min", [16 / 15, 16 / 15]),
    ],
)
def test_updates(nominal, update, expected):
    assert deposited(nominal(update=update), "normal") == close(expected)


def test_contrast_punishes_a_poor_rule(nominal):
    assert deposited(nominal(update="contrast", label=0), "normal") == close([1 / 91, 10 / 91])


@pytest.mark.parametrize(("value", "deposits"), [("sunny", False), ("normal", True)])
def test_the_gate_withholds_pheromone_but_keeps_the_rule(nominal, value, deposits):
    at = nominal(update="gated", label=YES)
    at.search.solutions.heads["ticket"] = NO_TICKET
    at.draw_up(value)
    prune(at.search, at.ant, Pruner.NONE)
    at.store(2)
    schemes._update(at.search, at.ant)
    assert at.search.solutions.heads[BEST, 0].quality == at.draft.quality > 0
    assert (np.ptp(at.pheromone()) > 0) == deposits


def test_edges_levels_and_measures_have_their_own_pheromone(nominal):
    at = nominal(graph="level", covering="pittsburgh", quality="dynamic")
    at.draft.table, at.draft.measure = 1, Quality.SENS_SPEC
    deposited(at, "normal", "false")
    after_normal = at.pheromone(at.vertex("normal"), table=1)
    assert after_normal.argmax() == at.vertex("false")
    assert np.ptp(at.pheromone(at.vertex("normal"), table=0)) == np.ptp(at.pheromone(at.vertex("high"), table=1)) == 0
    for _ in range(40):
        deposit_on_measures(at.search, BEST, at.draft.quality)
    assert value_of(at.search.measure_trails, 0, Quality.SENS_SPEC) > 10 * value_of(
        at.search.measure_trails, 0, Quality.COST
    )


def test_max_min_bounds():
    assert max_min_bounds(0.8 / 5, 0.9, 11.0, 5.5) == close((0.111300, 1.6))


def test_the_local_update_wears_pheromone_down(nominal):
    at = nominal(colony="acs")
    raised, at.progress.local_evaporation = deposited(at, "normal")[0], 0.1
    cross(at.search, at.ant, trail_of(at.search.trails, 0, START), at.vertex("normal"))
    assert at.pheromone()[at.vertex("normal")] == close(0.9 * raised + 0.01)


def test_q0_is_the_chance_of_the_greedy_move(nominal):
    at = nominal()
    at.progress.q0, weights = 0.6, np.array([1.0, 3.0])
    assert np.mean([choose(at.search, at.ant, weights) for _ in range(3000)]) == pytest.approx(
        0.6 + 0.4 * 0.75, abs=0.02
    )


def test_the_dynamic_colony_explores_more_as_it_stagnates(nominal):
    at = nominal(colony="dynamic")
    at.progress.stagnation = 5
    assert schemes._goes_on(at.search)
    assert (at.progress.q0, at.progress.local_evaporation) == close((0.45, 0.3))
    at.progress.stagnation = 21
    assert not schemes._goes_on(at.search)


@pytest.mark.parametrize(
    ("settings", "n_iterations"),
    [({}, 10), ({"colony": "population"}, 12), ({"colony": "population", "covering": "pittsburgh"}, 23)],
)
def test_a_colony_that_repeats_itself_stops(nominal, settings, n_iterations):
    at = nominal(**settings)
    at.search.solutions.heads["ticket"] = NO_TICKET
    at.draw_up("normal")
    prune(at.search, at.ant, Pruner.NONE)
    for _ in range(n_iterations - 1):
        at.store(2)
        assert schemes._update(at.search, at.ant)
    at.store(2)
    assert not schemes._update(at.search, at.ant)


@pytest.mark.parametrize(
    ("pruner", "kept", "quality"),
    [
        ("greedy", ["sunny", "high"], 3 / 5),
        ("greedy_fixed", ["sunny", "high"], 3 / 5),
        ("hybrid", ["sunny", "high"], 3 / 5),
        ("confidence", ["hot", "sunny"], 2 / 5),
        ("backtrack", ["hot", "sunny"], 2 / 5),
        ("best_prefix", ["hot", "sunny"], 2 / 5),
        ("none", ["hot", "sunny", "high"], 2 / 5),
    ],
)
def test_pruners(nominal, pruner, kept, quality):
    at = nominal()
    at.progress.hybrid_terms = 5
    at.draw_up("hot", "sunny", "high")
    prune(at.search, at.ant, Pruner[pruner.upper()])
    assert (at.drafted(), at.draft.quality, at.draft.label) == (kept, close(quality), 0)


def test_the_hybrid_pruner_never_keeps_a_term_without_gain(nominal):
    at = nominal()
    at.progress.hybrid_terms = 2
    for _ in range(10):
        at.draw_up("hot", "sunny", "high")
        prune(at.search, at.ant, Pruner.HYBRID)
        assert at.drafted() == ["sunny", "high"]


def test_the_hybrid_pruner_picks_its_length_from_the_best_rule(nominal):
    at = nominal(pruner="hybrid", hybrid_terms="auto")
    at.search.solutions.heads["ticket"] = NO_TICKET
    at.draw_up("sunny", "high")
    at.store(2)
    schemes._update(at.search, at.ant)
    assert at.progress.hybrid_terms == 4


@pytest.mark.parametrize(
    ("column", "settings", "expected"),
    [
        ("humidity#", {"continuous": "mdl"}, (-np.inf, 82.5)),
        ("temp#", {"continuous": "entropy"}, (84, np.inf)),
        ("temp#", {"continuous": "entropy", "min_cases": 2}, (-np.inf, 70.5)),
        (
            "humidity#",
            {"continuous": "laplace", "min_cases": 2, "class_choice": "per_ant", "label": YES},
            (-np.inf, 82.5),
        ),
        (
            "humidity#",
            {"continuous": "discrimination", "min_cases": 2, "class_choice": "per_ant", "label": YES},
            (-np.inf, 90.5),
        ),
    ],
)
def test_intervals(bench, weather, column, settings, expected):
    assert bench(weather[[column]], weather.play, **settings).interval() == expected


def test_mdl_accepts_two_cuts(bench):
    assert bench(*RUNS, continuous="mdl").interval() == (8.5, 20.5)
    assert bench(*RUNS, continuous="entropy").interval() == (20.5, np.inf)


@pytest.mark.parametrize("by_mdl", [True, False])
def test_bins(bench, weather, by_mdl):
    def edges(at):
        return {
            column: list(ranks)
            for column, ranks in bin_edges(at.search.ranks, at.search.rows, np.array([0]), by_mdl).items()
        }

    assert edges(bench(*RUNS)) == {0: [0, 8, 20, 30]}
    assert edges(bench(weather[["humidity#" if by_mdl else "temp#"]], weather.play)) == {}


def test_the_mixed_kernel_favours_the_bin_that_was_used(bench):
    at = bench(*RUNS, continuous="kernel")
    areas = at.search.layout.mixture.areas
    assert areas.sum(axis=1) == close([1, 1, 1])
    assert areas[0, 0] == close(0.5 * (1 + math.erf((8.5 - 4.5) / np.arange(1, 9).std() / math.sqrt(2))))
    at.load([1])
    at.store()
    hooks.reinforce(at.search.layout, at.search, BEST, 1.0)
    assert at.pheromone() == close((areas.sum(axis=0) + areas[1]) / 4)


def test_pessimistic_list_quality(nominal):
    assert [pessimistic_errors(size, errors) / size for size, errors in ((4, 0), (7, 1), (7, 3))] == close(
        [0.292893, 0.338106, 0.626605]
    )
    for list_quality, expected in (("pessimistic", 0.517644), ("accuracy", 10 / 14)):
        at = nominal(covering="pittsburgh", list_quality=list_quality)
        at.draw_up("normal")
        prune(at.search, at.ant, Pruner.NONE)
        at.store()
        assert score_rules(at.search, at.ant, BEST, True) == close(expected)


def test_an_attribute_walk_draws_open_vertices_by_their_present_pheromone(nominal):
    ant = nominal(graph="attribute", colony="population")
    trails, ant.ant.heuristics[:] = ant.search.trails, [1, 0, 1, 1, 1]
    open_tables(trails, 1)
    seed_stream(ant.ant.stream, 0, 0)
    for change in (lambda: None, lambda: adjust(trails, 0, 1, 9, 0, 1e9), lambda: adjust(trails, 0, 2, 4, 0, 1e9)):
        for step in (change, lambda: evaporate(trails, 1, 0, 2 * trails.initial)):
            step()
            draws = [attribute_walk._draw_vertex(ant.search, ant.ant, 0) for _ in range(1500)]
            odds = ant.pheromone() * ant.ant.heuristics
            assert np.bincount(draws, minlength=5) / 1500 == pytest.approx(odds / odds.sum(), abs=0.04)


def test_archive():
    assert archives.new_archives(1, 10).rank_weights[:2] == close([0.782393, 0.114350])
    archive = archives.new_archives(1, 3)
    for quality, value in ((0.2, 5.0), (0.9, 1.0), (0.5, 1.0), (0.2, 9.0), (0.4, 3.0)):
        archives.offer(archive, 0, quality, value, 0.0, 4)
    weights = archive.rank_weights
    assert list(archive.values[0]) == [1, 1, 3]
    assert archive.deviations[0] == close([0.6795, 0.6795, 0.6795 * 2])
    odds = np.array([weights[0] / 2, 0, weights[2], 4 * 0.05099 / 2])
    assert archive.value_odds[0] == close(odds / odds.sum())


def test_the_dag_has_a_group_for_each_category_and_two_for_each_number(bench):
    table = RUNS[0].assign(side=["left", "right"] * 15)
    layout = bench(table, RUNS[1], graph="dag").search.layout
    assert (layout.n_groups, layout.mean_group_size) == (6, close(np.mean([3, 3, 2, 3, 3, 3])))


def test_negation_adds_terms_only_for_three_or_more_values(nominal):
    assert nominal(negation=True).search.graph.vertices["negated"].sum() == 6


def test_the_chi_square_filter(bench, weather):
    kept = screened(bench(weather.iloc[:, :4], weather.play).dataset, 2)
    assert [column.name for column in kept.schema.columns] == ["outlook", "humidity"]


@pytest.mark.parametrize(("is_regression", "expected"), [(True, 0.59 * (1 - 2 / 38) + 0.41 * 4 / 6), (False, 18.0)])
def test_quality_for_numbers(bench, is_regression, expected):
    answers = np.array([[1.0], [2.0], [2.0], [3.0], [10.0], [12.0]])
    table = pd.DataFrame({"group": list("aaaabb"), "x": np.arange(6.0)})
    at = bench(table, list("aaaaab"), task=outputs_task(answers, is_regression), continuous="entropy")
    rows = at.search.graph.rows[0]
    assert hooks.assess(at.search.task, at.search, at.ant, rows, rows, 1)[0] == close(expected)
