"""Process discovery beside pm4py's inductive miner.

    python benchmarks/process.py LOG_OR_FOLDER...

It ends with generated logs of four concurrent branches, each with a choice, whose true net is known.

pm4py (AGPL) is needed here and nowhere else. All nets are measured by the same replay. pm4py also loads each
of our PNML files and, for the small nets, confirms that it is sound.
"""

import argparse
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path
from random import Random

import pm4py
from pm4py.algo.analysis.woflan import algorithm as woflan
from pm4py.objects.log.obj import Event, EventLog, Trace

from antrules.export import to_pnml
from antrules.patterns import discover_process, read_log
from antrules.patterns.processes.nets import PetriNet, Transition
from antrules.patterns.processes.replay import Player

LEAST_HELD_OUT_FITNESS = 0.7
MOST_TRANSITIONS = 150
LEAST_NEW_CASES_ACCEPTED = 0.95
BRANCHES = {
    "one of two steps": lambda random: [random.choice("12")],
    "one of three, at 80:15:5": lambda random: random.choices("123", [80, 15, 5]),
    "a choice between two fixed steps": lambda random: ["open", random.choice("12"), "close"],
    "two choices in a row": lambda random: [random.choice("12"), random.choice("345")],
}


def timed(function, *arguments, **settings):
    start = time.perf_counter()
    return function(*arguments, **settings), time.perf_counter() - start


def ours(traces, exact):
    model, seconds = timed(discover_process, traces, exact=exact)
    return model.net, seconds


def inductive(traces, noise):
    log = EventLog([Trace([Event({"concept:name": name}) for name in trace]) for trace in traces])
    (net, start, end), seconds = timed(pm4py.discover_petri_net_inductive, log, noise_threshold=noise)
    places = [*start, *end, *(net.places - {*start, *end})]
    transitions = tuple(
        Transition(
            transition.label,
            tuple(places.index(arc.source) for arc in transition.in_arcs),
            tuple(places.index(arc.target) for arc in transition.out_arcs),
        )
        for transition in net.transitions
    )
    return PetriNet(len(places), transitions), seconds


MINERS = {
    "default": partial(ours, exact=False),
    "exact": partial(ours, exact=True),
    "inductive, noise 0": partial(inductive, noise=0.0),
    "inductive, noise 0.2": partial(inductive, noise=0.2),
}


def soundness(net):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "net.pnml")
        path.write_text(to_pnml(net), encoding="utf-8")
        loaded, start, end = pm4py.read_pnml(str(path))
    assert Counter(step.label for step in loaded.transitions) == Counter(step.label for step in net.transitions)
    if len(net.transitions) > MOST_TRANSITIONS:
        return "not checked"
    return "yes" if woflan.apply(loaded, start, end, parameters={"print_diagnostics": False}) else "NO"


def compare(path):
    """Print a row for each miner, and return whether the default meets its targets."""
    traces = read_log(path)
    means = {}
    met = True
    for name, miner in MINERS.items():
        held_out = Player(miner(traces[::2])[0]).fitness(Counter(traces[1::2]))  # this also warms up
        net, seconds = miner(traces)
        fitness, precision = Player(net).conformance(Counter(traces))
        means[name] = 2 * held_out * precision / (held_out + precision)
        sound = "" if name.startswith("inductive") else soundness(net)
        print(
            f"| {path.name.partition('.')[0]} | {name} | {fitness:.3f} | {precision:.3f} | {held_out:.3f} "
            f"| {means[name]:.3f} | {len(net.transitions):,} | {seconds:.3f} | {sound} |",
            flush=True,
        )
        met &= sound != "NO"
        if name == "default":
            met &= held_out >= LEAST_HELD_OUT_FITNESS and len(net.transitions) <= MOST_TRANSITIONS
    return met and all(means["default"] > mean for name, mean in means.items() if name.startswith("inductive"))


def concurrent_case(branch, random):
    branches = [[name + step for step in branch(random)] for name in "ABCD"]
    steps = []
    while branches:
        steps.append(random.choice(branches).pop(0))
        branches = [rest for rest in branches if rest]
    return ["start", *steps, "end"]


def recover(name, n_cases):
    """Print a row for five generated logs, and return whether their nets meet the targets."""
    accepted = []
    n_skipping = 0
    for seed in range(5):
        random = Random(seed)
        model = discover_process([concurrent_case(BRANCHES[name], random) for _ in range(n_cases)])
        new_cases = [concurrent_case(BRANCHES[name], random) for _ in range(200)]
        accepted.append(model.replay(new_cases).fitness)
        n_skipping += sum(model.accepts(case[:at] + case[at + 1 :]) for case in new_cases for at in range(len(case)))
    print(f"| {name} | {n_cases:,} | {min(accepted):.3f} | {n_skipping} |", flush=True)
    return min(accepted) >= LEAST_NEW_CASES_ACCEPTED and not n_skipping


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("logs", type=Path, nargs="+")
    paths = [
        path
        for given in parser.parse_args().logs
        for path in (sorted([*given.glob("*.xes*"), *given.glob("*.csv*")]) if given.is_dir() else [given])
    ]
    print("| Log | Miner | Fitness | Precision | Held-out | Mean | Transitions | Seconds | Sound |")
    print("|---" * 9 + "|")
    missed = [path.name for path in paths if not compare(path)]
    print("\n| Each branch has | Cases | New cases accepted, at least | Accepted with a step skipped |")
    print("|---" * 4 + "|")
    missed += [name for name in BRANCHES for n_cases in (100, 1000) if not recover(name, n_cases)]
    if missed:
        raise SystemExit(f"A target was missed on {', '.join(missed)}.")


if __name__ == "__main__":
    main()
