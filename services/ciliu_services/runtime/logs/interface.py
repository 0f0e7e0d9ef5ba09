"""What services need from a log. Topics and groups are named without their prefix."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

# These are read by groups or by users, and expire.
DOCUMENT_TOPICS = ("text", "segments", "entities", "redacted")
EXPIRING_TOPICS = (*DOCUMENT_TOPICS, "rejected", "words", "control")
# These are state. They have one partition, and only the discoverer trims them.
STATE_TOPICS = ("counts", "vocab", "candidates", "decisions")
TOPICS = EXPIRING_TOPICS + STATE_TOPICS
TEXT_GROUPS = ("counter", "segmenter", "tagger")

Offsets = dict[int, int]  # by partition


class LogError(Exception):
    """The log cannot be used just now. Whatever raised this must be closed, and a new one made."""


class LogFull(LogError):
    """More text would push out text that some service has not read."""


class Record(NamedTuple):
    topic: str
    partition: int
    offset: int
    time: float  # seconds since the epoch
    value: bytes | None


class Output(NamedTuple):
    topic: str
    value: bytes | None
    partition: int = -1  # wraps around the topic's partitions; -1 leaves the choice to the log


@dataclass(frozen=True)
class Batch:
    records: list[Record] = field(default_factory=list)
    assigned: bool = False  # the member has just been given partitions: what it knew may be stale
    lost: int = 0  # offsets that were removed before the group read them


class Reader(Protocol):
    """Committed records, outside any group."""

    def poll(self) -> list[Record]:
        """Waits briefly if there are none."""

    def reached(self, topic: str, ends: Offsets) -> bool: ...

    def close(self) -> None: ...


class Member(Protocol):
    """One replica's share of a topic. It starts where its group's last commit ended."""

    positions: Offsets  # of the next record, for each partition that it holds

    def poll(self) -> Batch:
        """Waits briefly if there are no records."""

    def commit(self, outputs: Sequence[Output]) -> None:
        """Write the outputs and the positions, all or nothing. It fails if the partitions have moved on."""

    def seek(self, offset: int) -> None:
        """For a topic with one partition."""

    def lag(self) -> int: ...

    def close(self) -> None: ...


class Log(Protocol):
    """Threads may share one. Any method may raise `LogError`."""

    def prepare(self) -> str:
        """Create missing topics and check the others. Return a name that changes if `counts` is made anew."""

    def append(self, outputs: Sequence[Output]) -> None:
        """Returns once the records are durable."""

    def fits(self, output: Output) -> bool: ...

    def reader(self, starts: Mapping[str, int]) -> Reader:
        """Topics, each with a first offset; a negative one counts back from the end."""

    def member(self, group: str, topic: str, exclusive: bool = False) -> Member:
        """An exclusive member, on being assigned, also ends any transaction that an earlier one left open."""

    def starts(self, topic: str) -> Offsets: ...

    def ends(self, topic: str) -> Offsets:
        """Past everything written, committed or not."""

    def committed(self, group: str) -> Offsets: ...

    def trim(self, topic: str, before: int) -> None: ...

    def close(self) -> None: ...
