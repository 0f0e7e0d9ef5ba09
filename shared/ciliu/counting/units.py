"""Units, which n-grams are made of: one character, or one run of Latin letters and digits.

A unit's key is the same in every block: its code point plus one, or for a run a large hash of it.
"""

import numpy as np

from ciliu.compiled.hashing import extend, row_of
from ciliu.compiled.kernels import Array, kernel, step, unsigned
from ciliu.text.characters import DIGIT, HAN, LETTER, MARK, kind_of

# What a unit is for. Only a role of NUMBER or more is counted; the others separate.
SEPARATOR, LONG_NUMBER, NUMBER, LATIN, HAN_UNIT = range(5)
DOCUMENT_END = 0x110001  # the key, and
END = 0  # the number in every block, of the unit that follows each document

_FIRST_RUN_KEY = 1 << 61
_MOST_DIGITS = 4  # a run with more may be a phone or an account number, and is never part of a word
_LONGEST_RUN = 40


@step
def _role(points: Array, start: int, end: int, table: Array) -> int:
    kind = kind_of(table[points[start]])
    if kind == HAN:
        return HAN_UNIT
    if kind >= MARK:
        return SEPARATOR
    digits = 0
    for i in range(start, end):
        digits += kind_of(table[points[i]]) == DIGIT
    if digits > _MOST_DIGITS or end - start > _LONGEST_RUN:
        return LONG_NUMBER
    return NUMBER if digits == end - start else LATIN


@kernel
def split_units(points: Array, edges: Array, table: Array, runs: Array) -> tuple[Array, Array, Array]:
    """Number the units of packed texts in order of first sight, with END after each text.

    Return those numbers, each unit's count, and rows of its key, role, first start and first end.
    `runs` is an empty hash table; if it proves too small, the numbers come back empty.
    """
    units = np.empty(len(points) + len(edges) - 1, np.int32)
    most = min(len(points), (1 << 16) + len(runs) // 2) + 1
    counts, described = np.zeros(most, np.int64), np.empty((most, 4), np.int64)
    singles = np.zeros((1 << 16) + 1, np.int32)  # by code point, for what is always a unit by itself
    for column in range(4):
        described[END, column] = DOCUMENT_END * (column == 0)
    counts[END] = len(edges) - 1
    size, distinct, hashed = 0, 1, 0
    for t in range(len(edges) - 1):
        i, last = edges[t], edges[t + 1]
        while i < last:
            point, end = unsigned(points[np.uint64(i)]), i + 1
            unit = int(np.int64(singles[min(point, len(singles) - 1)]))
            if unit == 0:
                key = int(np.int64(point)) + 1
                is_run = LETTER <= kind_of(table[point]) <= DIGIT
                while is_run and end < last and LETTER <= kind_of(table[points[end]]) <= MARK:
                    key = extend(extend(key, 0), points[end]) & (_FIRST_RUN_KEY - 1) | _FIRST_RUN_KEY
                    end += 1
                if not is_run and point < len(singles) - 1:
                    unit = singles[point] = distinct
                else:
                    row = row_of(runs, key)
                    if runs[row, 0] == 0:
                        hashed += 1
                        if 2 * hashed > len(runs):
                            return units[:0], counts, described
                        runs[row, 0], runs[row, 1] = key, distinct
                    unit = runs[row, 1]
                if unit == distinct:
                    described[unit, 0], described[unit, 1] = key, _role(points, i, end, table)
                    described[unit, 2], described[unit, 3] = i, end
                    distinct += 1
            counts[np.uint64(unit)] += 1
            units[np.uint64(size)] = unit
            size += 1
            i = end
        units[size] = END
        size += 1
    return units[:size], counts[:distinct], described[:distinct]


@kernel
def spell(units: Array, spellings: Array, bounds: Array) -> Array:
    """The code points of these units, where unit u is `spellings[bounds[u]:bounds[u + 1]]`."""
    size = 0
    for unit in units:
        size += bounds[unit + 1] - bounds[unit]
    points = np.empty(size, np.int32)
    size = 0
    for unit in units:
        for i in range(bounds[unit], bounds[unit + 1]):
            points[size] = spellings[i]
            size += 1
    return points


@kernel
def counted_pairs(units: Array, counted: Array, pairs: Array) -> int:
    """Fill `pairs` with `first * len(counted) + second` for neighbours that both count. Return how many."""
    size = 0
    for i in range(len(units) - 1):
        first, second = unsigned(units[i]), unsigned(units[i + 1])
        pairs[np.uint64(size)] = np.int64(first) * len(counted) + second
        size += counted[first] & counted[second]
    return size


@kernel
def run_lengths(pairs: Array, units: int) -> Array:
    """Rows of the first unit, the second unit and the count of each distinct pair among sorted ones."""
    ends = np.empty(len(pairs) + 1, np.int32)
    ends[0], size = 0, 1
    for i in range(1, len(pairs)):
        ends[np.uint64(size)] = i
        size += pairs[i] != pairs[i - 1]
    ends[size - (len(pairs) == 0)] = len(pairs)
    rows = np.empty((3, size - (len(pairs) == 0)), np.int32)
    for k in range(rows.shape[1]):
        pair = np.int64(pairs[ends[k]])
        rows[0, k], rows[1, k], rows[2, k] = pair // units, pair % units, ends[k + 1] - ends[k]
    return rows
