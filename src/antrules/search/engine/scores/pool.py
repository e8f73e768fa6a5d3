"""A card, and the best one that a pool of proposed lines can make."""

from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Floats
from antrules.search.engine.limits import Limits
from antrules.search.engine.objectives.losses import Loss
from antrules.search.engine.scores.fitting import Fit, cross_products, fit_points, ridge_penalties
from antrules.search.engine.scores.selection import select
from antrules.search.engine.scores.terms import Space, Term

_N_RUNNERS_UP = 15
_FORBIDDING_PRICE = 1e30


class Tariff(NamedTuple):
    """In nats: the price of a line, and of each condition after its first. `ridge` holds points near 0."""

    line: float
    joined: float
    ridge: float

    def price(self, term: Term) -> float:
        return self.line + self.joined * (term.size - 1)


class Card(NamedTuple):
    terms: list[Term]
    fit: Fit
    cost: float  # the loss, and the price of the lines

    @property
    def size(self) -> int:
        return sum(term.size for term in self.terms)


class Chooser(NamedTuple):
    space: Space
    loss: Loss
    limits: Limits
    tariff: Tariff

    def card(self, terms: list[Term], start: Floats | None = None) -> Card:
        if start is None:
            start = np.zeros((len(self.loss.targets), len(terms) + 1))
            start[:, 0] = self.loss.start()
        fit = fit_points(self.space.features(terms), self.loss, self.tariff.ridge, start)
        return Card(terms, fit, fit.loss + sum(map(self.tariff.price, terms)))

    def recombined(self, present: Card, pool: list[Term], luck: Floats) -> tuple[Card, list[Term]]:
        """The best card that the pool makes, and the lines that came nearest to joining it.

        The pool starts with the present card's lines. `luck` has a factor for each line, or 0: those with the most
        promise times luck are forced in, one at a time, to shake the choice.
        """
        features = self.space.features(pool)
        residuals, curvatures = self.loss.derivatives(present.fit.scores)
        products = cross_products(features, curvatures) + np.diag(ridge_penalties(len(features), self.tariff.ridge))
        responses = (residuals + curvatures * present.fit.scores).astype(np.float32)
        pulls = (responses @ features.T).astype(np.float64)
        sizes = np.array([term.size for term in pool], np.int64)
        signs = np.array([self.space.sign(term) if self.limits.directions else 0 for term in pool], np.int64)
        was_in = np.arange(len(pool)) < len(present.terms)
        limits = (self.limits.max_size, self.limits.max_rules)
        is_in, gains = select(_without_start(products, pulls), sizes, self._prices(pool), signs, limits, was_in, luck)
        nearest = np.argsort(-(gains / sizes).astype(np.float32), kind="stable")[:_N_RUNNERS_UP]
        runners_up = [pool[at] for at in nearest.tolist()]
        if np.array_equal(is_in, was_in):
            return present, runners_up
        rows = np.flatnonzero(np.append(True, is_in))
        start = np.linalg.solve(products[:, rows][:, :, rows], pulls[:, rows, None])[:, :, 0].astype(np.float64)
        return self.card([pool[row - 1] for row in rows[1:].tolist()], start), runners_up

    def _prices(self, pool: list[Term]) -> Floats:
        prices = np.array([self.tariff.price(term) for term in pool], np.float64)
        if self.limits.min_cases > 1:
            sizes = np.array([np.count_nonzero(self.space.feature(term)) for term in pool])
            prices[sizes < self.limits.min_cases] = _FORBIDDING_PRICE
        return prices


def _without_start(products: Floats, pulls: Floats) -> Floats:
    """The matrices for `select`, with the starting score already fitted."""
    size = products.shape[1] + 1
    whole = np.zeros((len(products), size, size))
    whole[:, :-1, :-1] = products
    whole[:, -1, :-1] = pulls
    whole[:, :-1, -1] = pulls
    swept = whole[:, 1:, 1:] - whole[:, 1:, :1] * whole[:, :1, 1:] / whole[:, :1, :1]
    swept[:, -1, -1] = 0
    return swept
