"""Runs MYRA and Weka on one fold of an ARFF table. Both need `java`, and a class path that the user supplies."""

import math
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

# For each of our learners: MYRA's class, and the name of its results in peers.csv.
MYRA = {
    "cant-miner": ("AntMiner", None),
    "cant-miner2": ("ContinuousAntMiner", "myra-cantminer"),
    "cant-miner-pb": ("PittsburghContinuousAntMiner", "myra-cantminer-pb"),
    "cant-miner-pb-unordered": ("UnorderedPittsburghContinuousAntMiner", None),
    "ant-miner-ma": ("MixedAttributeAntMiner", None),
    "ant-miner-pb-ma": ("PittsburghMixedAttributeAntMiner", None),
    "ant-tree-miner": ("AntTreeMiner", "myra-anttree"),
}
WEKA = {"jrip": "rules.JRip", "part": "rules.PART", "j48": "trees.J48"}


class PeerResult(NamedTuple):
    """A peer that ran out of time has only `seconds`, which is then a lower bound."""

    seconds: float
    accuracy: float = math.nan
    rules: float = math.nan
    conditions: float = math.nan


@contextmanager
def split_arff(path: Path, is_test: np.ndarray) -> Iterator[tuple[str, str]]:
    header, body = re.split(r"(?im)^@data\s*$", path.read_text(encoding="utf-8"))
    header = re.sub(r"(?im)^(@attribute\s.*\s)integer\b.*$", r"\1numeric", header)  # MYRA knows no integers
    rows = np.array([line for line in body.splitlines() if line.strip() and not line.startswith("%")])
    with tempfile.TemporaryDirectory() as folder:
        train, test = Path(folder, "train.arff"), Path(folder, "test.arff")
        for part, chosen in ((train, ~is_test), (test, is_test)):
            part.write_text("\n".join([f"{header}@data", *rows[chosen], ""]), encoding="utf-8")
        yield str(train), str(test)


def myra_output(class_path: str, algorithm: str, train: str, test: str, seed: int, limit: float) -> tuple[str, float]:
    """What MYRA prints, and its own running time, capped at the CPU time of its process."""
    command = ["java", "-cp", class_path, f"myra.algorithm.{algorithm}", "-f", train, "-t", test, "-s", str(seed)]
    before = os.times()
    try:
        output = subprocess.run(command, capture_output=True, text=True, timeout=limit, check=True).stdout
        seconds = figure(output, r"Running time \(seconds\)")
    except subprocess.CalledProcessError:  # it cannot read every ARFF file
        return "", math.nan
    except subprocess.TimeoutExpired:
        output, seconds = "", limit - 1  # less an ample allowance for starting Java
    after = os.times()
    cpu_seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return output, min(seconds, cpu_seconds)


def run_myra(class_path: str, algorithm: str, train: str, test: str, seed: int, limit: float) -> PeerResult:
    output, seconds = myra_output(class_path, algorithm, train, test, seed, limit)
    labels = ("accuracy on test set", "Number of (?:rules|leaf nodes|leaves)", "Total number of terms")
    return PeerResult(seconds, *(figure(output, label) for label in labels))


def run_weka(class_path: str, peer: str, train: str, test: str) -> PeerResult:
    driver = str(Path(__file__).with_name("WekaRun.java"))
    command = ["java", "--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", class_path, driver]
    run = subprocess.run([*command, f"weka.classifiers.{WEKA[peer]}", train, test], capture_output=True, check=True)
    accuracy, rules, seconds = map(float, run.stdout.split()[-3:])
    return PeerResult(seconds, accuracy, rules)


def figure(output: str, label: str) -> float:
    found = re.search(rf"{label}\s*[:=]\s*([\d.]+)", output)
    return float(found[1]) if found else math.nan
