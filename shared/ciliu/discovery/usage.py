"""One more pass over a corpus, once its words are known: how each is used, when, and in what context."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ciliu.compiled.hashing import extend
from ciliu.compiled.kernels import Array, kernel
from ciliu.counting.block import Block
from ciliu.counting.corpus import Corpus
from ciliu.segmentation import trie
from ciliu.segmentation.lexicon import Lexicon, trie_for
from ciliu.segmentation.trie import child, first_node, may_follow
from ciliu.text.characters import character_table, plain_of
from ciliu.text.codepoints import decode, pack

SAMPLES = 4
_MARGIN = 10  # characters of context on each side
_WIDTH = 2 * _MARGIN + 12


@kernel
def _occurrences(points: Array, edges: Array, starts: Array, table: Array, tree: Array, words_at: Array) -> Array:
    """Rows of word, document, start and end, wherever a listed word is made of whole tokens."""
    rows = np.empty((len(points) // 2 + 1, 4), np.int32)
    count = 0
    for t in range(len(edges) - 1):
        for start in range(edges[t], edges[t + 1]):
            node, end = first_node(tree, plain_of(table[points[start]])) * starts[start], start + 1
            while end < edges[t + 1] and may_follow(tree, node, plain_of(table[points[end]])):
                node = child(tree, node, plain_of(table[points[end]]))
                end += 1
                if starts[end] and words_at[node] >= 0:
                    if count == len(rows):
                        rows = np.concatenate((rows, rows))
                    rows[count, 0], rows[count, 1], rows[count, 2], rows[count, 3] = (words_at[node], t, start, end)
                    count += 1
    return rows[:count]


@kernel
def _count(rows: Array, periods: Array, counts: Array, documents: Array) -> None:
    latest = np.full(len(counts), -1, np.int32)
    for k in range(len(rows)):
        word, document = rows[k, 0], rows[k, 1]
        counts[word] += 1
        if latest[word] != document and periods[document] >= 0:
            documents[word, periods[document]] += 1
        latest[word] = document


@kernel
def _sample(rows: Array, points: Array, edges: Array, slots: Array, marks: Array, contexts: Array) -> None:
    """Keep, for each word with a slot, the contexts of least hash: a sample that no order can change.

    A sample's marks are its hash, its length, and where the word starts in it.
    """
    for k in range(len(rows)):
        slot = slots[rows[k, 0]]
        if slot >= 0:
            first = max(rows[k, 2] - _MARGIN, edges[rows[k, 1]])
            last = min(rows[k, 3] + _MARGIN, edges[rows[k, 1] + 1], first + _WIDTH)
            digest = rows[k, 2] - first
            for i in range(first, last):
                digest = digest * 0x2545F4914F6CDD1D + points[i]
            digest = extend(digest, 0) | 1 << 63
            sample = digest % SAMPLES
            if digest < marks[slot, sample, 0]:
                marks[slot, sample, 0], marks[slot, sample, 1], marks[slot, sample, 2] = (
                    digest,
                    last - first,
                    rows[k, 2] - first,
                )
                for i in range(first, last):
                    contexts[slot, sample, i - first] = points[i]


@dataclass(frozen=True)
class Usage:
    """By word."""

    counts: Array  # of occurrences as whole tokens
    documents: Array  # a column for each period
    period_sizes: Array  # documents in each period
    contexts: list[tuple[int, str, int]]  # a word's number, a passage, and where the word starts in it


def measure_usage(
    corpus: Corpus,
    lexicon: Lexicon,
    words: Sequence[str],
    sampled: Array | None = None,
    period_of: Callable[[Array], Array] = lambda times: np.zeros(len(times), np.int64),
    periods: int = 1,
) -> Usage:
    """Count words of two characters or more, as `lexicon` cuts the text.

    `sampled` marks the words whose contexts are wanted. `period_of` numbers times, with -1 for "leave out".
    """
    table = character_table()
    points, edges = pack(words)
    tree = trie_for(edges)
    nodes = trie.insert(tree, table, points, edges, np.zeros(len(words)))
    words_at = np.full(len(tree), -1, np.int32)
    words_at[nodes] = np.arange(len(words))
    twin = words_at[nodes]  # spellings that differ only in case or width share their figures
    wanted = np.unique(twin[sampled]) if sampled is not None else twin[:0]
    slots = np.full(len(words), -1)
    slots[wanted] = np.arange(len(wanted))
    marks, contexts = (
        np.zeros((len(wanted), SAMPLES, 3), np.int64),
        np.zeros((len(wanted), SAMPLES, _WIDTH), np.int32),
    )
    counts, documents = np.zeros(len(words), np.int64), np.zeros((len(words), periods), np.int32)
    sizes = np.zeros(periods, np.int64)

    def find(block: Block) -> tuple[Array, Array, Array, Array]:
        points, edges = block.packed()
        rows = _occurrences(points, edges, lexicon.token_starts(points, edges), table, tree, words_at)
        return rows, points, edges, np.where(np.diff(edges) > 0, period_of(block.times), -1)

    for rows, points, edges, period in corpus.map(find):
        _count(rows, period, counts, documents)
        _sample(rows, points, edges, slots, marks, contexts)
        sizes += np.bincount(period[period >= 0], minlength=periods)
    passages = [
        (word, decode(contexts[slots[twin[word]], sample, :length]), start)
        for word in (np.flatnonzero(sampled).tolist() if sampled is not None else ())
        for sample, (_, length, start) in enumerate(marks[slots[twin[word]]].tolist())
        if length
    ]
    return Usage(counts[twin], documents[twin], sizes, passages)
