"""Every command on generated inputs, from its start to its exit.

python benchmarks/commands.py tables [--algorithm NAME]   fit, report, predict and the rest, on each shape
python benchmarks/commands.py miners                      each miner, on an input and on ten times as much
python benchmarks/commands.py first                       each family's first run, which compiles, and its second
"""

import argparse
import os
import tempfile

import numpy as np
import pandas as pd
from command_time import command_seconds
from PIL import Image
from shapes import SHAPES, answers_for, generate

FAMILIES = (
    *("antrules", "cant-miner-pb", "ant-miner-ma", "ant-miner-plus", "ant-miner-reg", "mulam"),
    *("c45", "ant-tree-miner", "prism", "fuzzy", "genetic"),
)


def seconds(command: str, cache: str | None = None) -> float:
    return command_seconds(*command.split(), cache=cache)


def write_table(algorithm: str, shape: str) -> str:
    """Returns the command that fits it."""
    table, score = generate(*SHAPES[shape])
    answers = pd.DataFrame(answers_for(algorithm, score, SHAPES[shape][2]))
    table.join(answers).to_csv("table.csv", index=False)
    return f"fit table.csv --algorithm {algorithm} -o m.json " + " ".join(f"--target {name}" for name in answers)


def tables(algorithm: str) -> dict:
    seconds(write_table(algorithm, "usual"))
    return {
        shape: {
            "fit": seconds(fit := write_table(algorithm, shape)),
            "fit --report": seconds(f"{fit} --report r.html"),
            "predict": seconds("predict m.json table.csv"),
            "evaluate": seconds("evaluate m.json table.csv"),
            "show": seconds("show m.json"),
            "export": seconds("export m.json"),
        }
        for shape in SHAPES
    }


def write_events(scale: int) -> list[str]:
    """Returns a command for each miner."""
    chance, n_cases = np.random.default_rng(0), 2000 * scale
    steps = np.sort(chance.integers(20, size=(n_cases, 10)) + chance.random((n_cases, 10)), axis=1).astype(int)
    steps[:, 4:6] = chance.permuted(steps[:, 4:6], axis=1)
    cases = {"sequence": np.arange(n_cases).repeat(10), "time": np.tile(np.arange(10), n_cases)}
    pd.DataFrame(cases | {"item": [f"step{step}" for step in steps.ravel()]}).to_csv("events.csv", index=False)

    hours = 24 * np.arange(100 * scale).repeat(20) + chance.uniform(0, 23, 2000 * scale)
    starts = pd.Timestamp("2020-01-01") + pd.to_timedelta(hours, unit="h").round("s")
    uses = {"label": chance.choice(list("abcdefghij"), len(starts)), "start": starts}
    pd.DataFrame(uses | {"end": starts + pd.Timedelta(minutes=40)}).to_csv("uses.csv", index=False)

    parts, verdicts = ["screen", "battery", "price", "strap", "software"], ["great", "awful", "fine", "not good"]
    posts = (f"The {chance.choice(parts)} is {chance.choice(verdicts)} after {day} days." for day in range(n_cases))
    pd.Series(posts, name="post").to_csv("posts.csv", index=False)

    side = round(16 * scale**0.5)
    patches = np.kron(chance.integers(200, size=(side, side, 3)), np.ones((32, 32, 1), int))
    Image.fromarray((patches + chance.integers(30, size=patches.shape)).astype(np.uint8)).save("image.png")
    return [
        "sequences events.csv --min-support 1%",
        "intervals uses.csv --min-support 10%",
        "process events.csv --case sequence --activity item --time time",
        "aspects posts.csv",
        "contours image.png -o map.png",
    ]


def miners(_: str) -> dict:
    for command in write_events(1):
        seconds(command)
    return {f"{scale}x": {run.split()[0]: seconds(run) for run in write_events(scale)} for scale in (1, 10)}


def first(_: str) -> dict:
    def twice(name: str, command: str) -> dict:
        return {run: seconds(command, cache=f"cache-{name}") for run in ("first", "second")}

    fits = {name: twice(name, write_table(name, "usual") + " --folds 0") for name in FAMILIES}
    return fits | {(name := command.split()[0]): twice(name, command) for command in write_events(1)}


def main() -> None:
    parts = {part.__name__: part for part in (tables, miners, first)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--algorithm", default="antrules")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        print(pd.DataFrame(parts[options.part](options.algorithm)).T.to_string(float_format="{:.1f}".format))


if __name__ == "__main__":
    main()
