"""The segmenter that the library, the command line and the services all use."""

import os
from codecs import utf_32_le_decode, utf_32_le_encode
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from ciliu.compiled.kernels import Kernel
from ciliu.compiled.threads import map_ordered
from ciliu.errors import CiliuError
from ciliu.segmentation import paths, search
from ciliu.segmentation.lexicon import Lexicon, base_lexicon
from ciliu.text.codepoints import batches, decode, pack
from ciliu.vocabulary.base import Base
from ciliu.vocabulary.entries import Vocabulary

Mode = Literal["default", "search"]
Words = Vocabulary | Mapping[str, int] | Iterable[str] | str | os.PathLike[str]

_BATCH = 1 << 16
_INTERPRETED = 2000  # this many characters are cut in plain Python sooner than numba can start


class Token(NamedTuple):
    word: str
    start: int
    end: int


def _counts(vocabulary: Words) -> Mapping[str, int]:
    if isinstance(vocabulary, str | os.PathLike):
        from ciliu.files.dictionaries import read_dictionary

        return {row.word: row.count for row in read_dictionary(vocabulary) if not row.phrase}
    if isinstance(vocabulary, Vocabulary):
        return {entry.word: entry.count for entry in vocabulary.entries if not entry.phrase}
    return vocabulary if isinstance(vocabulary, Mapping) else dict.fromkeys(vocabulary, 1)


class Segmenter:
    """Cuts text with a base dictionary plus a vocabulary. Threads may share one.

    >>> Segmenter(["健康码"]).cut("请出示健康码")
    ['请', '出示', '健康码']
    """

    def __init__(self, vocabulary: Words | None = None, base: Base | Lexicon = "jieba") -> None:
        self.lexicon = base_lexicon(base)
        if vocabulary is not None:
            counts = {word: count for word, count in _counts(vocabulary).items() if word}
            self.lexicon = self.lexicon.plus(list(counts), list(counts.values()))
        self._table, self._trie, self._unknown = self.lexicon.arguments
        self._characters_seen = 0
        self._cut_one: Callable[..., Any] = self._cut_one_cold

    def _runner(self, kernel: Kernel[..., Any], characters: int) -> Callable[..., Any]:
        self._characters_seen += characters
        return kernel.plain if self._characters_seen <= _INTERPRETED else kernel.compiled

    def _cut_one_cold(self, raw: bytes, *arguments: Any) -> Any:
        runner = self._runner(paths.cut_one, len(raw) // 4)
        if runner is not paths.cut_one.plain:
            self._cut_one = paths.cut_one.entry_point(raw, *arguments)
        return runner(raw, *arguments)

    def cut(self, text: str, mode: Mode = "default") -> list[str]:
        """The tokens. In the default mode they join back to the text."""
        if mode != "default" or not text or "\0" in text:
            return [token.word for token in self.tokenize(text, mode)]
        raw = utf_32_le_encode(text, "surrogatepass")[0]
        marked = self._cut_one(raw, self._table, self._trie, self._unknown)
        return utf_32_le_decode(marked, "surrogatepass")[0].split("\0")

    def tokenize(self, text: str, mode: Mode = "default") -> list[Token]:
        """Tokens with offsets. Search mode puts a long word's dictionary 2- and 3-grams before it."""
        spans = self._spans(*pack([text]), mode)
        return [Token(text[start:end], start, end) for start, end in spans.tolist()]

    def _spans(self, points: np.ndarray, edges: np.ndarray, mode: Mode) -> np.ndarray:
        if mode not in ("default", "search"):
            raise CiliuError(f"mode must be default or search, not {mode!r}")
        starts = self._runner(paths.token_starts, len(points))(points, edges, *self.lexicon.arguments)
        bounds = np.flatnonzero(starts)
        if mode == "search":
            return self._runner(search.search_spans, 0)(points, bounds, self._table, self._trie)
        return np.stack([bounds[:-1], bounds[1:]], axis=1)

    def cut_many(self, texts: Iterable[str], mode: Mode = "default", threads: int | None = None) -> list[list[str]]:
        """`cut` for each text, on all cores unless `threads` says otherwise."""

        def mark(batch: list[str]) -> tuple[list[str], np.ndarray | None]:
            points, edges = pack(batch)
            if mode != "default" or points.min(initial=2) < 2:
                return batch, None
            return batch, self._runner(paths.cut_packed, len(points))(points, edges, *self.lexicon.arguments)

        cuts: list[list[str]] = []
        for batch, marked in map_ordered(mark, batches(texts, _BATCH), threads):
            if marked is None:
                cuts += [self.cut(text, mode) for text in batch]
            else:
                cuts += [line.split("\0") if line else [] for line in decode(marked).split("\1")[:-1]]
        return cuts

    def lines(self, texts: Sequence[str], mode: Mode = "default") -> str:
        """A line for each text, with a space between tokens and no token that is white space."""
        if mode != "default":
            cuts = self.cut_many(texts, mode, threads=1)
            return "".join(" ".join(" ".join(tokens).split()) + "\n" for tokens in cuts)
        points, edges = pack(texts)
        starts = self._runner(paths.token_starts, len(points))(points, edges, *self.lexicon.arguments)
        return decode(self._runner(paths.spaced_lines, 0)(points, edges, self._table, starts))
