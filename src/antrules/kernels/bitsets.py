"""Sets of rows as arrays of 64-bit words. Row r is bit r % 64 of word r // 64."""

import numpy as np

from antrules.kernels.arrays import Bits, Flags, Indices
from antrules.kernels.compiler import inline
from antrules.kernels.intrinsics import lowest_bit, popcount

ZERO = np.uint64(0)
ONE = np.uint64(1)
ALL = ~ZERO


def word_count(n_rows: int) -> int:
    return (n_rows + 63) // 64


def pack(members: Flags) -> Bits:
    """Turn the last axis of a Boolean array into bitsets."""
    packed = np.zeros((*members.shape[:-1], 8 * word_count(members.shape[-1])), np.uint8)
    packed[..., : (members.shape[-1] + 7) // 8] = np.packbits(members, axis=-1, bitorder="little")
    return packed.view(np.uint64)


def unpack(bits: Bits, n_rows: int) -> Flags:
    return np.unpackbits(bits.view(np.uint8), axis=-1, count=n_rows, bitorder="little").view(np.bool_)


@inline
def has_bit(bits: Bits, row: int) -> bool:
    return (bits[np.uint64(row >> 6)] >> np.uint64(row & 63)) & ONE != ZERO


@inline
def set_bit(bits: Bits, row: int) -> None:
    bits[np.uint64(row >> 6)] |= ONE << np.uint64(row & 63)


@inline
def flip_bit(bits: Bits, row: int) -> None:
    bits[np.uint64(row >> 6)] ^= ONE << np.uint64(row & 63)


@inline
def count(bits: Bits) -> int:
    total = 0
    for word in range(len(bits)):
        total += popcount(bits[word])
    return total


@inline
def count_common(first: Bits, second: Bits) -> int:
    total = 0
    for word in range(len(first)):
        total += popcount(first[word] & second[word])
    return total


@inline
def count_common_between(first: Bits, second: Bits, start: int, stop: int) -> int:
    """The common members among rows start to stop - 1, of which there must be at least one."""
    word = np.uint64(start >> 6)
    last = np.uint64((stop - 1) >> 6)
    common = first[word] & second[word] & (ALL << np.uint64(start & 63))
    total = 0
    while word < last:
        total += popcount(common)
        word += ONE
        common = first[word] & second[word]
    return total + popcount(common & (ALL >> np.uint64(-stop & 63)))


@inline
def first_row(bits: Bits) -> int:
    """The lowest member, or -1."""
    for word in range(len(bits)):
        if bits[word] != ZERO:
            return 64 * word + lowest_bit(bits[word])
    return -1


@inline
def has_row_from(bits: Bits, start: int) -> bool:
    """Whether any member is at least `start`."""
    mask = ALL << np.uint64(start & 63)
    for word in range(start >> 6, len(bits)):
        if bits[np.uint64(word)] & mask != ZERO:
            return True
        mask = ALL
    return False


@inline
def fingerprint(bits: Bits) -> tuple[np.uint64, np.uint64]:
    """A 128-bit hash, from two unrelated chains: wide enough to stand for the set itself."""
    first = np.uint64(0x243F6A8885A308D3)
    second = np.uint64(0x13198A2E03707344)
    for word in range(len(bits)):
        first = (first ^ bits[word]) * np.uint64(0xBF58476D1CE4E5B9)
        first ^= first >> np.uint64(32)
        turned = (bits[word] << np.uint64(23)) | (bits[word] >> np.uint64(41))
        second = (second + turned) * np.uint64(0x94D049BB133111EB)
        second ^= second >> np.uint64(29)
    return first, second


@inline
def intersect(first: Bits, second: Bits, out: Bits) -> None:
    for word in range(len(out)):
        out[word] = first[word] & second[word]


@inline
def subtract(bits: Bits, removed: Bits) -> None:
    for word in range(len(bits)):
        bits[word] &= ~removed[word]


@inline
def subtract_between(bits: Bits, removed: Bits, start: int, stop: int) -> None:
    """Subtract only among rows start to stop - 1, of which there must be at least one."""
    mask = ALL << np.uint64(start & 63)
    last = (stop - 1) >> 6
    for word in range(start >> 6, last):
        bits[word] &= ~(removed[word] & mask)
        mask = ALL
    bits[last] &= ~(removed[last] & mask & (ALL >> np.uint64(-stop & 63)))


@inline
def list_rows(bits: Bits, out: Indices) -> int:
    """Write the members in rising order, and return how many there are."""
    size = 0
    for word in range(len(bits)):
        rest = bits[word]
        while rest != ZERO:
            out[np.uint64(size)] = 64 * word + lowest_bit(rest)
            size += 1
            rest &= rest - ONE
    return size
