"""From candidates and decisions to the next version and its announcements."""

import logging
import time
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate, islice

import msgspec

from ciliu.vocabulary.formats import ik_words
from ciliu_services.runtime.messages.parts import digest
from ciliu_services.runtime.messages.state import Candidates, Decision
from ciliu_services.runtime.messages.versions import (
    MOST_CHARACTERS,
    Header,
    Kind,
    Row,
    Version,
    content_hash,
    encode_rows,
)
from ciliu_services.runtime.review import standing
from ciliu_services.runtime.settings import Settings

log = logging.getLogger(__name__)


class WordEvent(msgspec.Struct):
    event: str
    word: str
    count: int
    vocab_version: int
    kind: Kind
    surprise: float = 0.0


@dataclass(frozen=True)
class Publication:
    version: Version | None  # None if nothing changed
    events: list[WordEvent]
    held: int


def _events(
    number: int, before: Mapping[str, Row], rows: Mapping[str, Row], candidates: Candidates
) -> Iterator[WordEvent]:
    """Words that the base knows are announced only when they trend."""
    for word, count, kind, _ in rows.values():
        if kind != "known" and word not in before and len(word) > 1:
            yield WordEvent("added", word, count, number, kind)
    for word, count, kind, _ in before.values():
        if kind != "known" and word not in rows and len(word) > 1:
            yield WordEvent("removed", word, count, number, kind)
    for candidate in sorted((c for c in candidates.words if c.surprise), key=lambda c: -c.surprise):
        word = candidate.entry.word
        if word in rows and rows[word][3] and not (word in before and before[word][3]):
            yield WordEvent("trending", word, rows[word][1], number, rows[word][2], candidate.surprise)


def publish(
    previous: Version,
    candidates: Candidates,
    decisions: Mapping[str, Decision],
    pinned: Version | None,
    base: str,
    settings: Settings,
) -> Publication:
    """A pin replaces the candidates by an earlier version's words. Decisions and held names apply to either."""
    standings = {c.entry.word: standing(c.entry, decisions, settings.require_approval) for c in candidates.words}
    barred = {word for word, state in standings.items() if state == "held"}
    barred |= {word for word, decision in decisions.items() if decision.decision == "block"}
    rows: dict[str, Row] = {}
    if pinned:
        rows = {row[0]: row for row in pinned.rows() if row[2] != "retired" and row[0] not in barred}
    else:
        for candidate in candidates.words:
            if standings[(entry := candidate.entry).word] == "published":
                kind: Kind = "known" if entry.known else "phrase" if entry.phrase else "new"
                rows[entry.word] = entry.word, entry.count, kind, candidate.surprise > 0
    for word, decision in decisions.items():
        if decision.decision == "approve":
            _, count, kind, trending = rows.get(word, (word, 1, "new", False))
            kind = "known" if kind == "known" else "phrase" if decision.phrase else "new"
            rows[word] = word, max(count, decision.count or 1), kind, trending
    if sum(map(len, rows)) > MOST_CHARACTERS:
        log.error("The vocabulary is too large for the segmenters: leaving out its last words")
        rows = dict(islice(rows.items(), bisect_right(list(accumulate(map(len, rows))), MOST_CHARACTERS)))

    # Queries must keep matching documents that IK indexed with a word, so its list keeps the word.
    old = list(previous.rows())
    retired: list[Row] = [
        (word, count, "retired", False) for word, count, _, _ in old if word not in rows and word not in barred
    ]
    listed = [*rows.values(), *retired[: max(settings.ik_words - len(rows), 0)]]
    parts, pin = encode_rows(listed), pinned.number if pinned else None
    held = sum(state in ("held", "waiting") for state in standings.values())
    last = previous.header
    if pin == last.pinned and (content_hash(base, parts) == last.hash or not (listed or previous.number)):
        return Publication(None, [], held)

    now, ik_hash = int(time.time()), digest("\n".join(sorted(ik_words([row[0] for row in listed]))).encode())
    ik_time = last.ik_time if ik_hash == last.ik_hash else max(now, last.ik_time + 1)
    header = Header(
        version=last.version + 1,
        base=base,
        hash=content_hash(base, parts),
        time=now,
        pinned=pin,
        ik_hash=ik_hash,
        ik_time=ik_time,
    )
    before = {row[0]: row for row in old if row[2] != "retired"}
    events = [
        event for event in _events(header.version, before, rows, candidates) if standings.get(event.word) != "held"
    ]
    return Publication(Version(header, parts), events, held)
