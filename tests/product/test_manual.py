"""The manual's examples run, its links lead somewhere, and its reference is complete."""

import inspect
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from manual_pages import EXAMPLE, GUIDES, PICTURE, ROOT, TUTORIAL, run_example
from sample_files import POSTS

import antrules
from antrules.cli.main import COMMANDS
from antrules.learners.registry import LEARNERS

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
# The guides take nothing for granted, and the tutorial's own test also checks its results.
TESTED_APART = [*GUIDES, TUTORIAL]
WITH_EXAMPLES = [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8")) and page not in TESTED_APART]
MODULES = (antrules, antrules.export, antrules.patterns, antrules.contours)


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
def test_the_examples_run(page, samples, monkeypatch):
    monkeypatch.syspath_prepend(samples)
    monkeypatch.delitem(sys.modules, "scoring", raising=False)
    names = given_names(page)
    for example in EXAMPLE.finditer(page.read_text("utf-8")):
        run_example(example, names)


@pytest.mark.filterwarnings("error::antrules.DataWarning", "error::antrules.NeedWarning")
@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_a_guide_runs_in_an_empty_folder_and_makes_what_it_shows(guide, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = guide.read_text("utf-8")
    names = {}
    for example in EXAMPLE.finditer(text):
        printed = run_example(example, names)
        if example["shown"] is not None:
            assert example["shown"] and printed, example["code"]
    assert [picture for picture in PICTURE.findall(text) if not Path(Path(picture).name).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings], anchor


def test_the_reference_names_everything_public():
    reference, commands = ((ROOT / "docs" / name).read_text("utf-8") for name in ("api.md", "commands.md"))
    assert [name for module in MODULES for name in module.__all__ if not re.search(rf"`{name}\b", reference)] == []
    parameters = {parameter for name in LEARNERS for parameter in antrules.make_learner(name).get_params()}
    assert [parameter for parameter in parameters if f"`{parameter}`" not in reference] == []
    assert [command for command in COMMANDS if f"`{command}`" not in commands] == []


def test_the_site_shows_the_docstring_of_everything_public():
    pages = "".join(page.read_text("utf-8") for page in (ROOT / "docs" / "reference").glob("*.md"))
    public = {f"{module.__name__}.{name}" for module in MODULES for name in module.__all__}
    assert set(re.findall(r"(?m)^::: (.*)", pages)) == public


def test_every_public_estimator_and_function_is_called_in_an_example():
    examples = [example for page in PAGES for example in EXAMPLE.finditer(page.read_text("utf-8"))]
    called = {name for example in examples for name in re.findall(r"(\w+)\(", example["code"])}
    public = {name: getattr(module, name) for module in MODULES for name in module.__all__}
    wanted = {name for name, member in public.items() if inspect.isfunction(member) or hasattr(member, "fit")}
    assert wanted - called == set()
