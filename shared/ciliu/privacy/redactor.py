"""Deciding what to hide: the union of what the model, the starter model and the recognisers find."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate, chain, islice
from typing import NamedTuple

import numpy as np

from ciliu.compiled.hashing import empty_table
from ciliu.compiled.threads import map_ordered
from ciliu.errors import CiliuError
from ciliu.privacy import recognisers
from ciliu.privacy.mentions import likely_runs, mentions
from ciliu.privacy.people import is_person, taggers_for_people
from ciliu.privacy.rewriting import Rewriter, Style
from ciliu.tagging.spans import Entity
from ciliu.tagging.tagger import BATCH, Tagger
from ciliu.text.characters import character_table
from ciliu.text.codepoints import batches, pack

# Where finds overlap, the one of highest rank names their union.
_LIKELY, _MENTIONED, _TAGGED, _RECOGNISED = range(4)
_SPREADS_FROM = 0.1  # a run this likely to be a name is looked for elsewhere, though no best path has it


class _Find(NamedTuple):
    start: int  # in the batch's packed text
    end: int
    rank: int
    type: str
    confidence: float


class Findings(NamedTuple):
    """For each field."""

    entities: list[list[Entity]]  # on the model's best path, as `Tagger.tag` gives them
    hidden: list[list[Entity]]  # each `text` is the value that the span hides, less any doubtful margin


def _merged(finds: Iterable[_Find]) -> list[tuple[int, int, _Find]]:
    """Each union of overlapping finds, and the find that names it."""
    unions: list[tuple[int, int, _Find]] = []
    for find in sorted(finds):
        if unions and find.start < unions[-1][1]:
            start, end, best = unions[-1]
            wins = (find.rank, find.end - find.start, find.confidence) > (
                best.rank,
                best.end - best.start,
                best.confidence,
            )
            unions[-1] = start, max(end, find.end), find if wins else best
        else:
            unions.append((find.start, find.end, find))
    return unions


def _resolved(finds: list[_Find]) -> list[tuple[int, int, _Find]]:
    """Merely likely characters join the firm find beside them, but never weld two firm finds into one."""
    firm = _merged(find for find in finds if find.rank > _LIKELY)
    ends = [end for _, end, _ in firm]
    alone = []
    for start, end, run in _merged(find for find in finds if find.rank == _LIKELY):
        first = i = bisect_right(ends, start)
        while i < len(firm) and firm[i][0] < end:
            stop = min(end, firm[i + 1][0]) if i + 1 < len(firm) else end
            firm[i] = min(start, firm[i][0]) if i == first else firm[i][0], max(firm[i][1], stop), firm[i][2]
            i += 1
        if i == first:
            alone.append((start, end, run))
    return sorted(firm + alone)


class Redactor:
    """Hides personal details. A miss is a leak, so it goes by marginal probability, not the best path.

    `types` limits what is hidden; by default it is all of the model's types, people, and
    `recognisers.TYPES`. `threshold` replaces the model's own.

    >>> Redactor().redact("电话13800138000")
    '电话[PHONE_1]'
    """

    def __init__(
        self,
        tagger: Tagger | None = None,
        *,
        style: Style = "placeholder",
        key: bytes | str | None = None,
        types: Collection[str] | None = None,
        threshold: float | None = None,
    ) -> None:
        self._rewriter = Rewriter(style, key)
        self.tagger = tagger = tagger or Tagger.load()
        if threshold is not None and not 0 < threshold <= 1:
            raise CiliuError("the threshold must be above 0 and at most 1")
        self._person = next(filter(is_person, tagger.types), "PER")
        offered = list(dict.fromkeys([*tagger.types, self._person, *recognisers.TYPES]))

        def plain(kind: str) -> str:
            return "per" if is_person(kind) else kind.casefold()

        chosen = set(map(plain, types or offered))
        if unknown := sorted(chosen - set(map(plain, offered))):
            raise CiliuError(f"no such type as {unknown[0]!r}; the types are: {', '.join(offered)}")
        self.types = {kind for kind in offered if plain(kind) in chosen}
        self._passes = [
            (tagger, [kind for kind in tagger.types if kind in self.types], threshold or tagger.model.threshold)
        ]
        if self._person in self.types:
            self._passes += [(t, ["PER"], threshold or t.model.threshold) for t in taggers_for_people(tagger)[1:]]

    def _named(self, kind: str) -> str:
        return self._person if is_person(kind) else kind

    def find(self, documents: Sequence[Sequence[str]], names: Collection[int] = ()) -> Findings:
        """A document is a list of fields. `names` numbers the fields, across documents, that are names entire."""
        fields = list(chain.from_iterable(documents))
        points, edges = pack(fields)
        offsets, joined = edges.tolist(), "".join(fields)
        finds: list[_Find] = []
        if self._person in self.types:
            finds += (_Find(offsets[i], offsets[i + 1], _TAGGED, self._person, 1.0) for i in names if fields[i].strip())
        tagged = []
        for tagger, types, threshold in self._passes:
            _, entities, chances = tagger.decode(fields, tagger.weighing(types))
            tagged.append(entities)
            named = {kind: self._named(kind) for kind in types}
            for at, own in zip(offsets, entities, strict=False):
                finds += (
                    _Find(at + e.start, at + e.end, _TAGGED, named[e.type], e.confidence)
                    for e in own
                    if e.type in named
                )
            runs, peaks = (array.tolist() for array in likely_runs(chances, edges, threshold))
            for (start, end, column), peak in zip(runs, peaks, strict=True):
                kind = named[types[column]]
                if kind != self._person or any(map(str.isalpha, joined[start:end])):  # a bare number is nobody's name
                    finds.append(_Find(start, end, _LIKELY, kind, peak))
        for at, text in zip(offsets, fields, strict=False):
            found = recognisers.recognise(text)
            finds += (
                _Find(at + e.start, at + e.end, _RECOGNISED, e.type, e.confidence)
                for e in found
                if e.type in self.types
            )

        unions = _resolved(finds)
        people = [f for f in finds if f.rank == _TAGGED] + [
            f for _, _, f in unions if f.rank == _LIKELY and f.confidence >= _SPREADS_FROM
        ]
        if spans := {find[:2] for find in people if find.type == self._person}:
            bounds = edges[[0, *accumulate(map(len, documents))]]
            room = empty_table(sum(end - start for start, end in spans))
            for start, end in mentions(points, bounds, character_table(), np.array(list(spans)), room).tolist():
                if (start, end) not in spans and end <= offsets[bisect_right(offsets, start)]:
                    finds.append(_Find(start, end, _MENTIONED, self._person, 0.5))
            unions = _resolved(finds)

        hidden: list[list[Entity]] = [[] for _ in fields]
        for start, end, best in unions:
            at = offsets[field := bisect_right(offsets, start) - 1]
            hidden[field].append(
                Entity(start - at, end - at, best.type, joined[best.start : best.end], best.confidence)
            )
        return Findings(tagged[0], hidden)

    def rewrite(self, documents: Sequence[Sequence[str]], findings: Findings) -> list[list[str]]:
        """A value has one placeholder throughout its document."""
        hidden = iter(findings.hidden)
        return [self._rewriter.rewrite(fields, islice(hidden, len(fields))) for fields in documents]

    def tag_and_redact(self, texts: Sequence[str]) -> tuple[list[list[Entity]], list[str]]:
        """Both results from one pass over a batch."""
        documents = [[text] for text in texts]
        findings = self.find(documents)
        return findings.entities, [fields[0] for fields in self.rewrite(documents, findings)]

    def redact(self, text: str) -> str:
        return self.tag_and_redact([text])[1][0]

    def redact_many(self, texts: Iterable[str], threads: int | None = None) -> list[str]:
        return [text for _, batch in map_ordered(self.tag_and_redact, batches(texts, BATCH), threads) for text in batch]
