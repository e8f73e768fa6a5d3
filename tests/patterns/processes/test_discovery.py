import math
from collections import Counter
from itertools import permutations, product
from random import Random

import pytest

from antrules.errors import InputError
from antrules.patterns import discover_process
from antrules.patterns.processes.nets import PetriNet, Transition
from antrules.patterns.processes.replay import Player


def labels(model):
    return [transition.label for transition in model.net.transitions if transition.label]


def assert_sound(net):
    """From the definition: safe, always able to end, ending cleanly, and with no dead transition."""
    markings, links, fired = [frozenset([net.source])], set(), set()
    for marking in markings:
        assert net.sink not in marking or len(marking) == 1
        for transition in net.transitions:
            if marking >= set(transition.inputs):
                rest = marking - set(transition.inputs)
                assert rest.isdisjoint(transition.outputs)
                after = rest.union(transition.outputs)
                links.add((marking, after))
                fired.add(transition)
                if after not in markings:
                    markings.append(after)
    can_end = {frozenset([net.sink])}
    while more := {before for before, after in links if after in can_end} - can_end:
        can_end |= more
    assert can_end == set(markings)
    assert fired == set(net.transitions)


def irregular_cases(n_cases, seed):
    """One of two openings, then tests in any order and number."""
    random = Random(seed)
    openings = random.choices("ab", k=n_cases)
    return [["s", opening, *random.choices("mnop", k=random.randint(1, 9)), "q", "e"] for opening in openings]


def interleaved(random, branches):
    branches = [list(branch) for branch in branches if branch]
    steps = []
    while branches:
        steps.append(random.choice(branches).pop(0))
        branches = [branch for branch in branches if branch]
    return steps


def four_choices(random):
    return interleaved(random, [[branch + random.choice("12")] for branch in "ABCD"])


def four_long_branches(random):
    return interleaved(random, [[f"{branch}<", branch + random.choice("12"), f"{branch}>"] for branch in "ABCD"])


def four_uneven_choices(random):
    return interleaved(random, [[branch + random.choices("123", [80, 15, 5])[0]] for branch in "ABCD"])


def four_choices_done_again(random):
    again = ["again", *four_choices_done_again(random)] if random.random() < 0.25 else []
    return four_choices(random) + again


def ward_cases(n_cases, seed):
    """Everyone registers once and may get one drip, at any point among the tests."""
    random = Random(seed)
    cases = []
    for _ in range(n_cases):
        steps = random.choices("mnop", k=random.randint(2, 9))
        steps.insert(random.choice([0] * 9 + [1]), "register")
        if random.random() < 0.6:
            steps.insert(random.randint(2, len(steps)), "drip")
        cases.append(steps)
    return cases


def test_the_worked_example():
    model = discover_process(["abcd", "acbd", "aefg", "aefefg"])
    assert model.patterns.values.tolist() == [["a -> e -> f -> g", "e -> f", 2], ["a -> {b || c} -> d", "", 2]]
    assert (model.method, model.fitness, model.precision) == ("exact", 1, 32 / 33)
    # Six states, the source, the sink, and four places inside the block.
    assert model.net.n_places == 12
    uses = {transition.label: transition.uses for transition in model.net.transitions}
    assert (uses["a"], uses["b"], uses["f"]) == (4, 2, 3)


@pytest.mark.parametrize(
    ("log", "accepted", "rejected"),
    [
        pytest.param(["abc", "abbc"], ["abbbbc"], ["ac"], id="short loop"),
        pytest.param(["abcde", "abcdbcde"], ["abcdbcdbcde"], ["abcbcde"], id="long loop"),
        pytest.param(["abccdbcde"], ["abcdbcccde"], ["abdbcde"], id="nested loops"),
        pytest.param(["abac"], [], ["ac", "ababac"], id="duplicate tasks"),
        pytest.param(["acd", "bce"], [], ["ace", "bcd"], id="non-free choice"),
        pytest.param(["amnopd", "amonpd", "bmnope"], [], ["amnope", "bmnopd"], id="long-distance dependency"),
        pytest.param(["sabce", "scbae"], ["sbace"], ["sabe"], id="concurrency"),
        pytest.param(["", "a"], [], ["aa"], id="empty trace"),
    ],
)
@pytest.mark.parametrize("copies", [1, 50])
def test_constructs(log, accepted, rejected, copies):
    model = discover_process(log * copies)
    assert all(map(model.accepts, log + accepted))
    assert not any(map(model.accepts, rejected))
    assert_sound(model.net)


def test_a_duplicate_task_has_two_transitions():
    assert labels(discover_process(["abac"])) == list("abac")


def test_wide_concurrency_stays_one_block():
    random = Random(0)
    model = discover_process([["start", *random.sample("abcdefghijkl", 12), "end"] for _ in range(200)])
    assert (len(labels(model)), model.held_out_fitness) == (14, 1)


@pytest.mark.parametrize("seed", range(60))
def test_exact_nets_are_sound_and_fit_their_log(seed):
    random = Random(seed)
    log = [random.choices("abc", k=random.randint(0, 8)) for _ in range(random.randint(1, 10))]
    model = discover_process(log, exact=True)
    assert model.fitness == 1
    assert_sound(model.net)


