"""From masks of bins to conditions, and back."""

from collections.abc import Sequence

import numpy as np

from antrules.data.encoding import MISSING, Values
from antrules.data.schema import Column
from antrules.kernels.arrays import Bits, Flags
from antrules.kernels.bitsets import pack
from antrules.model.conditions import Condition, Conjunction
from antrules.model.rules import Rule
from antrules.search.engine.binning import Binned
from antrules.search.engine.lists.slots import BEST, MAX_TESTS, Lists, head_of
from antrules.search.engine.table import MISSING_BIN


def best_rules(lists: Lists, binned: Sequence[Binned]) -> list[Rule]:
    """The best list, default included. Each rule's `prediction` is its answer."""
    head = head_of(lists, BEST)
    rules = []
    known: dict[tuple[int, bytes], tuple[Condition, ...]] = {}
    for rule in lists.order[BEST, : head.n_rules].tolist():
        answer, n_tests = lists.rules[BEST, rule].item()[:2]
        conditions: tuple[Condition, ...] = ()
        for column, mask in zip(lists.columns[BEST, rule, :n_tests].tolist(), lists.masks[BEST, rule], strict=False):
            if (key := (column, mask.tobytes())) not in known:
                known[key] = _conditions(binned[column], mask)
            conditions += known[key]
        rules.append(Rule(conditions, answer))
    return [*rules, Rule((), int(head.default))]


def load_rules(lists: Lists, binned: Sequence[Binned], rules: Sequence[Rule]) -> None:
    """Make these the best list, as nearly as the bins allow. The lists must not have been used yet."""
    head = head_of(lists, BEST)
    positions = {each.column.name: at for at, each in enumerate(binned)}
    head.default = rules[-1].prediction
    for rule in rules[:-1][: lists.rules.shape[1] - 1]:
        accepted: dict[int, Flags] = {}
        for condition in rule.conditions:
            if (column := positions.get(condition.column)) is not None:
                accepted[column] = accepted.get(column, True) & condition.holds(*_examples(binned[column]))
        tests = [(column, pack(bins)) for column, bins in accepted.items() if bins.any()][:MAX_TESTS]
        for test, (column, mask) in enumerate(tests):
            lists.columns[BEST, head.n_rules, test] = column
            lists.masks[BEST, head.n_rules, test] = np.pad(mask, (0, lists.masks.shape[3] - len(mask)))
        lists.rules[BEST, head.n_rules] = (rule.prediction, len(tests), 0)
        head.n_rules += bool(tests)


def _examples(binned: Binned) -> tuple[Column, Values]:
    """The column, and an encoded value from each of its bins."""
    values = np.concatenate(([np.nan], binned.spans[1:, 0]))
    if binned.column.is_continuous:
        return binned.column, values
    codes = np.nan_to_num(values, nan=len(binned.column.categories)).astype(np.int64)
    codes[MISSING_BIN] = MISSING
    return binned.column, codes


def _conditions(binned: Binned, mask: Bits) -> Conjunction:
    return binned.conditions(np.unpackbits(mask.view(np.uint8), count=len(binned.spans), bitorder="little").view(bool))
