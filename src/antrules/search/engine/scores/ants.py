"""An ant starts from part of a line, looks at some columns, and proposes the best ways to extend that start."""

from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Floats, Ints
from antrules.search.engine.scores.pool import Card
from antrules.search.engine.scores.scanning import RAMPS, TESTS, Scanner, scan
from antrules.search.engine.scores.terms import Ramp, Space, Term, Test


class Ant(NamedTuple):
    start: Term
    output: int  # whose residuals it reads
    columns: Ints
    n_proposals: int = 2
    freed: int | None = None  # the position of a line that it means to replace


class Ground(NamedTuple):
    """What all the ants of a round see."""

    space: Space
    scanner: Scanner
    card: Card
    residuals: Floats
    curvatures: Floats

    def proposals(self, ant: Ant) -> list[tuple[float, Term]]:
        """Each with a rough idea of what it would gain."""
        residuals = self.residuals[ant.output]
        curvatures = self.curvatures[ant.output]
        if ant.freed is not None:
            effect = self.card.fit.points[ant.output, ant.freed + 1] * self.space.feature(self.card.terms[ant.freed])
            residuals = residuals + curvatures * effect
        if ant.start.ramp is not None:
            rise = self.space.feature(Term((), ant.start.ramp))
            residuals = residuals * rise
            curvatures = curvatures * np.square(rise)
        within = self.space.rows(ant.start.tests)
        wants_ramps = bool(self.space.values) and ant.start.ramp is None
        findings = scan(self.scanner, residuals, curvatures, within, ant.columns, wants_ramps)
        taken = ant.start.columns
        proposals = []
        for kind in (TESTS, RAMPS) if wants_ramps else (TESTS,):
            for place in np.argsort(-findings[kind]["gain"], kind="stable")[: ant.n_proposals].tolist():
                gain, first, last = findings[kind, place].item()
                column = int(ant.columns[place])
                if gain > 0 and column not in taken:
                    parts = (
                        [Ramp(column, first, last)] if kind == RAMPS else self._sides(ant, Test(column, first, last))
                    )
                    proposals += [(gain, ant.start.joined(part)) for part in parts]
        return proposals

    def _sides(self, ant: Ant, test: Test) -> list[Test]:
        """Alone, a test and its opposite are the same line but for the sign. Within a longer line they differ."""
        return [test, self.space.opposite(test)] if ant.start.size else [test]
