"""Open-addressing tables from non-zero 64-bit keys to integers.

A table is an array of (key, value) rows. Its length is a power of two, and key 0 marks a free row.
"""

import numpy as np

from ciliu.compiled.kernels import Array, kernel, step


@step
def mix(key: int) -> int:
    """Scramble a key, so that every bit of the result depends on all of its bits."""
    bits = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return np.int64(bits ^ (bits >> np.uint64(32)))  # type: ignore[return-value]


@step
def extend(digest: int, value: int) -> int:
    """The hash of a sequence, from the hash of all but its last value."""
    return mix(digest + value + 1)


@step
def home(table: Array, key: int) -> int:
    """The row where the search for a key starts."""
    return mix(key) & (len(table) - 1)


@step
def row_of(table: Array, key: int) -> int:
    """The row that holds a key, or the free row where it belongs."""
    row = home(table, key)
    while (table[row, 0] != key) & (table[row, 0] != 0):
        row = (row + 1) & (len(table) - 1)
    return row


def empty_table(keys: int) -> Array:
    return np.zeros((1 << (2 * keys + 1).bit_length(), 2), np.int64)


@kernel
def _fill(table: Array, keys: Array, values: Array) -> None:
    for i in range(len(keys)):
        row = row_of(table, keys[i])
        table[row, 0] = keys[i]
        table[row, 1] = values[i]


def table_of(keys: Array, values: Array, spare: int = 1) -> Array:
    """Keys that come first are the quickest to find. An absent key has the value 0.

    A table that is `spare` times larger gives up sooner on absent keys.
    """
    table = empty_table(len(keys) * spare)
    _fill(table, np.array(keys, np.int64), np.array(values, np.int64))
    return table


@kernel
def look_up(table: Array, keys: Array) -> Array:
    values = np.empty(len(keys), np.int64)
    for i in range(len(keys)):
        values[i] = table[row_of(table, keys[i]), 1]
    return values