@pytest.mark.parametrize("limit", [None, 12, 20])
def test_an_irregular_log_gets_a_small_sound_net_that_fits_new_cases(limit):
    log = irregular_cases(400, seed=0)
    model = discover_process(log, max_transitions=limit)
    assert model.method == "generalised"
    assert len(model.net.transitions) <= (limit or 30)
    assert model.replay(irregular_cases(200, seed=1)).fitness > 0.9
    assert not model.accepts("esaq")
    assert_sound(model.net)
    assert discover_process(log[::-1], max_transitions=limit).net == model.net


@pytest.mark.parametrize("seed", range(8))
def test_generalised_nets_of_random_logs_are_sound_and_within_the_limit(seed):
    random = Random(seed)
    log = [random.choices("abcdef", [9, 5, 3, 2, 1, 1], k=random.randint(0, 7)) for _ in range(60)]
    net = discover_process(log, max_transitions=5 + 2 * seed).net
    assert len(net.transitions) <= 5 + 2 * seed
    assert_sound(net)


@pytest.mark.parametrize("block", [four_choices, four_long_branches, four_uneven_choices, four_choices_done_again])
def test_concurrent_branches_with_choices_fit_new_cases_and_skip_no_step(block):
    random = Random(0)
    cases = [["start", *block(random), "end"] for _ in range(300)]
    model = discover_process(cases[:200])
    assert model.method == "concurrent blocks"
    assert model.replay(cases[200:]).fitness >= 0.95
    for case in cases[200:230]:
        assert not any(model.accepts(case[:at] + case[at + 1 :]) for at in range(len(case)))
    assert_sound(model.net)


def test_a_choice_before_a_concurrent_block_still_decides_the_one_after_it():
    random = Random(0)
    model = discover_process([[way, *four_choices(random), f"{way} ends"] for way in "xy" * 100])
    steps = four_choices(random)
    assert model.accepts(["x", *steps, "x ends"])
    assert not model.accepts(["x", *steps, "y ends"])


def test_many_optional_branches_replay_without_listing_their_states():
    random = Random(0)
    log = [["start", *random.sample("abcdefghijklmnopqrstuvwx", random.randint(8, 16)), "end"] for _ in range(40)]
    model = discover_process(log)
    assert model.fitness == 1
    assert not model.accepts(["start", "a", "a", "end"])


@pytest.mark.parametrize("limit", [None, 14])
def test_a_step_that_happens_once_can_be_neither_skipped_nor_repeated(limit):
    model = discover_process(ward_cases(300, seed=0), max_transitions=limit)
    new_cases = ward_cases(100, seed=1)
    assert model.replay(new_cases).fitness > 0.85
    for case in new_cases:
        assert not model.accepts([step for step in case if step != "register"])
        for step in {"register", "drip"}.intersection(case):
            assert not any(model.accepts([*case[:at], step, *case[at:]]) for at in range(len(case) + 1))
    assert_sound(model.net)


def test_a_loop_within_a_repetition_does_not_become_a_shortcut():
    model = discover_process(["dacddac"], exact=True)
    assert model.accepts("ddac")
    assert not model.accepts("d")


def test_precision_counts_ending_too_early():
    steps = (Transition("a", (0,), (2,)), Transition("b", (2,), (1,)))
    shortcut = Transition(None, (2,), (1,))
    assert Player(PetriNet(3, steps)).conformance(Counter(["ab"])).precision == 1
    assert Player(PetriNet(3, (*steps, shortcut))).conformance(Counter(["ab"])).precision == 3 / 4


def test_noise_does_not_hide_a_long_distance_dependency():
    random = Random(0)
    noise = [random.choices("abmnopde", k=6) for _ in range(25)]
    model = discover_process(["amnopd", "bmnope"] * 200 + noise)
    assert model.accepts("amnopd")
    assert not model.accepts("amnope")
    assert len(model.net.transitions) < 20


def test_measures_on_another_log():
    model = discover_process(["ab", "ac"])
    assert model.replay(["ab", "ab", "ax", "b"]) == (0.5, 9 / 12)
    assert discover_process(["ab", "ab", "ab", "ac"]).held_out_fitness == 0.5


def test_rare_patterns_and_activities_can_be_ignored():
    log = ["abc"] * 8 + ["axbc", "ac"]
    assert discover_process(log, min_support=0.2).fitness == 0.8
    model = discover_process(log, min_activity_support=2)
    assert (model.activities, model.fitness) == (["a", "b", "c"], 1)


def test_an_empty_log_gives_an_empty_net():
    model = discover_process([])
    assert labels(model) == []
    assert math.isnan(model.fitness)
    assert math.isnan(model.held_out_fitness)


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"exact": True, "max_states": 5}, "over 5 states; raise min_support"),
        ({"exact": True, "max_transitions": 5}, "raise max_transitions"),
        ({"max_transitions": 2}, "raise max_transitions"),
        ({"max_transitions": 0}, "max_transitions must"),
        ({"min_support": 1000}, "lower min_support"),
        ({"min_support": 1.5}, "min_support must"),
        ({"min_activity_support": 1000}, "lower min_activity_support"),
    ],
)
def test_limits_stop_with_advice(settings, advice):
    with pytest.raises(InputError, match=advice):
        discover_process([*permutations("abcd", 3), *product("ab", repeat=4)], **settings)
