"""Kernels that find the likeliest path through a text, scored and tie-broken as jieba does."""

import numpy as np

from ciliu.compiled.kernels import Array, kernel, prefetch, step
from ciliu.segmentation.trie import (
    child,
    first_node,
    home_row,
    is_unused,
    is_word,
    set_weight,
    weight_of,
)
from ciliu.text.atoms import atom_end
from ciliu.text.characters import DIGIT, HAN, MARK, SPACE, is_traditional, kind_of, plain_of, simple_of

# The rows of the work array, which has a column for each character and one more.
CHARS, ENDS, _FOLDS, _SCORES = range(4)
WORK_ROWS = 4
_LOOK_AHEAD = 12
_MARGIN = 1e-6


@step
def _mark_atoms(text: Array, table: Array, trie: Array, work: Array) -> None:
    """Fill CHARS. ENDS gets each atom's end at its start, and 0 inside it.

    _FOLDS is 1 throughout a run that has a Traditional form. Only there are words also looked up
    in Simplified form, so Simplified text is cut by exact matches alone.
    """
    size = len(text)
    chars, ends, folds = work[CHARS, :size], work[ENDS], work[_FOLDS]
    traditional = 0
    for i in range(size):
        chars[i] = table[text[i]]
        traditional |= is_traditional(chars[i])
        ends[i] = i + 1
        folds[i] = 0
    ends[size] = size + 1
    for i in range(max(size - _LOOK_AHEAD, 1), size):
        prefetch(trie, home_row(trie, plain_of(chars[i - 1]), plain_of(chars[i])))
    i = 0
    while i < size:
        if kind_of(chars[i]) == HAN and (i + 1 == size or kind_of(chars[i + 1]) != MARK):
            i += 1
        else:
            end = atom_end(text, chars, i)
            for inside in range(i + 1, end):
                ends[inside] = 0
            ends[i] = end
            i = end
    i = 0 if traditional else size
    while i < size:
        start, traditional = i, 0
        while i < size and kind_of(chars[i]) <= DIGIT:
            traditional |= is_traditional(chars[i])
            i += 1
        for inside in range(start, i):
            folds[inside] = traditional
        i += 1


@step
def best_path(text: Array, table: Array, trie: Array, unknown: float, work: Array) -> float:
    """Leave in ENDS, at each token's start, its end; return the score of the first stretch.

    `unknown` is the log probability of a token that the dictionary lacks.
    """
    _mark_atoms(text, table, trie, work)
    size = len(text)
    chars, ends, folds, scores = work[CHARS], work[ENDS], work[_FOLDS], work[_SCORES].view(np.float64)
    scores[size] = 0.0
    for i in range(size - 1, -1, -1):
        if i >= _LOOK_AHEAD:
            ahead = i - _LOOK_AHEAD
            prefetch(trie, home_row(trie, plain_of(chars[ahead]), plain_of(chars[ahead + 1])))
        end = ends[i]
        if end == 0:
            continue
        is_han = kind_of(chars[i]) == HAN
        if not is_han and is_unused(trie, plain_of(chars[i])) and kind_of(chars[i]) > DIGIT:
            scores[i] = 0.0  # no word crosses here; jieba too starts afresh, so ties round alike
            continue
        # A lone Han character that is not a word is an edge only where no word starts.
        best = -np.inf if is_han else unknown + scores[end]
        for folded in range(folds[i] + 1):
            node = first_node(trie, simple_of(chars[i]) if folded else plain_of(chars[i]))
            j = i + 1
            while node:
                if is_word(trie, node) and ends[j]:
                    score = weight_of(trie, node) + scores[j]
                    if score > best or (score == best and j > end):
                        best, end = score, j
                if j == size:
                    break
                node = child(trie, node, simple_of(chars[j]) if folded else plain_of(chars[j]))
                j += 1
        scores[i] = best if best > -np.inf else unknown + scores[end]
        ends[i] = end
    return scores[0]


@step
def longest(edges: Array) -> int:
    most = 0
    for i in range(len(edges) - 1):
        most = max(most, edges[i + 1] - edges[i])
    return most


@step
def _write_tokens(text: Array, work: Array, out: Array, size: int, separator: int) -> int:
    """Append the text with a separator between its tokens, and return the new size."""
    end = work[ENDS, 0]
    for i in range(len(text)):
        starts = i == end
        out[size] = separator
        size += starts
        end = work[ENDS, i] if starts else end
        out[size] = text[i]
        size += 1
    return size


@kernel
def cut_one(raw: bytes, table: Array, trie: Array, unknown: float) -> Array:
    """One UTF-32 text, with NUL between its tokens."""
    text = np.frombuffer(raw, np.int32)
    work = np.empty((WORK_ROWS, len(text) + 1), np.int64)
    best_path(text, table, trie, unknown, work)
    out = np.empty(2 * len(text), np.int32)
    return out[: _write_tokens(text, work, out, 0, 0)]


@kernel
def cut_packed(points: Array, edges: Array, table: Array, trie: Array, unknown: float) -> Array:
    """Packed texts with NUL between their tokens, and U+0001 after each text."""
    work = np.empty((WORK_ROWS, longest(edges) + 1), np.int64)
    out = np.empty(2 * len(points) + len(edges), np.int32)
    size = 0
    for t in range(len(edges) - 1):
        text = points[edges[t] : edges[t + 1]]
        best_path(text, table, trie, unknown, work)
        size = _write_tokens(text, work, out, size, 0)
        out[size] = 1
        size += 1
    return out[:size]


@kernel
def token_starts(points: Array, edges: Array, table: Array, trie: Array, unknown: float) -> Array:
    """For each character of packed texts, and one past the last, whether a token starts there."""
    work = np.empty((WORK_ROWS, longest(edges) + 1), np.int64)
    starts = np.ones(len(points) + 1, np.bool_)
    for t in range(len(edges) - 1):
        text = points[edges[t] : edges[t + 1]]
        best_path(text, table, trie, unknown, work)
        end = 0
        for i in range(len(text)):
            starts[edges[t] + i] = i == end
            end = work[ENDS, i] if i == end else end
    return starts


@kernel
def spaced_lines(points: Array, edges: Array, table: Array, starts: Array) -> Array:
    """A line for each packed text: its tokens, less those that are white space, with spaces between."""
    out = np.empty(2 * len(points) + len(edges), np.int32)
    size = 0
    for t in range(len(edges) - 1):
        line = size
        gap = False
        for i in range(edges[t], edges[t + 1]):
            if kind_of(table[points[i]]) == SPACE:
                gap = True
            else:
                out[size] = 32
                size += (starts[i] | gap) & (size > line)
                out[size] = points[i]
                size += 1
                gap = False
        out[size] = 10
        size += 1
    return out[:size]


@kernel
def keep_whole(
    points: Array, edges: Array, nodes: Array, order: Array, table: Array, trie: Array, unknown: float
) -> None:
    """Raise each of the packed words in `order`, shortest first, just above its best split."""
    work = np.empty((WORK_ROWS, longest(edges) + 1), np.int64)
    for w in order:
        word = points[edges[w] : edges[w + 1]]
        score = best_path(word, table, trie, unknown, work)
        if work[ENDS, 0] < len(word):
            set_weight(trie, nodes[w], min(score + _MARGIN, -_MARGIN))
