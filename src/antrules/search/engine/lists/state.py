"""What the kernels share (`Search`), and what each thread keeps to itself (`Ant`)."""

from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Bits, Flags, Floats, Indices, Ints, Records, private_zeros, record_type
from antrules.kernels.streams import new_stream
from antrules.search.engine.lists.slots import MAX_TESTS, Lists
from antrules.search.engine.table import Payoffs, Table


class ColonySettings(NamedTuple):
    """Prices are in the units of the payoffs. A list of length x costs price·x + taper·ln(1 + x/3)."""

    max_rules: int
    max_conditions: int
    max_size: int
    min_cases: int
    seed: int
    safe_prior: float = 1.0
    risky_prior: float = 1.0
    price: float = 0.0
    taper: float = 0.0
    rounds: int = 0
    n_ants: int = 2
    trail_strength: float = 1.0
    polishes: bool = True
    relabels: bool = False
    negates: bool = True
    brackets: bool = True  # whether a test may bound a column on both sides


PROGRESS = record_type(iteration=np.int64)

# The rule that one thread is working on: the most conditions that it may have, and the best change found so far.
DRAFT = record_type(slot=np.int64, price=np.int64, longest=np.int64, gain=np.int64, column=np.int64, test=np.int64)


class Search(NamedTuple):
    board: Ints
    settings: ColonySettings
    table: Table
    lists: Lists
    trails: Floats  # [answer, column, side]
    progress: Records
    history: Floats  # per round: its best score, and the best so far


class Ant(NamedTuple):
    stream: Bits
    draft: Records
    reach: Bits  # for each position in the list: the rows that no earlier rule covers
    paid: Payoffs  # what each row pays under the list
    touched: Bits  # the rows that rules added or removed in this round decide
    test_rows: Bits
    spare: Bits
    masks: Bits
    is_used: Flags  # by column
    rows: Indices
    amounts: Ints
    histograms: Ints


def new_ant(table: Table, max_rules: int, mask_words: int) -> Ant:
    n_rows = len(table.bins)
    words = len(table.all_rows)
    return Ant(
        stream=new_stream(),
        draft=private_zeros((1,), DRAFT),
        reach=np.empty((max_rules + 2, words), np.uint64),
        paid=np.empty(n_rows, np.int32),
        touched=private_zeros((words,), np.uint64),
        test_rows=private_zeros((MAX_TESTS, words), np.uint64),
        spare=private_zeros((3, words), np.uint64),
        masks=private_zeros((2, mask_words), np.uint64),
        is_used=private_zeros((len(table.columns),), np.bool_),
        rows=np.empty(n_rows + 1, np.uint32),
        amounts=np.empty(n_rows + 1, np.int64),
        histograms=private_zeros((2, len(table.rows_up_to)), np.int64),
    )
