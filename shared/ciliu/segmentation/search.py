"""Search mode: the dictionary words inside each long token, as jieba's `cut_for_search` gives them."""

import numpy as np

from ciliu.compiled.kernels import Array, kernel, step
from ciliu.segmentation.trie import child, first_node, is_word
from ciliu.text.characters import DIGIT, LETTER, form_of, is_traditional, kind_of


@step
def _is_listed(points: Array, start: int, end: int, table: Array, trie: Array, folded: int) -> bool:
    node = 0
    for i in range(start, end):
        char = form_of(table[points[i]], folded)
        node = first_node(trie, char) if i == start else child(trie, node, char)
    return is_word(trie, node)


@step
def _splits_run(points: Array, gap: int, table: Array) -> bool:
    if gap == 0 or gap == len(points):
        return False
    return LETTER <= kind_of(table[points[gap - 1]]) <= DIGIT and LETTER <= kind_of(table[points[gap]]) <= DIGIT


@kernel
def search_spans(points: Array, bounds: Array, table: Array, trie: Array) -> tuple[Array, Array]:
    """Starts and ends of the tokens between `bounds`, each after its 2-grams and 3-grams."""
    spans = np.empty((2, 2 * len(points)), np.int64)
    size = 0
    for t in range(len(bounds) - 1):
        start, end = bounds[t], bounds[t + 1]
        traditional = 0
        for i in range(start, end):
            traditional |= is_traditional(table[points[i]])
        for length in range(2, min(end - start, 4)):
            for i in range(start, end - length + 1):
                listed = False
                for folded in range(traditional + 1):
                    listed |= _is_listed(points, i, i + length, table, trie, folded)
                if listed and not _splits_run(points, i, table) and not _splits_run(points, i + length, table):
                    spans[0, size], spans[1, size] = i, i + length
                    size += 1
        spans[0, size], spans[1, size] = start, end
        size += 1
    return spans[0, :size], spans[1, :size]
