"""The frequent n-grams of a corpus, as a trie."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ciliu.compiled.kernels import Array, kernel
from ciliu.counting.units import spell
from ciliu.text.characters import character_table, simple_of
from ciliu.text.codepoints import encode, unpack


@kernel
def _units_of(nodes: Array, prefix: Array, last: Array, length: Array, size: int) -> Array:
    units = np.empty(size, np.int32)
    end = 0
    for node in nodes:
        end += length[node]
        place = end
        while node:
            place -= 1
            units[place], node = last[node], prefix[node]
    return units


@dataclass(frozen=True, eq=False)
class Grams:
    """Arrays by node. Node 0 is nothing; then come the units, then the pairs, and so on.

    The order of nodes depends on the set of n-grams alone, never on the order of the documents.
    """

    prefix: Array  # the n-gram less its last unit
    suffix: Array  # the n-gram less its first unit
    count: Array
    starts: list[int]  # n-grams of length n are nodes `starts[n - 1]` to `starts[n]`
    roles: Array  # by unit
    spellings: Array
    bounds: Array  # by unit, into `spellings`
    total: int  # of all units, frequent or not
    min_count: int

    def __len__(self) -> int:
        return len(self.count)

    @property
    def order(self) -> int:
        return len(self.starts) - 1

    def level(self, length: int) -> slice:
        return slice(self.starts[length - 1], self.starts[length])

    @cached_property
    def length(self) -> Array:
        return np.repeat(np.arange(len(self.starts), dtype=np.int8), np.diff(self.starts, prepend=0))

    def _edge(self, shorter: Array) -> Array:
        unit = np.arange(len(self), dtype=np.int32)
        for length in range(2, self.order + 1):
            unit[self.level(length)] = unit[shorter[self.level(length)]]
        return unit

    @cached_property
    def first(self) -> Array:
        return self._edge(self.prefix)

    @cached_property
    def last(self) -> Array:
        return self._edge(self.suffix)

    def summed(self, by_unit: Array) -> Array:
        """By node, the sum of a value over its units."""
        sums = by_unit[self.last]
        for length in range(2, self.order + 1):
            sums[self.level(length)] += sums[self.prefix[self.level(length)]]
        return sums

    def splits(self, nodes: Array) -> Iterator[tuple[Array, Array, Array]]:
        """Every way to split each of these nodes in two: indices into `nodes`, left parts and right parts."""
        lengths = self.length[nodes]
        for length in range(2, self.order + 1):
            rows = np.flatnonzero(lengths == length)
            lefts, rights = [self.prefix[nodes[rows]]], [self.suffix[nodes[rows]]]
            for _ in range(length - 2):
                lefts.append(self.prefix[lefts[-1]])
                rights.append(self.suffix[rights[-1]])
            for left, right in zip(lefts, reversed(rights), strict=True):
                yield rows, left, right

    def cohesion(self, nodes: Array) -> Array:
        """PMI at the weakest split, in nats; 0 for a unit."""
        chance = np.zeros(len(nodes))
        for rows, left, right in self.splits(nodes):
            chance[rows] = np.maximum(chance[rows], self.count[left] * self.count[right].astype(np.float64))
        seen = self.count[nodes] * float(self.total)
        return np.log(np.divide(seen, chance, out=np.ones(len(nodes)), where=(chance > 0) & (seen > 0)))

    def units_among(self, characters: str) -> Array:
        """By unit, whether its simple form is one of these Han characters."""
        forms = simple_of(character_table()[self.spellings[self.bounds[1:-1]]])
        return np.concatenate([[False], np.isin(forms, encode(characters))])

    def words(self, nodes: Array) -> list[str]:
        lengths = self.length[nodes]
        return self.spell(
            _units_of(np.array(nodes, np.int64), self.prefix, self.last, self.length, int(lengths.sum())), lengths
        )

    def spell(self, units: Array, lengths: Array) -> list[str]:
        """Strings for consecutive runs of `units` that have these lengths."""
        offsets = np.concatenate([[0], np.cumsum(np.diff(self.bounds)[units])])
        edges = offsets[np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])]
        return unpack(spell(units, self.spellings, self.bounds), edges)
