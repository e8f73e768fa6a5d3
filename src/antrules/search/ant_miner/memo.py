"""What has been worked out for a set of rows. A converging colony meets the same sets again and again.

Both memos are fixed tables in which a new entry overwrites an old one, keyed by a 128-bit fingerprint.
"""

from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Bits, Floats
from antrules.kernels.bitsets import ONE
from antrules.kernels.compiler import inline

Key = tuple[np.uint64, np.uint64]

_HALF = np.uint64(32)
_LOWER_HALF = np.uint64(2**32 - 1)
_MAX_VECTOR_BYTES = 8 << 20


class VectorMemo(NamedTuple):
    """One thread's heuristic vectors."""

    keys: Bits
    vectors: Floats


def new_word_memo(n_rows: int, n_questions: int) -> Bits:
    """Shared by all threads without a lock: the key is stored XOR the content, so a torn entry matches nothing."""
    return np.zeros((1 << min(20, (16 * n_rows * n_questions).bit_length()), 3), np.uint64)


def new_vector_memo(n_vertices: int, n_slots: int) -> VectorMemo:
    affordable = max(1, min(n_slots, _MAX_VECTOR_BYTES // (8 * n_vertices + 16)))
    n_slots = 1 << (affordable.bit_length() - 1)
    return VectorMemo(np.zeros((n_slots, 2), np.uint64), np.empty((n_slots, n_vertices)))


@inline
def salted(key: Key, salt: int) -> Key:
    """The key for one question about a set of rows. Consecutive salts land in neighbouring entries."""
    return key[0] + np.uint64(salt), key[1]


@inline
def paired(key: Key, other: Key) -> Key:
    """The key for a question about two sets of rows, in this order."""
    return key[0] + (other[0] << ONE), key[1] + (other[1] << ONE)


@inline
def recall_word(memo: Bits, key: Key) -> tuple[bool, np.uint64]:
    """Whether the entry is there, and its content."""
    entry = memo[key[0] & np.uint64(len(memo) - 1)]
    word = entry[2]
    return (entry[0] ^ word == key[0]) & (entry[1] ^ word == key[1]), word


@inline
def store_word(memo: Bits, key: Key, word: np.uint64) -> None:
    entry = memo[key[0] & np.uint64(len(memo) - 1)]
    entry[0] = key[0] ^ word
    entry[1] = key[1] ^ word
    entry[2] = word


@inline
def recall_interval(memo: Bits, key: Key) -> tuple[bool, int, int]:
    """Whether the entry is there, then the interval's low and high ranks."""
    found, bounds = recall_word(memo, key)
    return found, np.int64(bounds >> _HALF), np.int64(bounds & _LOWER_HALF)  # type: ignore[return-value]


@inline
def store_interval(memo: Bits, key: Key, low: int, high: int) -> None:
    store_word(memo, key, (np.uint64(low) << _HALF) | np.uint64(high))


@inline
def claim_vector(memo: VectorMemo, key: Key) -> tuple[bool, int]:
    """Whether the vector is there, and its slot. If it is not, the caller must fill the slot."""
    slot = np.int64(key[0] & np.uint64(len(memo.keys) - 1))
    stored = memo.keys[slot]
    found = (stored[0] == key[0]) & (stored[1] == key[1])
    stored[0], stored[1] = key
    return found, slot  # type: ignore[return-value]
