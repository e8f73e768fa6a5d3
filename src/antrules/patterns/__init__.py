"""Readable patterns from data that is not a table. Each miner loads on first use."""

from typing import TYPE_CHECKING

from antrules.lazy import lazy_names

if TYPE_CHECKING:
    from antrules.patterns.aspects.mining import mine_aspects as mine_aspects
    from antrules.patterns.intervals.database import read_intervals as read_intervals
    from antrules.patterns.intervals.mining import mine_intervals as mine_intervals
    from antrules.patterns.intervals.readings import intervals_from_power as intervals_from_power
    from antrules.patterns.processes.discovery import discover_process as discover_process
    from antrules.patterns.processes.logs import read_log as read_log
    from antrules.patterns.sequences.mining import mine_sequences as mine_sequences
    from antrules.patterns.sequences.spmf import read_spmf as read_spmf
    from antrules.patterns.sequences.spmf import write_spmf as write_spmf
    from antrules.patterns.sequences.tables import read_sequences as read_sequences
    from antrules.patterns.sequences.text import pattern_text as pattern_text

_HOMES: dict[str, str] = {
    "discover_process": "processes.discovery",
    "intervals_from_power": "intervals.readings",
    "mine_aspects": "aspects.mining",
    "mine_intervals": "intervals.mining",
    "mine_sequences": "sequences.mining",
    "pattern_text": "sequences.text",
    "read_intervals": "intervals.database",
    "read_log": "processes.logs",
    "read_sequences": "sequences.tables",
    "read_spmf": "sequences.spmf",
    "write_spmf": "sequences.spmf",
}
__all__ = list(_HOMES)
__getattr__, __dir__ = lazy_names(__name__, _HOMES)
