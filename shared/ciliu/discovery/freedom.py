"""Branching entropy: how freely an n-gram takes neighbours on each side."""

import numpy as np

from ciliu.compiled.kernels import Array
from ciliu.counting.grams import Grams


def freedom(grams: Grams, side: str) -> Array:
    """By node, the entropy in nats of the unit on that side ("left" or "right").

    A mark, a clause's end and a neighbour too rare to be counted each count as a different one.
    The longest n-grams have no counted neighbours, so their figure means nothing.
    """
    longer = slice(grams.starts[1], len(grams))
    shorter = (grams.suffix if side == "left" else grams.prefix)[longer]
    counts = np.maximum(grams.count, 1)
    crowding = np.bincount(shorter, counts[longer] * np.log(counts[longer]), len(grams))
    return np.maximum(np.log(counts) - crowding / counts, 0).astype(np.float32)


def dominance(grams: Grams) -> Array:
    """By node, the share of its occurrences that have its commonest neighbour, on either side."""
    most = np.zeros(len(grams), np.int64)
    for shorter in (grams.prefix, grams.suffix):
        np.maximum.at(most, shorter, grams.count)
    return (most / np.maximum(grams.count, 1)).astype(np.float32)


def commonest_neighbours(grams: Grams, side: str, nodes: Array, most: int) -> Array:
    """For each of these nodes, a row of units, commonest first and padded with 0."""
    shorter, unit = (grams.suffix, grams.first) if side == "left" else (grams.prefix, grams.last)
    rows = np.full(len(grams), -1, np.int32)
    rows[nodes] = np.arange(len(nodes))
    rows[0] = -1
    longer = np.flatnonzero((rows[shorter] >= 0) & (grams.count > 0))
    longer = longer[np.lexsort((-grams.count[longer], shorter[longer]))]
    owners = shorter[longer]
    ranks = np.arange(len(longer)) - np.searchsorted(owners, owners)
    neighbours = np.zeros((len(nodes), most), np.int32)
    neighbours[rows[owners[ranks < most]], ranks[ranks < most]] = unit[longer[ranks < most]]
    return neighbours
