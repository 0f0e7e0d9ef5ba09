"""What features know besides the text. A model file holds all of it, so its features never shift."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ciliu.compiled.kernels import Array
from ciliu.segmentation import trie
from ciliu.segmentation.lexicon import Lexicon, log_shares, trie_for
from ciliu.tagging.features import Extractor
from ciliu.tagging.spans import Example
from ciliu.text.characters import character_table, simple
from ciliu.text.codepoints import pack
from ciliu.vocabulary.base import WordList

_FOLDS = 10
_DISCOVERED = 128


def folds_of(examples: Sequence[Example]) -> Array:
    """Runs of neighbouring examples, numbered from 1: neighbours often come from one source."""
    return np.arange(len(examples)) * _FOLDS // len(examples) + 1


def seen_entities(examples: Sequence[Example]) -> dict[str, int]:
    """Each entity's spelling, with the mark that `features` expects."""
    types: defaultdict[str, Counter[str]] = defaultdict(Counter)
    folds: defaultdict[str, set[int]] = defaultdict(set)
    for example, fold in zip(examples, folds_of(examples).tolist(), strict=True):
        text = simple(example.text)
        for entity in example.entities:
            types[text[entity.start : entity.end]][entity.type] += 1
            folds[text[entity.start : entity.end]].add(fold)
    numbers = {kind: i for i, kind in enumerate(sorted({k for c in types.values() for k in c}), 1)}
    return {
        word: numbers[counts.most_common(1)[0][0]] << 8 | (min(folds[word]) if len(folds[word]) == 1 else 0)
        for word, counts in types.items()
    }


@dataclass(frozen=True, eq=False)
class Knowledge:
    dictionary: WordList
    discovered: list[str]  # in simple form
    seen: dict[str, int]
    clusters: Array

    def compile(self) -> Extractor:
        table, words = character_table(), self.dictionary
        found_points, found_edges = pack(self.discovered)
        total = max(words.total, 2)
        tree = trie_for(words.edges, found_edges)
        nodes = trie.insert(tree, table, words.points, words.edges, log_shares(words.counts, total))
        found = trie.insert(tree, table, found_points, found_edges, np.full(len(self.discovered), -np.inf))
        marks = np.zeros(len(tree), np.uint8)
        tags = np.unique(words.tags.view(np.uint32), return_inverse=True)[1]
        marks[nodes[::-1]] = np.minimum(tags[::-1] + 1, _DISCOVERED - 1)
        marks[found] |= _DISCOVERED

        seen_points, seen_edges = pack(list(self.seen))
        seen_trie = trie_for(seen_edges)
        seen_marks = np.zeros(len(seen_trie), np.int32)
        seen_nodes = trie.insert(seen_trie, table, seen_points, seen_edges, np.zeros(len(self.seen)))
        seen_marks[seen_nodes] = list(self.seen.values())
        return Extractor(Lexicon(words, tree, nodes, total), marks, seen_trie, seen_marks, self.clusters)
