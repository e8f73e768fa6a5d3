"""One fit of a scorecard, whatever it predicts: bin the rows, consult the teacher, run the colony, and finish."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from antrules.data.schema import Kind
from antrules.kernels.arrays import Floats
from antrules.model.rule_model import RuleModel
from antrules.search.engine.binning import bin_columns, describe
from antrules.search.engine.limits import NO_LIMIT, Limits
from antrules.search.engine.objectives.losses import Loss
from antrules.search.engine.objectives.prices import FLATTERY, term_nats
from antrules.search.engine.scores.colony import ScoreColony
from antrules.search.engine.scores.pool import Card, Tariff
from antrules.search.engine.scores.terms import Space
from antrules.search.engine.table import Bins
from antrules.search.shared.crew import Crew

if TYPE_CHECKING:
    from antrules.search.engine.scores.tasks import CardTask

# These were chosen on the field tables and the stress cases.
_ROUNDS = 8  # three times as many gain 0.0001 of AUC
_MOST_ON_A_LINE = 3
_SIZE_POWER = 0.4  # the usual size grows as this power of the complexity
_TAUGHT_PRICE = 0.1  # nats
_VISIBLE_SHARE = 0.0007  # of all that there is to gain: a line that gains less is not worth reading
# Without a teacher, a line must beat the luckiest of all the tests by this many nats.
_LUCK_MARGIN = 1.0
_LUCKY_GAIN = 1.5  # nats that a condition which only copies the teacher's noise gains on the real rows
# Proven lines that beat the teacher by this many times their price are the concept itself. No field table comes near.
_CLEAR_LEAD = 2.0
_FEWEST_BINS_FOR_SLOPE = 4
# Among more columns than this, the teacher can miss a pair that the ants find, so they first try without it.
_WIDE_TABLE = 100


@dataclass(frozen=True)
class CardMethod:
    """How hard to search, and with which parts. The parts can be switched off to measure what each is worth."""

    effort: float = 1.0
    teacher: bool = True
    pheromone: float = 1.0
    pooling: bool = True


class Lesson(NamedTuple):
    """What a teacher adds. `loss` is on `bins`, which are the sample's rows and then any invented ones."""

    bins: Bins
    loss: Loss
    information: float  # the nats that the teacher gains on that loss
    held_out_loss: float  # its loss on the sample's own answers, where it had not seen them
    own_share: float = 0.0  # of the answers' own noise, if much of it is left in that loss


class CardSearch:
    """What does not depend on the complexity is prepared once, so that `run` can be called for several."""

    def __init__(
        self,
        task: "CardTask",
        limits: Limits,
        method: CardMethod,
        seed: int,
        crew: Crew,
        histories: list[Floats] | None = None,
    ) -> None:
        self.task = task
        self.limits = limits
        self.method = method
        self.seed = seed
        self.crew = crew
        self.histories = [] if histories is None else histories
        self.sample = task.sample()
        self.binned, self.bins = bin_columns(task.dataset, self.sample)
        self.columns = describe(self.binned, limits.directions)
        self.loss, self.lesson = task.study(self)
        self._real = self._space(self.bins)
        self._taught = self._real if self.lesson is None else self._space(self.lesson.bins)

    def run(self, complexity: float = 1.0) -> RuleModel:
        usual_size = max(1, round(self.task.usual_size * complexity**_SIZE_POWER))
        limits = replace(
            self.limits,
            max_size=usual_size if self.limits.max_size == NO_LIMIT else self.limits.max_size,
            max_conditions=min(self.limits.max_conditions, _MOST_ON_A_LINE),
        )
        luck = term_nats(self.columns) * math.sqrt(len(self.loss.targets)) / min(complexity, complexity**0.15)
        if self.lesson is None:
            nothing = self.loss.total(self.loss.constant_scores())
            colony = self._colony(self._real, self.loss, limits)
            card = colony.run(Tariff(luck + _LUCK_MARGIN, luck / 2, self.task.ridge), self._rounds())
            visible = _VISIBLE_SHARE * (nothing - card.fit.loss) / complexity
            if visible > luck:
                card = colony.pruned(card.terms, Tariff(visible, visible, self.task.ridge))[1]
            return self._finished(colony, card)
        if len(self.columns) > _WIDE_TABLE:
            unaided = self._colony(self._real, self.loss, limits)
            card = unaided.run(Tariff(luck + _LUCK_MARGIN, luck, self.task.ridge), self._rounds())
            if card.size and card.fit.loss + FLATTERY * card.size <= self.lesson.held_out_loss:
                return self._finished(unaided, card)
        price = max(_TAUGHT_PRICE, _VISIBLE_SHARE * self.lesson.information) / complexity
        price = max(price, luck * self.lesson.own_share**2)
        colony = self._colony(self._taught, self.lesson.loss, limits)
        card = colony.run(Tariff(price, price, self.task.ridge), self._rounds())
        # If the lines that the real rows prove do as well as the teacher, the others would only copy its noise.
        strict = self._colony(self._real, self.loss, limits)
        whole, proven = strict.pruned(card.terms, Tariff(luck, luck / 2, self.task.ridge))
        n_dropped = whole.size - proven.size
        is_enough = proven.fit.loss + FLATTERY * proven.size <= self.lesson.held_out_loss
        is_luck = is_enough and proven.fit.loss - whole.fit.loss <= _LUCKY_GAIN * n_dropped
        lead = self.lesson.held_out_loss - proven.fit.loss
        is_outclassed = len(self.loss.targets) == 1 and lead > _CLEAR_LEAD * luck * max(1, proven.size)
        if n_dropped > 0 and (is_luck or is_outclassed or self.task.makes_no_error(self.loss, proven)):
            strict.history = colony.history
            return self._finished(strict, proven)
        return self._finished(colony, card)

    def _finished(self, colony: ScoreColony, card: Card) -> RuleModel:
        self.histories.append(np.array(colony.history).reshape(-1, 2))
        return self.task.model(self, colony.space, colony.loss, card)

    def _colony(self, space: Space, loss: Loss, limits: Limits) -> ScoreColony:
        limits = replace(limits, min_cases=math.ceil(limits.min_cases * space.n_rows / self.sample.n_cases))
        return ScoreColony(space, loss, limits, self.seed, self.crew, self.method.pheromone, self.method.pooling)

    def _rounds(self) -> int:
        return max(1, round(_ROUNDS * self.method.effort)) if self.binned else 0

    def _space(self, bins: Bins) -> Space:
        values = {}
        for position, each in enumerate(self.binned if self.task.has_slopes else ()):
            is_modest = np.abs(each.spans[1:]).max() < 1e100
            if each.column.kind is Kind.NUMBER and len(each.spans) >= _FEWEST_BINS_FOR_SLOPE and is_modest:
                values[position] = self.task.dataset.values[each.column.name][self.sample.rows]
        return Space(np.ascontiguousarray(bins.T), self.columns, [each.spans for each in self.binned], values)
