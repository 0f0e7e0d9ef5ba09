"""The likeliest path through a text, scored and tie-broken as jieba does.

Walking the trie from each character in turn spends its time on mispredicted branches. So words of
up to four characters, which are nearly all, are found a length at a time for a window of text,
in loops without branches. Longer words and atoms take the plain walk.
"""

import numpy as np

from ciliu.compiled.kernels import Array, prefetch, step, unsigned
from ciliu.segmentation.trie import child, first_node, home_row, is_unused, may_follow, weight_of
from ciliu.text.atoms import atom_end
from ciliu.text.characters import DIGIT, HAN, MARK, form_of, is_traditional, joins, kind_of, plain_of

# The work array has a column for each character, and a margin. The first four rows describe the
# whole text. The rest hold one window, from column 0, so a long text touches little of them.
CHARS, ENDS, _FLAGS, _SCORES, _STARTS, _NODES, _WEIGHTS = range(7)
_SHORT = 4
WORK_ROWS = _WEIGHTS + _SHORT
WORK_MARGIN = _SHORT + 1
_WINDOW = 512
_FOLDS, _WALKS = 1, 2  # flags: look up the Simplified form too; take the plain walk from here


@step
def _mark_atoms(text: Array, table: Array, work: Array) -> int:
    """Fill CHARS. ENDS gets each atom's end at its start, and 0 inside it. Return 1 if any form is Traditional."""
    size = len(text)
    chars, ends, flags = work[CHARS], work[ENDS], work[_FLAGS]
    seen = 0
    for i in range(size):
        chars[i] = table[unsigned(text[i])]
        seen |= chars[i]
        ends[i] = i + 1
        flags[i] = 0
    for i in range(size, size + WORK_MARGIN):
        chars[i] = 0
    i = 0 if joins(seen) else size
    while i < size:
        if joins(chars[i]):
            start = i - 1 if kind_of(chars[i]) == MARK and i > 0 else i
            i = atom_end(text, chars[:size], start)
            for inside in range(start + 1, i):
                ends[inside] = 0
            ends[start] = i
            flags[start] = _WALKS
        else:
            i += 1
    return is_traditional(seen)


@step
def _mark_folds(size: int, work: Array) -> None:
    """Fold only in runs that have a Traditional form, so that Simplified text is cut by exact matches alone."""
    chars, flags = work[CHARS], work[_FLAGS]
    i = 0
    while i < size:
        start, traditional = i, 0
        while i < size and kind_of(chars[i]) <= DIGIT:
            traditional |= is_traditional(chars[i])
            i += 1
        for inside in range(start, i):
            flags[inside] |= traditional * _FOLDS
        i += 1


@step
def _find_short_words(first: int, width: int, folded: int, trie: Array, work: Array) -> None:
    """Row `_WEIGHTS + n - 1` gets the weight of the word of length n at each place in the window."""
    chars, flags, starts, nodes = work[CHARS, first:], work[_FLAGS, first:], work[_STARTS], work[_NODES]
    weights = work[_WEIGHTS].view(np.float64)
    alive = 0
    for i in range(width):
        node = unsigned(first_node(trie, form_of(chars[i], folded)) * (flags[i] & _FOLDS >= folded))
        weights[i] = max(weights[i], weight_of(trie, node))
        starts[alive], nodes[alive] = i, node
        alive += may_follow(trie, node, form_of(chars[i + 1], folded))
    for length in range(2, _SHORT + 1):
        weights = work[_WEIGHTS + length - 1].view(np.float64)
        last, following = chars[length - 1 :], chars[length:]
        walking, alive = alive, 0
        for k in range(walking):
            prefetch(trie, home_row(trie, nodes[k], form_of(last[unsigned(starts[k])], folded)))
        for k in range(walking):
            start = unsigned(starts[k])
            node = unsigned(child(trie, nodes[k], form_of(last[start], folded)))
            weights[start] = max(weights[start], weight_of(trie, node))
            starts[alive], nodes[alive] = start, node
            alive += may_follow(trie, node, form_of(following[start], folded))
    for k in range(alive):
        flags[starts[k]] |= _WALKS


@step
def _walk(i: int, size: int, trie: Array, unknown: float, work: Array) -> float:
    """Choose the token at i by walking the trie. Return the score of the path from there."""
    chars, ends, scores = work[CHARS], work[ENDS], work[_SCORES].view(np.float64)
    end = ends[i]
    best = -np.inf if kind_of(chars[i]) == HAN else unknown + scores[end]
    for folded in range((work[_FLAGS, i] & _FOLDS) + 1):
        node = first_node(trie, form_of(chars[i], folded))
        for j in range(i + 1, size + 1):
            score = weight_of(trie, node) + scores[j]
            if score > best or (score == best and j > end and score > -np.inf):
                best, end = score, j
            node = child(trie, node, form_of(chars[j], folded))
            if not node:
                break
    ends[i] = end
    return best if best > -np.inf else unknown + scores[end]


@step
def _choose(first: int, width: int, size: int, trie: Array, unknown: float, work: Array) -> None:
    """Choose the token at each place in the window, from right to left. Ties go to the longer word."""
    chars, ends, flags = work[CHARS, first:], work[ENDS, first:], work[_FLAGS, first:]
    scores = work[_SCORES, first:].view(np.float64)
    weights = work[_WEIGHTS:].view(np.float64)
    after1, after2, after3, after4 = scores[width], scores[width + 1], scores[width + 2], scores[width + 3]
    for back in range(width):
        i = unsigned(width - 1 - back)
        if ends[i] == 0:
            best = -np.inf
        elif flags[i] & _WALKS:
            best = _walk(first + width - 1 - back, size, trie, unknown, work)
        else:
            one, two = weights[0, i] + after1, weights[1, i] + after2
            three, four = weights[2, i] + after3, weights[3, i] + after4
            longer = max(two, max(three, four))
            best = max(one, longer)
            length = 1 + (longer >= one) * (1 + (max(three, four) >= two) * (1 + (four >= three)))
            if best == -np.inf:  # a character that is not a word is a token only where no word starts
                best, length = unknown + after1, 1
                # No word crosses a mark that no word holds. jieba too starts afresh, so ties round alike.
                if is_unused(trie, plain_of(chars[i])) and kind_of(chars[i]) != HAN:
                    best = 0.0
            ends[i] += length - 1
        scores[i] = best
        after1, after2, after3, after4 = best, after1, after2, after3


@step
def best_path(text: Array, table: Array, trie: Array, unknown: float, work: Array) -> float:
    """Leave in ENDS, at each token's start, its end. Return the score of the path's first stretch.

    `unknown` is the log probability of a token that the dictionary lacks.
    """
    size = len(text)
    traditional = _mark_atoms(text, table, work)
    if traditional:
        _mark_folds(size, work)
    scores, weights = work[_SCORES].view(np.float64), work[_WEIGHTS:].view(np.float64)
    for i in range(size, size + WORK_MARGIN):
        scores[i] = 0.0 if i == size else -np.inf
    for last in range(size, 0, -_WINDOW):
        width = min(last, _WINDOW)
        for row in range(_SHORT):
            for i in range(width):
                weights[row, i] = -np.inf
        for folded in range(traditional + 1):
            _find_short_words(last - width, width, folded, trie, work)
        _choose(last - width, width, size, trie, unknown, work)
    return scores[0]
