"""What becomes of a candidate, given the settings and the reviewers' decisions."""

from collections.abc import Mapping
from typing import Literal

from ciliu.vocabulary.entries import Entry
from ciliu_services.runtime.messages.state import Decision

Standing = Literal["published", "held", "waiting", "blocked", "ignored"]


def standing(entry: Entry, decisions: Mapping[str, Decision], require_approval: bool) -> Standing:
    if decision := decisions.get(entry.word):
        return "published" if decision.decision == "approve" else "blocked"
    if entry.name:
        return "held"
    if entry.known:
        return "published"
    if (len(entry.word) > 1 and max(entry.word) < "\u3007") or entry.word.isascii():
        return "ignored"  # a Latin run is one token without any dictionary, and may be a user's name
    return "waiting" if require_approval and len(entry.word) > 1 else "published"
