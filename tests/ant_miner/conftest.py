"""Routines run as plain Python when called from Python, so these tests reach inside a search without compiling."""

import numpy as np
import pandas as pd
import pytest

from antrules.data.dataset import make_dataset
from antrules.data.frames import as_frame
from antrules.data.targets import make_inputs
from antrules.kernels.bitsets import fingerprint, pack
from antrules.search.ant_miner import hooks
from antrules.search.ant_miner.graphs.heuristic import heuristic_of, interval_for, open_heuristic
from antrules.search.ant_miner.miner import Miner
from antrules.search.ant_miner.pheromone.trails import START, trail_of, weigh
from antrules.search.ant_miner.recipes.recipe import Recipe
from antrules.search.ant_miner.rules.drafting import store_rule
from antrules.search.ant_miner.rules.pruning import load_term_rows, rebuild_covers
from antrules.search.ant_miner.rules.solutions import BEST, begin_solution
from antrules.search.ant_miner.table.decoding import conditions_of
from antrules.search.ant_miner.tasks.classes import classes_task
from antrules.search.shared.crew import Crew
from antrules.search.shared.sorted_rows import NO_CLASS

WEATHER = """sunny hot high false 85 85 no
sunny hot high true 80 90 no
overcast hot high false 83 86 yes
rainy mild high false 70 96 yes
rainy cool normal false 68 80 yes
rainy cool normal true 65 70 no
overcast cool normal true 64 65 yes
sunny mild high false 72 95 no
sunny cool normal false 69 70 yes
rainy mild normal false 75 80 yes
sunny mild normal true 75 70 yes
overcast mild high true 72 90 yes
overcast hot normal false 81 75 yes
rainy mild high true 71 91 no"""


class Bench:
    """One ant at the start of a rule."""

    def __init__(self, table, labels, label=NO_CLASS, weights=None, task=None, **settings):
        self.dataset = make_dataset(table, labels, weights)
        if task:  # the rows of a numeric task all have one class
            self.dataset = make_inputs(as_frame(table), [pd.Series(labels)], weights)[0]
        recipe = Recipe().changed({"min_cases": 1, **settings})
        self.miner = Miner(self.dataset, recipe, task or classes_task(self.dataset.n_classes), 0, Crew())
        self.search, self.ant = self.miner.search, self.miner.ants[0]
        self.draft, self.progress = self.ant.draft[0], self.search.progress[0]
        self.draft.label, self.draft.has_fixed_label, self.draft.measure = (
            label,
            label != NO_CLASS,
            recipe.code("quality"),
        )
        self.draft.alpha = self.draft.beta = 1
        self.progress.label = label
        self.order = np.argsort(self.dataset.labels, kind="stable")
        self.restrict(np.ones(self.dataset.n_rows, bool))

    def restrict(self, remaining):
        self.ant.covers[0] = self.search.remaining[:] = pack(remaining[self.order])
        hooks.survey(self.search.task, self.search, self.ant)

    def values_of(self, terms):
        return [condition.value for condition in conditions_of(terms, self.dataset.schema.columns, self.search.ranks)]

    def vertex(self, value):
        vertices = self.search.graph.vertices
        return next(at for at in range(len(vertices)) if self.values_of(vertices[at : at + 1]) == [value])

    def heuristic(self, base=None, kind=None):
        base, kind = self.ant.covers[0] if base is None else base, kind or self.search.settings.heuristic
        open_heuristic(self.search, self.ant, base, kind)
        return np.array(
            [heuristic_of(self.search, self.ant, base, kind, at) for at in range(len(self.search.deferred))]
        )

    def interval(self, column=0):
        """The midpoints that bound the column's proposed interval, or None."""
        cover, ranks = self.ant.covers[0], self.search.ranks
        low, high = interval_for(self.search, self.ant, column, cover, fingerprint(cover))
        values = [-np.inf, *ranks.values[column, : ranks.n_ranks[column]], np.inf]
        return tuple((values[rank] + values[rank + 1]) / 2 for rank in (low, high)) if high else None

    def draw_up(self, *values):
        self.load([self.vertex(value) for value in values])

    def load(self, vertices):
        self.draft.n_terms = len(vertices)
        self.ant.terms[: len(vertices)] = self.search.graph.vertices[vertices]
        load_term_rows(self.search, self.ant)
        rebuild_covers(self.search, self.ant, 0)

    def drafted(self):
        return self.values_of(self.ant.terms[: self.draft.n_terms])

    def store(self, slot=BEST):
        begin_solution(self.search.solutions, slot, 0)
        store_rule(self.search, self.ant, slot)

    def pheromone(self, previous=START, table=0):
        trails, out = self.search.trails, np.empty(len(self.search.graph.vertices))
        weigh(trails, trail_of(trails, table, previous), 1.0, np.ones(len(out)), out)
        return out


@pytest.fixture(autouse=True)
def wrapping_arithmetic():
    with np.errstate(over="ignore"):
        yield


@pytest.fixture
def bench():
    return Bench


@pytest.fixture
def weather():
    names = ["outlook", "temp", "humidity", "windy", "temp#", "humidity#", "play"]
    table = pd.DataFrame([line.split() for line in WEATHER.splitlines()], columns=names)
    return table.astype({"temp#": float, "humidity#": float})


@pytest.fixture
def nominal(weather):
    """A bench on the ten category terms of the weather table. Class 1 is yes."""
    return lambda **settings: Bench(weather.iloc[:, :4], weather.play, **settings)
