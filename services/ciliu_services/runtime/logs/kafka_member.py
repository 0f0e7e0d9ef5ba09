"""Exactly-once reading and writing in a Kafka consumer group."""

import time
import uuid
from collections.abc import Callable, Sequence
from typing import Any

from kafka import ConsumerRebalanceListener, OffsetAndMetadata, TopicPartition
from kafka.errors import NoOffsetForPartitionError, OffsetOutOfRangeError

from ciliu_services.runtime.logs.interface import Batch, LogError, Offsets, Output
from ciliu_services.runtime.logs.kafka_clients import PATIENCE_MS, Clients, as_log_error, discard, within

_PUBLISHING = 180.0  # seconds that a version with a million announcements may take
_PROCESS = uuid.uuid4().hex


class _Assignments(ConsumerRebalanceListener):
    """Runs on the client's I/O thread, where it may only take note."""

    def __init__(self) -> None:
        self.current: list[TopicPartition] | None = None
        self.since = time.monotonic()

    def on_partitions_revoked(self, revoked: Any) -> None:
        self.current, self.since = None, time.monotonic()

    def on_partitions_assigned(self, assigned: Any) -> None:
        self.current = sorted(assigned)


class KafkaMember:
    """After any error, close it: kafka-python lets an aborted transaction's offsets leak into the next."""

    def __init__(self, clients: Clients, group: str, topic: str, exclusive: bool, repair: Callable[[], None]) -> None:
        self._clients, self._exclusive = clients, exclusive
        self._repair, self._repaired = repair, time.monotonic()
        self._topic = clients.prefix + topic
        self._transactional_id = clients.prefix + group + ("" if exclusive else f"-{_PROCESS}-{id(clients):x}")
        self._assignments = _Assignments()
        self._held: list[TopicPartition] | None = None  # the assignment that `positions` belong to
        self._generation: Any = None
        self._producer: Any = None
        self._committed: Offsets = {}
        self.positions: Offsets = {}
        with as_log_error():
            self._consumer = clients.consumer(group)
            self._consumer.partitions_for_topic(self._topic)  # or the first assignment may be empty
            self._consumer.subscribe([self._topic], listener=self._assignments)

    def poll(self) -> Batch:
        if (
            self._exclusive and time.monotonic() - self._repaired > self._clients.timeout
        ):  # one service keeps watch for all
            self._repaired = time.monotonic()
            self._repair()
        with as_log_error():
            try:
                records = self._clients.poll(self._consumer, joining=self._assignments.current is None)
            except (NoOffsetForPartitionError, OffsetOutOfRangeError):
                records, self._held = [], None
            generation, assignment = self._consumer.group_metadata(), self._assignments.current
            if assignment is None:
                self._held, self.positions, self._committed = None, {}, {}
                # kafka-python can forget a join that a change of metadata started, and then waits for ever.
                if time.monotonic() - self._assignments.since > 2 * self._clients.timeout:
                    raise LogError("the group's rebalance did not end")
                return Batch()
            if assignment is not self._held or generation.generation_id != self._generation.generation_id:
                return self._take(assignment, generation)
            self.positions = {tp.partition: self._known(self._consumer.position(tp, PATIENCE_MS)) for tp in assignment}
            return Batch(records)

    @staticmethod
    def _known(offset: int | None) -> int:
        if offset is None:
            raise LogError("Kafka gave no position")
        return offset

    def _take(self, assignment: list[TopicPartition], generation: Any) -> Batch:
        """Go back to the group's last commit: the client keeps its own positions across a rebalance."""
        if assignment and (self._exclusive or not self._producer):
            discard(self._producer)
            self._repair()
            self._producer = self._clients.producer(self._transactional_id, _PUBLISHING * self._exclusive)
            within(self._clients.timeout, self._producer.init_transactions)
        starts = self._consumer.beginning_offsets(assignment, PATIENCE_MS) if assignment else {}
        self._committed, self.positions, lost = {}, {}, 0
        for tp in assignment:
            # This waits out a dead member's open transaction, which may hold the latest offsets.
            committed = self._consumer.committed(tp, timeout_ms=int(3000 * self._clients.timeout) + PATIENCE_MS) or 0
            self._committed[tp.partition], self.positions[tp.partition] = (committed, max(committed, starts[tp]))
            lost += self.positions[tp.partition] - committed
            self._consumer.seek(tp, self.positions[tp.partition])
        self._held, self._generation = assignment, generation
        return Batch(assigned=bool(assignment), lost=lost)

    def commit(self, outputs: Sequence[Output]) -> None:
        if not outputs and self.positions == self._committed:
            return
        if not self.positions:
            raise LogError("another member has the partitions")
        offsets = {
            TopicPartition(self._topic, p): OffsetAndMetadata(offset, "", -1) for p, offset in self.positions.items()
        }
        producer = self._producer

        def transact() -> None:
            producer.begin_transaction()
            self._clients.send(producer, outputs)
            producer.send_offsets_to_transaction(offsets, self._generation)  # refused if the group has moved on
            producer.commit_transaction()

        within(self._clients.timeout + len(outputs) / 5000, transact)
        self._committed = dict(self.positions)

    def seek(self, offset: int) -> None:
        with as_log_error():
            self._consumer.seek(TopicPartition(self._topic, 0), offset)
        self.positions = {0: offset}

    def lag(self) -> int:
        with as_log_error():
            held = [tp for tp in self._consumer.assignment() if tp.partition in self.positions]
            return sum(max((self._consumer.highwater(tp) or 0) - self.positions[tp.partition], 0) for tp in held)

    def close(self) -> None:
        discard(self._producer)
        discard(self._consumer)
