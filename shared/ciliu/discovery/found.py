"""What a discovery method returns."""

from typing import NamedTuple

from ciliu.compiled.kernels import Array


class Found(NamedTuple):
    """Columns with a row for each word."""

    words: list[str]
    nodes: Array  # 0 for a word that is longer than the counted n-grams
    counts: Array
    ranks: Array  # the higher, the better
    phrases: Array
