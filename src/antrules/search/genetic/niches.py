"""One class's population and archive."""

import math
from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Flags, Floats, Records, private_zeros
from antrules.kernels.streams import new_stream
from antrules.search.genetic.breeding import breed, prune
from antrules.search.genetic.ranking import new_desk, select
from antrules.search.genetic.settings import EvolutionSettings
from antrules.search.genetic.trees import BLOCK_ROWS, NODE, SCORE, Bench, Op, Problem

# Both are published: a niche with under this share of the highest diversity gets this much more of everything.
_LOW_DIVERSITY = 0.4
_BOOST = 0.1
_ROWS_PER_CALL = 5_000_000  # children times rows: Ctrl-C is seen between calls
_ROOM_TO_GROW = 32  # nodes: a child may pass the limit before it is checked


class Population(NamedTuple):
    trees: Records
    scores: Records

    @classmethod
    def blank(cls, count: int, width: int) -> "Population":
        return cls(np.zeros((count, width), NODE), np.zeros(count, SCORE))

    def part(self, start: int, stop: int | None) -> "Population":
        return Population(self.trees[start:stop], self.scores[start:stop])

    def copy_from(self, other: "Population") -> None:
        for mine, theirs in zip(self, other, strict=True):
            mine.view(np.uint8)[:] = theirs.view(np.uint8)  # as bytes, or NumPy would go field by field


def lack_diversity(diversities: Floats) -> Flags:
    return diversities < _LOW_DIVERSITY * diversities.max()


class Niche:
    """The archive lies just before the members in one pool, so that the two can be ranked together."""

    def __init__(self, problem: Problem, settings: EvolutionSettings, label: int, seed: int) -> None:
        self._problem = problem
        self._settings = settings
        self._random = np.random.default_rng([seed, label])
        self._bench = _new_bench(problem, label)
        self._bench.stream[0] = self._random.integers(2**63)
        size = settings.population
        width = settings.max_nodes
        places = max(2, settings.archive_size // len(problem.rows.totals))
        self._n_returning = math.ceil(_BOOST * size)
        self._pool = Population.blank(places + size + self._n_returning, width)
        self._archive = self._pool.part(0, places)
        self._members = self._pool.part(places, None)
        self._next_archive = Population.blank(places, width)
        self._nursery = Population.blank(size + self._n_returning, width)
        self._desk = new_desk(len(self._pool.scores))
        self._n_members = self._n_archived = 0
        self.diversity = 1.0
        self.abandoned = False  # set by another thread, after Ctrl-C

    @property
    def best(self) -> float:
        return float(self._archive.scores[0]["effectiveness"])

    def load_kernels(self) -> None:
        """Call each kernel with nothing to do."""
        nobody = self._pool.part(0, 0)
        leaf = np.zeros(1, NODE)
        leaf["op"] = Op.FLAG
        breed(self._problem, self._bench, *nobody, 0.0, 0.0, *nobody)
        select(*nobody, *nobody, self._desk)
        prune(self._problem, self._bench, leaf, nobody.scores)

    def advance(self, boost: float = 1.0) -> None:
        """One generation. The first is random."""
        settings = self._settings
        parents = self._members.part(0, self._n_members)
        size = settings.population
        nursery = self._nursery
        n_elite = min(max(1, math.ceil(settings.elitism * size)), size, self._n_members)
        nursery.part(0, n_elite).copy_from(parents.part(0, n_elite))
        rates = min(1.0, settings.crossover * boost), min(1.0, settings.mutation * boost)
        batch = max(1, _ROWS_PER_CALL // int(self._problem.rows.class_starts[-1]))
        for start in range(n_elite, size, batch):
            if self.abandoned:
                return
            breed(self._problem, self._bench, *parents, *rates, *nursery.part(start, min(start + batch, size)))
        self.diversity = self._settle(size) / size
        self._store(len(self._archive.scores) + self._n_members)

    def revive(self) -> None:
        """Bring back some archived rules, and breed once more at higher rates."""
        if self._n_archived:
            count = self._n_members
            total = self._n_members + self._n_returning
            drawn = self._random.integers(self._n_archived, size=self._n_returning)
            self._nursery.part(0, count).copy_from(self._members.part(0, count))
            self._nursery.part(count, total).copy_from(Population(*(each[drawn] for each in self._archive)))
            self._settle(total)
        self.advance(1 + _BOOST)

    def pruned_archive(self) -> Population:
        for position in range(self._n_archived):
            scores = self._archive.scores.take([position, position])
            prune(self._problem, self._bench, self._archive.trees[position], scores)
            self._archive.scores[position] = scores[0]
        self._store(self._n_archived)
        return self._archive.part(0, self._n_archived)

    def _settle(self, count: int) -> int:
        n_distinct, self._n_members = select(*self._nursery.part(0, count), *self._members, self._desk)
        return n_distinct

    def _store(self, count: int) -> None:
        n_distinct, _ = select(*self._pool.part(0, count), *self._next_archive, self._desk)
        self._archive.copy_from(self._next_archive)
        self._n_archived = min(n_distinct, len(self._archive.scores))


def _new_bench(problem: Problem, label: int) -> Bench:
    width = 2 * problem.grammar.max_nodes + _ROOM_TO_GROW
    # A stack holds at most one value for each level of the tree, and one more.
    height = min(problem.grammar.max_depth, problem.grammar.max_nodes) + 2
    n_words = problem.flags.true.shape[1]
    return Bench(
        label,
        new_stream(),
        child=np.zeros(width, NODE),
        fresh=np.zeros(width + _ROOM_TO_GROW, NODE),
        depths=np.zeros(width, np.int64),
        true=private_zeros((height, n_words), np.uint64),
        false=private_zeros((height, n_words), np.uint64),
        numbers=private_zeros((width, BLOCK_ROWS), np.float64),
    )
