"""The shared state that services read from the log, kept current by a thread."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

from ciliu_services.runtime import metrics
from ciliu_services.runtime.logs.interface import Log, LogError, Offsets, Record
from ciliu_services.runtime.messages.parts import BinaryAssembler, decode
from ciliu_services.runtime.messages.rejections import Rejected
from ciliu_services.runtime.messages.state import Candidates, Decision, RefreshRequest, Status
from ciliu_services.runtime.messages.versions import Header, Version, VersionAssembler

log = logging.getLogger(__name__)

_RECENT_CONTROL = 200
_CONTROL: Any = Status | RefreshRequest


class Journal:
    """Attributes are replaced whole, so other threads read them without a lock."""

    def __init__(
        self, source: Log, service: str, topics: Sequence[str], on_version: Callable[[Version], object] | None = None
    ) -> None:
        """`on_version` gets the newest version once the log is read to its end, and each later one."""
        self._log, self._service, self._topics, self._on_version = source, service, topics, on_version
        self.version = Version()
        self.kept: dict[int, tuple[int, Header]] = {}  # each version's first offset
        self.candidates, self.candidates_offset = Candidates(), 0
        self.decisions: dict[str, Decision] = {}
        self.pin: int | None = None
        self.decided_through = 0
        self.status = Status()
        self.requests: deque[int] = deque(maxlen=100)
        self.junk: deque[tuple[Record, Rejected]] = deque(maxlen=1000)
        self.ready = False
        self._next = {topic: -_RECENT_CONTROL if topic == "control" else 0 for topic in topics}
        self._versions, self._candidates = VersionAssembler(), BinaryAssembler()
        self._announced: Version | None = None
        self._awaited: list[tuple[dict[str, Offsets], threading.Event]] = []
        self._keeping, self._stop = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._follow, name=f"{service}-journal", daemon=True)

    def start(self) -> None:
        if not self._thread.ident:
            self._thread.start()

    def catch_up(self, timeout: float) -> None:
        """Return once everything committed before this call has been read, and `on_version` has seen it."""
        wait = ({topic: self._log.ends(topic) for topic in self._topics if topic != "control"}, threading.Event())
        self._awaited.append(wait)
        self.start()
        try:
            if not wait[1].wait(timeout):
                raise LogError("still reading the vocabulary from the log")
        finally:
            self._awaited.remove(wait)

    def load(self, number: int) -> Version | None:
        """A version that the log still keeps."""
        if number in (0, (current := self.version).number):
            return current if number else Version()
        if not (place := self.kept.get(number)):
            return None
        assembler, ends, deadline = VersionAssembler(), self._log.ends("vocab"), time.monotonic() + 60
        with closing(self._log.reader({"vocab": place[0]})) as reader:
            while not reader.reached("vocab", ends) and time.monotonic() < deadline:
                for record in reader.poll():
                    try:
                        whole = assembler.read(record)
                    except Rejected:
                        continue
                    if whole and whole[1].number >= number:
                        return whole[1] if whole[1].number == number else None
        return None

    def forget_before(self, offset: int) -> None:
        with self._keeping:
            self.kept = {number: place for number, place in self.kept.items() if place[0] >= offset}

    def close(self) -> None:
        self._stop.set()

    def _follow(self) -> None:
        while not self._stop.is_set():
            try:
                with closing(self._log.reader(self._next)) as reader:
                    while not self._stop.is_set():
                        kept = len(self.kept)
                        self._read(reader.poll())
                        if len(self.kept) // 100 > kept // 100:
                            self.forget_before(self._log.starts("vocab")[0])
                        done = [
                            event
                            for ends, event in list(self._awaited)
                            if all(reader.reached(*each) for each in ends.items())
                        ]
                        if (done or self.ready) and self._on_version and self._announced is not self.version:
                            self._on_version(self.version)
                            self._announced = self.version
                        for event in done:
                            self.ready = True
                            event.set()
            except Exception as error:
                cause = str(error) if isinstance(error, LogError) else "unexpected error"
                log.warning(
                    "Cannot follow the log: %s", cause, extra={"service": self._service}, exc_info=cause != str(error)
                )
                self._stop.wait(1)

    def _read(self, records: list[Record]) -> None:
        decisions: list[Decision] = []
        for record in records:
            try:
                if record.topic == "decisions":
                    decisions.append(decode(record.value, Decision))
                else:
                    self._apply(record)
            except Rejected as error:
                metrics.REJECTED.labels(self._service, error.reason).inc()
                self.junk.append((record._replace(value=None), error))
            self._next[record.topic] = record.offset + 1
        if decisions:
            self._decide(decisions)
        self.decided_through = self._next.get("decisions", 0)

    def _apply(self, record: Record) -> None:
        if record.topic == "vocab":
            if (whole := self._versions.read(record)) and whole[1].number > self.version.number:
                with self._keeping:
                    self.kept = self.kept | {whole[1].number: (whole[0], whole[1].header)}
                self.version = whole[1]
        elif record.topic == "candidates":
            if found := self._candidates.read(record):
                self.candidates, self.candidates_offset = Candidates.read(found[1]), found[0]
        elif isinstance(message := decode(record.value, _CONTROL), Status):
            self.status = message
        else:
            self.requests.append(message.through)

    def _decide(self, decisions: list[Decision]) -> None:
        by_word = dict(self.decisions)
        for decision in decisions:
            if decision.decision in ("pin", "unpin"):
                self.pin = decision.version if decision.decision == "pin" else None
            elif decision.decision == "clear":
                by_word.pop((decision.word or "").strip(), None)
            else:
                by_word[(decision.word or "").strip()] = decision
        self.decisions = by_word
