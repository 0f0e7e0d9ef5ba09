"""The drift signal: how surprising incoming text is to a language model of the window."""

import math
import statistics
import tempfile
from collections import deque
from pathlib import Path

from ciliu.counting.block import Block
from ciliu.counting.corpus import Corpus
from ciliu.language.arpa import arpa_text
from ciliu.language.scoring import LanguageModel

_LEAST_TEXT = 50_000  # units; a smaller model finds everything surprising
_UNITS_A_COUNT = 400_000  # the minimum count grows with the window, so the model stays quick to load
_SAMPLE = 20_000  # units in each reading
_FROM_A_DOCUMENT = 400  # characters, so that one long document cannot fill a sample
_LEAST_READINGS, _READINGS = 3, 30


def language_model(corpus: Corpus, folder: Path) -> LanguageModel | None:
    if corpus.counted_units < _LEAST_TEXT:
        return None
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=folder, suffix=".arpa") as file:
        file.writelines(arpa_text(corpus, min_count=max(2, corpus.counted_units // _UNITS_A_COUNT)))
        file.flush()
        return LanguageModel(file.name)


class Drift:
    """Compares each reading with the median of earlier ones. Two high readings running are a jump."""

    def __init__(self, limit: float) -> None:
        self.model: LanguageModel | None = None
        self.perplexity: float | None = None
        self.ratio = 1.0
        self._limit = limit
        self._readings: deque[float] = deque(maxlen=_READINGS)
        self._cost = self._units = 0.0

    def jumps_with(self, block: Block) -> bool:
        """Score a sample of a block that the model has not seen."""
        if not self.model or not len(block.times):
            return False
        texts = [text[:_FROM_A_DOCUMENT] for text in block.texts()]
        costs, sizes = self.model.costs(Block.of(texts[:: max(1, math.ceil(sum(map(len, texts)) / (2 * _SAMPLE)))]))
        self._cost, self._units = self._cost + costs.sum(), self._units + sizes.sum()
        if self._units < _SAMPLE:
            return False
        self.perplexity = perplexity = float(10 ** (self._cost / self._units))
        self._cost = self._units = 0
        before, self.ratio = (
            self.ratio,
            perplexity / statistics.median(self._readings) if len(self._readings) >= _LEAST_READINGS else 1.0,
        )
        if self.ratio < self._limit:
            self._readings.append(perplexity)
        elif before >= self._limit:
            self._readings.clear()  # this is the new normal
            return True
        return False
