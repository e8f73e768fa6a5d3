"""A model's reasons as formulas: the same series that `explain` walks."""

from collections import defaultdict
from typing import Any

from antrules.export.code.program import Compare, Extreme, First, Formula, Lookup, Program, Step, Test, When
from antrules.model.conditions import Condition
from antrules.model.decisions.reasons import MOST_REASONS, possible_reasons
from antrules.parameters import require_whole


def reason_outputs(model: Any, program: Program, n_reasons: int) -> dict[str, Formula]:
    """`reason_1` and so on. They are empty text where a row has fewer."""
    require_whole("reasons", n_reasons, 1, MOST_REASONS)
    reasons = possible_reasons(model)
    none = len(reasons) + 1
    by_topic: dict[tuple[str, ...], list[tuple[int, Test]]] = defaultdict(list)
    for number, reason in enumerate(reasons, 1):
        test: list[Condition | Compare] = list(reason.conditions)
        if reason.rules is not None:
            deciding = program.outputs["rule"]
            assert isinstance(deciding, Step)
            flags = [int(position in reason.rules) for position in range(model.n_rules)]
            test.append(Compare(Lookup(deciding, flags), "=", 1))
        by_topic[reason.topic].append((number, test))
    # Each topic's step is the number of its first reason that applies.
    topics = [
        Step(f"topic_{place}", First([test for _, test in own], [*(number for number, _ in own), none]))
        for place, own in enumerate(by_topic.values(), 1)
    ]
    texts = [*(reason.words(model.schema) for reason in reasons), ""]
    outputs: dict[str, Formula] = {}
    previous: Formula = 0
    for rank in range(1, n_reasons + 1):
        later = [When([Compare(topic, ">", previous)], topic, none) for topic in topics]
        previous = Step(f"reason_number_{rank}", Extreme("min", [*later, none]))
        outputs[f"reason_{rank}"] = Lookup(previous, texts)
    return outputs
