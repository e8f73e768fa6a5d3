"""From an event log to a process model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, isnan, nan
from typing import TYPE_CHECKING

from antrules.errors import InputError
from antrules.parameters import require_whole
from antrules.patterns.processes.automata import unite
from antrules.patterns.processes.logs import Log, Trace, read_log
from antrules.patterns.processes.maximal import Block, Pattern, maximal_patterns
from antrules.patterns.processes.nets import PetriNet, Process, to_net
from antrules.patterns.processes.replay import Conformance, Player
from antrules.patterns.processes.selection import Choice, Limits, choose, frequent
from antrules.patterns.settings import support_count

if TYPE_CHECKING:
    import pandas as pd

_READABLE_TRANSITIONS = 150


@dataclass(frozen=True)
class _DiscoverySettings:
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
    settings = _DiscoverySettings(
        exact=exact,
        max_transitions=max_transitions,
        min_support=support_count(min_support, len(traces)),
        min_activity_support=support_count(min_activity_support, len(traces)),
        max_states=max_states,
    )
    return ProcessModel(traces, settings)


class ProcessModel:
    """A net and how well it suits its log. Activities that were ignored as rare are ignored in replay too.

    Attributes:
        net: The Petri net.
        method: "exact", "frequent patterns", "concurrent blocks" or "generalised".
        activities: Those that were not ignored, sorted.
    """

    def __init__(self, traces: list[Trace], settings: _DiscoverySettings) -> None:
        self._traces = traces
        self._settings = settings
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
        self.net: PetriNet = Player(to_net(choice.process)).with_uses(coded).relabelled(self.activities)
        self._player = Player(self.net)

    @property
    def fitness(self) -> float:
        """The share of the log's cases that the net can play from start to end."""
        return self._conformance.fitness

    @property
    def precision(self) -> float:
        """The share of what the net allows after each prefix, ending included, that the log bears out."""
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
        if not self._traces:
            return "Log: no cases"
        held_out = self.held_out_fitness
        on_others = "too few cases to hold any out" if isnan(held_out) else f"held-out fitness {held_out:.3f}"
        return (
            f"Log: {_counted(len(self._traces), 'case', 'cases')}, "
            f"{_counted(len(self.activities), 'activity', 'activities')}, "
            f"{_counted(len(self._patterns), 'maximal pattern', 'maximal patterns')}\n"
            f"Net: {self.net.n_places:,} places, {len(self.net.transitions):,} transitions ({self.method})\n"
            f"Fitness {self.fitness:.3f} and precision {self.precision:.3f} on this log; {on_others}"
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
        limit = self._settings.max_transitions
        max_states = self._settings.max_states
        if self._patterns and not self._settings.exact:
            limit = limit or max(_READABLE_TRANSITIONS, len(self.activities) * 3 // 2)
            if (choice := choose(self._patterns, Limits(limit, max_states))) is None:
                raise InputError(f"no net of at most {limit} transitions fits any case; raise max_transitions")
            return choice
        process = Process(unite(self._patterns or maximal_patterns(Counter([""])), max_states))
        size = len(to_net(process).transitions)
        if limit and size > limit:
            raise InputError(f"the exact net has {size:,} transitions; raise max_transitions")
        return Choice(process, "exact")

    def _row(self, pattern: Pattern) -> tuple[str, str, int]:
        steps = [self._text(block) for block in pattern.blocks]
        loops = [" -> ".join(steps[target:source]) for source, target in sorted(pattern.jumps)]
        return " -> ".join(steps), "; ".join(loops), pattern.variants.total()

    def _text(self, block: Block) -> str:
        names = [self.activities[ord(letter)] for letter in block.activities]
        order = ", ".join(f"{names[earlier]} before {names[later]}" for earlier, later in block.order)
        return names[0] if len(names) == 1 else "{" + " || ".join(names) + (order and f"; {order}") + "}"


def _counted(count: int, one: str, several: str) -> str:
    return f"{count:,} {one if count == 1 else several}"
