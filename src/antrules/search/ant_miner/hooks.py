"""The two places where a new kind of Ant-Miner plugs in. Each hook is chosen by the class of its first argument."""

from typing import Any

from antrules.kernels.arrays import Bits
from antrules.kernels.compiler import hook
from antrules.search.ant_miner.state import Ant, Search

# A task is what rules predict.


@hook
def construct(task: Any, search: Search, ant: Ant) -> None:
    """Build one solution in the ant's slot, and give it its quality."""
    raise NotImplementedError


@hook
def survey(task: Any, search: Search, ant: Ant) -> None:
    """Take stock of the remaining rows, `ant.covers[0]`, before a rule is built."""
    raise NotImplementedError


@hook
def is_settled(task: Any, search: Search, cover: Bits) -> bool:
    """Whether the covered rows agree, so that no further term can help."""
    raise NotImplementedError


@hook
def assess(task: Any, search: Search, ant: Ant, first: Bits, second: Bits, length: int) -> tuple[float, int]:
    """The quality and the class of a rule of `length` terms that covers the rows in both sets."""
    raise NotImplementedError


@hook
def prepare_heuristic(task: Any, search: Search, ant: Ant, base: Bits) -> None:
    """Take stock of the rows on which `term_heuristic` and `propose_interval` are about to be called."""
    raise NotImplementedError


@hook
def term_heuristic(task: Any, search: Search, ant: Ant, base: Bits, term_rows: Bits, kind: int) -> float:
    """How promising a term looks on the rows in `base`."""
    raise NotImplementedError


@hook
def propose_interval(task: Any, search: Search, ant: Ant, column: int, cover: Bits) -> tuple[int, int]:
    """The low and high ranks of the best interval for the covered rows, which are in `ant.listed`, or (0, 0)."""
    raise NotImplementedError


# A layout is how a rule is put together.


@hook
def grow(layout: Any, search: Search, ant: Ant) -> None:
    """Fill in the draft's terms, with their covers and sizes."""
    raise NotImplementedError


@hook
def reinforce(layout: Any, search: Search, slot: int, deposit: float) -> None:
    """Update the pheromone from the solution in a slot."""
    raise NotImplementedError


@hook
def has_converged(layout: Any, search: Search) -> bool:
    """Whether the layout has its own reason to end the search."""
    raise NotImplementedError
