"""Measures that both halves of the refined method use."""

import numpy as np

from ciliu.compiled.kernels import Array
from ciliu.counting.grams import Grams
from ciliu.text.characters import NUMERALS

_MOST_NUMERALS = 4  # more may be a phone number, spoken
_TYPICAL_RARITY = 10.0  # minus the log share of a word of middling frequency in a large corpus


def may_be_words(grams: Grams, min_count: int) -> Array:
    """By node. The longest n-grams serve only as neighbours."""
    numerals = grams.summed(grams.units_among(NUMERALS).astype(np.int8))
    return (grams.length > 1) & (grams.length < grams.order) & (grams.count >= min_count) & (numerals <= _MOST_NUMERALS)


def association(counts: Array, chance: Array, total: float) -> Array:
    """PMI between the parts of a word, given the product of their counts.

    PMI cannot exceed the word's own rarity, so it is scaled up for very common words and tiny corpora.
    """
    counts = np.maximum(counts, 0.1)
    rarity = np.maximum(np.log(max(total, 1) / counts), 1)
    return np.log(counts * max(total, 1) / np.maximum(chance, 0.1)) * np.maximum(1, _TYPICAL_RARITY / rarity)
