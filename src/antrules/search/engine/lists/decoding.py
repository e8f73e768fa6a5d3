"""From masks of bins to conditions, and back."""

from collections.abc import Iterator, Sequence

import numpy as np

from antrules.data.encoding import MISSING, Values
from antrules.data.schema import Column, Kind
from antrules.kernels.arrays import Bits, Flags
from antrules.kernels.bitsets import pack
from antrules.model.conditions import Condition, Operator
from antrules.model.rules import Rule
from antrules.search.engine.binning import Binned
from antrules.search.engine.lists.slots import BEST, MAX_TESTS, Lists, head_of
from antrules.search.engine.table import MISSING_BIN, OTHER_BIN
from antrules.search.shared.cut_values import cut_value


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
                known[key] = tuple(_conditions(binned[column], mask))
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


def _conditions(binned: Binned, mask: Bits) -> Iterator[Condition]:
    column = binned.column
    spans = binned.spans
    is_accepted = np.unpackbits(mask.view(np.uint8), count=len(spans), bitorder="little").view(bool)
    accepted = np.flatnonzero(is_accepted).tolist()
    if is_accepted[MISSING_BIN] or len(accepted) == len(spans) - 1:
        yield Condition(column.name, Operator.IS_MISSING if is_accepted[MISSING_BIN] else Operator.IS_KNOWN)
    elif column.kind is Kind.BOOLEAN:
        yield Condition(column.name, Operator.EQUALS, column.categories[int(spans[accepted[0], 0])])
    elif binned.is_ordered:
        for operator, above in ((Operator.ABOVE, accepted[0]), (Operator.AT_MOST, accepted[-1] + 1)):
            if 1 < above < len(spans):
                yield Condition(
                    column.name, operator, cut_value(column, spans[above - 1, 1].item(), spans[above, 0].item())
                )
    else:
        is_negated = bool(is_accepted[OTHER_BIN])
        codes = spans[OTHER_BIN + 1 :, 0][is_accepted[OTHER_BIN + 1 :] != is_negated]
        names = tuple(column.categories[int(code)] for code in codes)
        if len(names) == 1:
            yield Condition(column.name, Operator.DIFFERS if is_negated else Operator.EQUALS, names[0])
        else:
            yield Condition(column.name, Operator.NOT_IN if is_negated else Operator.IN, names)
