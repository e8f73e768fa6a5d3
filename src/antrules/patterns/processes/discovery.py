"""From an event log to a process model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, nan
from typing import TYPE_CHECKING

from antrules.errors import InputError
from antrules.parameters import require_whole
from antrules.patterns.processes.automata import unite
from antrules.patterns.processes.logs import Log, Trace, read_log
from antrules.patterns.processes.maximal import Block, Pattern, maximal_patterns
from antrules.patterns.processes.nets import PetriNet, to_net
from antrules.patterns.processes.replay import Conformance, Player
from antrules.patterns.processes.selection import Choice, choose_net, frequent
from antrules.patterns.settings import support_count

if TYPE_CHECKING:
    import pandas as pd

_READABLE_TRANSITIONS = 150


@dataclass(frozen=True)
class _Settings:
    exact: bool
    max_transitions: int | None
    min_support: int
    min_activity_support: int
    max_states: int


def discover_process(
    log: Log,
    *,
    exact: bool = False,
    max_transitions: int | None = None,
    min_support: float = 1,
    min_activity_support: float = 1,
    max_states: int = 100_000,
) -> "ProcessModel":
    """Discover a sound Petri net.

    Args:
        log: An XES file, a table of events or a list of traces. `read_log` takes the names of columns.
        exact: Keep every maximal pattern, however large the net, and never generalise further.
        max_transitions: The most transitions, silent ones included. The default is 150, or 1.5 for each
            activity if that is more; an exact net has no limit by default.
        min_support: Ignore the cases of patterns with fewer cases than this count or share.
        min_activity_support: Ignore the activities that occur in fewer cases than this count or share.
        max_states: The most states of an exact model, which bounds its memory.
    """
    require_whole("max_states", max_states, 1)
    if max_transitions is not None:
        require_whole("max_transitions", max_transitions, 1)
    traces = read_log(log)
    supports = (support_count(support, len(traces)) for support in (min_support, min_activity_support))
    return ProcessModel(traces, _Settings(exact, max_transitions, next(supports), next(supports), max_states))


class ProcessModel:
    """A net and how well it suits its log. Activities that were ignored as rare are ignored in replay too.

    Attributes:
        net: The Petri net.
        method: "exact", "frequent patterns" or "generalised".
        activities: Those that were not ignored, sorted.
    """

    def __init__(self, traces: list[Trace], settings: _Settings) -> None:
        self._traces, self._settings = traces, settings
        variants = Counter(traces)
        cases_with: Counter[str] = Counter()
        for trace, count in variants.items():
            cases_with.update(dict.fromkeys(trace, count))
        self._rare = {name for name, count in cases_with.items() if count < settings.min_activity_support}
        self.activities = sorted(cases_with.keys() - self._rare)
        if self._rare and not self.activities:
            raise InputError("no activity is frequent enough; lower min_activity_support")
        letters = {name: chr(number) for number, name in enumerate(self.activities)}
        coded: Counter[str] = Counter()
        for trace, count in variants.items():
            coded["".join([letters.get(name, "") for name in trace])] += count
        self._patterns = frequent(maximal_patterns(coded), settings.min_support)
        if traces and not self._patterns:
            raise InputError(f"no pattern has {settings.min_support:,} cases; lower min_support")
        choice = self._choose()
        self.method = choice.method
        self.net: PetriNet = Player(choice.net).with_uses(coded).relabelled(self.activities)
        self._player = Player(self.net)

    @property
    def fitness(self) -> float:
        """The share of the log's cases that the net can play from start to end."""
        return self._conformance.fitness

    @property
    def precision(self) -> float:
        """The share of what the net allows at each event that the log bears out."""
        return self._conformance.precision

    @cached_property
    def held_out_fitness(self) -> float:
        """How every second case fits a net discovered from the others; NaN if those yield none."""
        halved = replace(
            self._settings,
            min_support=ceil(self._settings.min_support / 2),
            min_activity_support=1,
        )
        traces = list(map(self._without_rare, self._traces))
        try:
            return ProcessModel(traces[::2], halved).replay(traces[1::2]).fitness
        except InputError:
            return nan

    @property
    def patterns(self) -> "pd.DataFrame":
        """The log's maximal patterns, the most frequent first."""
        import pandas as pd

        rows = sorted((self._row(pattern) for pattern in self._patterns), key=lambda row: (-row[2], row))
        return pd.DataFrame(rows, columns=["pattern", "loops", "support"])

    def accepts(self, trace: Sequence[str]) -> bool:
        return self._player.accepts(self._without_rare(read_log([trace])[0]))

    def replay(self, log: Log) -> Conformance:
        """The net's fitness and precision on any log."""
        return self._replay(read_log(log))

    def __repr__(self) -> str:
        return (
            f"Log: {len(self._traces):,} cases, {len(self.activities):,} activities, "
            f"{len(self._patterns):,} maximal patterns\n"
            f"Net: {self.net.n_places:,} places, {len(self.net.transitions):,} transitions ({self.method})\n"
            f"Fitness {self.fitness:.3f} and precision {self.precision:.3f} on this log; "
            f"held-out fitness {self.held_out_fitness:.3f}"
        )

    @cached_property
    def _conformance(self) -> Conformance:
        return self._replay(self._traces)

    def _replay(self, traces: list[Trace]) -> Conformance:
        variants = Counter(map(self._without_rare, traces))
        return self._player.conformance(variants) if variants else Conformance(nan, nan)

    def _without_rare(self, trace: Trace) -> Trace:
        return tuple(name for name in trace if name not in self._rare) if self._rare else trace

    def _choose(self) -> Choice:
        limit, max_states = self._settings.max_transitions, self._settings.max_states
        if self._patterns and not self._settings.exact:
            n_activities = len(self.activities)
            limit = limit or max(_READABLE_TRANSITIONS, n_activities * 3 // 2)
            return choose_net(self._patterns, n_activities, limit, max_states)
        net = to_net(unite(self._patterns or maximal_patterns(Counter([""])), max_states))
        if limit and len(net.transitions) > limit:
            raise InputError(f"the exact net has {len(net.transitions):,} transitions; raise max_transitions")
        return Choice(net, "exact")

    def _row(self, pattern: Pattern) -> tuple[str, str, int]:
        steps = [self._text(block) for block in pattern.blocks]
        loops = [" -> ".join(steps[target:source]) for source, target in sorted(pattern.jumps)]
        return " -> ".join(steps), "; ".join(loops), pattern.variants.total()

    def _text(self, block: Block) -> str:
        names = [self.activities[ord(letter)] for letter in block.activities]
        order = ", ".join(f"{names[earlier]} before {names[later]}" for earlier, later in block.order)
        return names[0] if len(names) == 1 else "{" + " || ".join(names) + (order and f"; {order}") + "}"
