"""Logs that record several stages of one activity, such as its start and its end. Only the end is a step."""

from collections import Counter, defaultdict
from collections.abc import Sequence

Event = tuple[str, str]  # the activity and its stage, which may be blank
Cases = Sequence[Sequence[Event]]

_STARTS = frozenset({"start", "started", "begin", "began"})
_ENDS = frozenset({"complete", "completed", "end", "ended", "finish", "finished", "stop", "stopped", "done"})
# The rest may belong to cases that were still open when the log was taken.
_PAIRED_SHARE = 0.8


def last_stages(cases: Cases) -> set[str]:
    """The stages that end an activity, the blank one included; none if the log does not show which they are."""
    stages = {stage for events in cases for _, stage in events}
    ends = {stage for stage in stages if stage.lower() in _ENDS} or _second_of_pairs(cases)
    return ends | {""} if ends or "" in stages else set()


def completed(cases: Cases) -> list[tuple[str, ...]]:
    """The activities that were ended, or every event if the log has stages of its own."""
    ends = last_stages(cases)
    return [tuple(activity for activity, stage in events if not ends or stage in ends) for events in cases]


def are_stages(cases: Cases) -> bool:
    """Whether a column of unknown meaning holds stages, as it does if an activity's starts and ends pair up."""
    words = [{stage.lower() for stage in history} for history in _histories(cases)]
    ended = [not stages.isdisjoint(_ENDS) for stages in words if not stages.isdisjoint(_STARTS)]
    if any(ended):
        return sum(ended) >= _PAIRED_SHARE * len(ended)
    activities = {activity for events in cases for activity, _ in events}
    return len(activities) > 1 and bool(_second_of_pairs(cases))


def _second_of_pairs(cases: Cases) -> set[str]:
    """The later stage, if nearly every activity passes through the same two, in whatever words."""
    histories = _histories(cases)
    pairs: Counter[tuple[str, str]] = Counter()
    for history in histories:
        first = history[0]
        last = history[-1]
        if first != last and 2 * history.count(first) == 2 * history.count(last) == len(history):
            pairs[first, last] += 1
    return {last for (_, last), count in pairs.items() if count >= _PAIRED_SHARE * len(histories)}


def _histories(cases: Cases) -> list[list[str]]:
    """The stages of each activity in each case."""
    histories = defaultdict(list)
    for case, events in enumerate(cases):
        for activity, stage in events:
            if stage:
                histories[case, activity].append(stage)
    return list(histories.values())
