"""The scorecard's colony. In each round ants propose lines, and the best set is chosen from a pool of them.

On a wide table an ant looks at only some columns. They are drawn by pheromone, which the chosen lines lay.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from antrules.kernels.arrays import Ints
from antrules.kernels.threads import threaded_map
from antrules.search.engine.limits import Limits
from antrules.search.engine.objectives.losses import Loss
from antrules.search.engine.scores.ants import Ant, Ground
from antrules.search.engine.scores.pool import Card, Chooser, Tariff
from antrules.search.engine.scores.scanning import new_scanner
from antrules.search.engine.scores.terms import NO_BIN, Space, Term, Test
from antrules.search.engine.table import MISSING_BIN, OTHER_BIN
from antrules.search.shared.crew import Crew

# These were chosen on the field tables. Larger pools gave the same cards more slowly.
_N_EXTENDING = 24  # ants that start from conditions in use
_N_EXPLORING = 4  # ants that start from a random condition
_N_SINGLES = 20  # lines of one condition that enter the pool in a round
_N_JOINED = 30  # and longer ones
_CUT_STEPS = (1, 2, 1, 3)  # by how many bins the cuts in use are moved, round by round
_WINDOW = 30  # columns that an ant looks at
_WIDE_WINDOW = 120  # for the ant that starts from nothing, after a first look at them all
_PERSISTENCE = 0.7
_CHOSEN_DEPOSIT = 3.0  # a runner-up lays 1
_CELLS_FOR_THREADS = 300_000  # in one ant's look; with fewer, threads cost more than they save


class ScoreColony:
    """`history` has, for each round, the gain of its card and of the best so far."""

    def __init__(
        self, space: Space, loss: Loss, limits: Limits, seed: int, crew: Crew, pheromone: float, pooling: bool
    ) -> None:
        self.space = space
        self.loss = loss
        self.history: list[tuple[float, float]] = []
        self._limits = limits
        self._crew = crew
        self._chance = np.random.default_rng(seed)
        self._pheromone = pheromone
        self._pooling = pooling
        self._trails = np.ones(len(space.columns))

    def run(self, tariff: Tariff, rounds: int) -> Card:
        chooser = Chooser(self.space, self.loss, self._limits, tariff)
        best = chooser.card([])
        if not rounds:
            return best
        empty_cost = best.cost
        scanner = new_scanner(self.space, tariff.ridge)
        runners_up: list[Term] = []
        for number in range(rounds):
            proposed = self._proposals(Ground(self.space, scanner, best, *self.loss.derivatives(best.fit.scores)))
            varied = self._variations(best.terms, _CUT_STEPS[number % len(_CUT_STEPS)])
            pool = list(filter(self._is_allowed, dict.fromkeys([*best.terms, *runners_up, *proposed, *varied])))
            luck = self._chance.uniform(0.3, 1, len(pool)) * self._pooling
            card, runners_up = chooser.recombined(best, pool, luck)
            best = min(best, card, key=lambda each: each.cost)
            self._lay_trails(best.terms, runners_up)
            runners_up = runners_up if self._pooling else []
            self.history.append((empty_cost - card.cost, empty_cost - best.cost))
            self._crew.show(lambda: f"round {len(self.history)} of {rounds}")
            if self._crew.seconds_left <= 0:
                break
        return best

    def pruned(self, terms: list[Term], tariff: Tariff) -> tuple[Card, Card]:
        """The card of all these lines, and the best that they or parts of them make at this tariff."""
        chooser = Chooser(self.space, self.loss, self._limits, tariff)
        card = chooser.card(terms)
        pool = list(filter(self._is_allowed, dict.fromkeys([*terms, *self._variations(terms, 1)])))
        if not terms:
            return card, card
        pruned = chooser.recombined(card, pool, np.zeros(len(pool)))[0]
        if pruned.cost > card.cost:  # seen from a card that is sure of every row, no line seems to be worth much
            pool = list(dict.fromkeys([*pruned.terms, *pool]))
            pruned = chooser.recombined(pruned, pool, np.zeros(len(pool)))[0]
        return card, pruned

    def _proposals(self, ground: Ground) -> list[Term]:
        ants = list(self._ants(ground.card))
        is_large = self.space.n_rows * min(_WINDOW, len(self._trails)) >= _CELLS_FOR_THREADS
        with threaded_map(self._crew.n_threads if is_large else 1) as mapped:
            found = list(mapped(ground.proposals, ants))
        sure: list[tuple[float, Term]] = []
        joined: list[tuple[float, Term]] = []
        for ant, proposals in zip(ants, found, strict=True):
            (joined if ant.start.size and ant.freed is None else sure).extend(proposals)
        joined.sort(key=lambda proposal: -proposal[0])
        return [term for _, term in sure + joined[:_N_JOINED]]

    def _variations(self, terms: Sequence[Term], step: int) -> Iterator[Term]:
        """The lines with a part left out, with a cut moved, or with a bend or a line for blanks in their slope."""
        for term in terms:
            if term.ramp is not None and MISSING_BIN in self.space.bins[term.ramp.column]:
                # A slope treats a blank as its lowest value. Residuals hardly show what a line for blanks would gain.
                yield Term(term.tests).joined(Test(term.ramp.column, MISSING_BIN, MISSING_BIN))
            for rest, part in term.shortened():
                if rest.size:
                    yield rest
                for moved in (*self.space.moved(part, step), *self.space.moved(part, -step)):
                    yield rest.joined(moved)
            if (ramp := term.ramp) is not None and ramp.last - ramp.first > 2:
                # Residuals hardly show what a bend in a slope would gain, so two are tried at random.
                for bend in self._chance.integers(ramp.first + 1, ramp.last, 2).tolist():
                    yield term._replace(ramp=ramp._replace(first=bend))

    def _ants(self, card: Card) -> Iterator[Ant]:
        chance = self._chance
        n_outputs = len(card.fit.points)
        for output in range(n_outputs):
            columns = self._draw_columns(_WIDE_WINDOW if self.history else len(self._trails))
            yield Ant(Term(), output, columns, max(3, _N_SINGLES // n_outputs))
        for position, term in enumerate(card.terms):
            rests = [rest for rest, _ in term.shortened()]
            output = int(np.abs(card.fit.points[:, position + 1]).argmax())
            yield Ant(rests[chance.integers(len(rests))], output, self._draw_columns(_WINDOW), freed=position)
        if self._limits.max_conditions == 1:
            return
        known = list(dict.fromkeys(self._starts(card.terms)))
        starts = [known[at] for at in chance.permutation(len(known))[:_N_EXTENDING].tolist()]
        starts += [self._random_start() for _ in range(_N_EXPLORING + (_N_EXTENDING - len(starts)) // 2)]
        for start in starts:
            yield Ant(start, int(chance.integers(n_outputs)), self._draw_columns(_WINDOW))

    def _starts(self, terms: Sequence[Term]) -> Iterator[Term]:
        for term in terms:
            if term.size < self._limits.max_conditions:
                yield term
            for test in term.tests:
                yield Term((test,))
                yield Term((self.space.opposite(test),))

    def _random_start(self) -> Term:
        """A test that holds for a random row."""
        column = int(self._draw_columns(1)[0])
        own_bin = int(self.space.bins[column, self._chance.integers(self.space.n_rows)])
        top = self.space.tops[column]
        if own_bin == MISSING_BIN or not self.space.is_ordered[column]:
            return Term((Test(column, own_bin, own_bin),))
        return Term((Test(column, 1, own_bin) if 2 * own_bin <= top else Test(column, own_bin, top),))

    def _draw_columns(self, count: int) -> Ints:
        """Without repeats, each in proportion to its trail."""
        if len(self._trails) <= count:
            return np.arange(len(self._trails))
        waits = self._chance.standard_exponential(len(self._trails)) / self._trails
        return np.sort(np.argpartition(waits, count)[:count])

    def _lay_trails(self, chosen: Sequence[Term], runners_up: Sequence[Term]) -> None:
        self._trails = 1 + _PERSISTENCE * (self._trails - 1)
        deposit = self._pheromone * len(self._trails) / _WINDOW
        self._trails[[column for term in chosen for column in term.columns]] += _CHOSEN_DEPOSIT * deposit
        self._trails[[column for term in runners_up for column in term.columns]] += deposit

    def _is_allowed(self, term: Term) -> bool:
        limits = self._limits
        for test in term.tests:
            is_unnamed = not self.space.is_ordered[test.column] and OTHER_BIN in (test.last, test.skipped)
            if is_unnamed or (test.skipped != NO_BIN and not limits.negation):
                return False
        is_monotone = not limits.directions or self.space.sign(term) is not None
        return is_monotone and term.size <= min(limits.max_conditions, limits.max_size)
