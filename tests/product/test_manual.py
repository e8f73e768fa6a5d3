"""The manual's examples run, its links lead somewhere, and its reference is complete."""

import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sample_files import POSTS

import antrules
from antrules.cli.main import COMMANDS, run
from antrules.learners.registry import LEARNERS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"```(python|sh)\n(.*?)```", re.DOTALL)
# The tutorial has a test of its own, which also checks its results.
WITH_EXAMPLES = [page for page in PAGES if BLOCK.search(page.read_text("utf-8")) and page.stem != "tutorial"]


def given_names(page):
    """What the examples take for granted."""
    table = antrules.read_table("loans.csv", ignore="customer_id")
    X, y = table.drop(columns="outcome"), table["outcome"]
    names = {"antrules": antrules, "pd": pd, "posts": POSTS, "model": antrules.load("model.json")}
    if page.stem == "instance-selection":
        X = X[["age", "debt (%)"]]
    if page.stem == "genetic":
        import shapely

        X = X.assign(home=shapely.points(np.random.default_rng(0).random((len(X), 2))))
        names["ports"] = [shapely.box(0, 0, 0.5, 0.5)]
    sessions = [["login", "reset", "pay"], ["login", "pay"]] * 10
    return names | {"X": X, "y": y, "X_test": X, "y_test": y, "sessions": sessions, "labels": ["fraud", "fine"] * 10}


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.stem)
def test_the_examples_run(page, samples, monkeypatch, capsys):
    monkeypatch.syspath_prepend(samples)
    monkeypatch.delitem(sys.modules, "scoring", raising=False)
    names = given_names(page)
    for language, block in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(block, names)
        elif "dask " not in block:  # the tests of the workers start a cluster of their own
            for words in (shlex.split(line, comments=True) for line in block.replace("\\\n", "").splitlines()):
                if words[:1] == ["antrules"]:
                    assert run(words[1:]) == 0, capsys.readouterr().err


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings], anchor


def test_the_reference_names_everything_public():
    reference, commands = ((ROOT / "docs" / name).read_text("utf-8") for name in ("api.md", "commands.md"))
    modules = (antrules, antrules.export, antrules.patterns, antrules.contours)
    assert [name for module in modules for name in module.__all__ if not re.search(rf"`{name}\b", reference)] == []
    parameters = {parameter for name in LEARNERS for parameter in antrules.make_learner(name).get_params()}
    assert [parameter for parameter in parameters if f"`{parameter}`" not in reference] == []
    assert [command for command in COMMANDS if f"`{command}`" not in commands] == []
