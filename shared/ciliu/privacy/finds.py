"""What each finder reports, and how overlapping reports become spans that do not overlap."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

# Where finds overlap, the one of highest rank names their union.
LIKELY, MENTIONED, TAGGED, RECOGNISED = range(4)


class Find(NamedTuple):
    start: int  # in the batch's packed text
    end: int
    rank: int
    type: str
    confidence: float


def _merged(finds: Iterable[Find]) -> list[tuple[int, int, Find]]:
    """Each union of overlapping finds, and the find that names it."""
    unions: list[tuple[int, int, Find]] = []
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


def resolved(finds: list[Find]) -> list[tuple[int, int, Find]]:
    """Merely likely characters join the firm find beside them, but never weld two firm finds into one."""
    firm = _merged(find for find in finds if find.rank > LIKELY)
    ends = [end for _, end, _ in firm]
    alone = []
    for start, end, run in _merged(find for find in finds if find.rank == LIKELY):
        first = i = bisect_right(ends, start)
        while i < len(firm) and firm[i][0] < end:
            stop = min(end, firm[i + 1][0]) if i + 1 < len(firm) else end
            firm[i] = min(start, firm[i][0]) if i == first else firm[i][0], max(firm[i][1], stop), firm[i][2]
            i += 1
        if i == first:
            alone.append((start, end, run))
    return sorted(firm + alone)
