"""Finishing transactions that a crashed broker left half done.

A broker that is killed and soon restarted can record a transaction as complete without writing
its markers, because for a moment its partitions have no leader (seen on one-node Kafka 4.3). Those
partitions then stop for `read_committed` consumers, and the producer's next marker would decide the
old transaction by chance. The coordinator still knows the outcome, until that transactional id is
initialised again: so this runs before each initialisation, and writes the missing markers.
"""

import logging
from contextlib import suppress
from typing import Any

from kafka import KafkaAdminClient, TopicPartition
from kafka.errors import AuthorizationError, IncompatibleBrokerVersion, UnsupportedVersionError
from kafka.protocol.producer.transaction import WriteTxnMarkersRequest

from ciliu_services.runtime.logs.interface import TOPICS

log = logging.getLogger(__name__)

_CLOCK_SLACK_MS = 2000  # no restart is this quick


def _open_transactions(admin: KafkaAdminClient, leaders: dict[TopicPartition, int]) -> set[tuple[TopicPartition, Any]]:
    described = admin.describe_producers(list(leaders))
    return {
        (tp, p)
        for tp, state in described.items()
        for p in state.active_producers
        if p.current_transaction_start_offset >= 0
    }


def outcome(written: Any, known: Any) -> bool | None:
    """Whether the transaction left open on a partition was committed, given what its coordinator knows now.

    A member never goes on after an abort, so every transaction of an epoch but its last was committed.
    """
    if known.state == "CompleteAbort" and known.producer_epoch <= written.producer_epoch + 1:
        return bool(written.last_timestamp < known.transaction_start_time_ms - _CLOCK_SLACK_MS)
    return True if known.producer_epoch == written.producer_epoch else None


def write_marker(admin: KafkaAdminClient, tp: TopicPartition, leader: int, written: Any, commit: bool) -> bool:
    """kafka-python offers only the marker that aborts."""
    marker = WriteTxnMarkersRequest.WritableTxnMarker
    topics = [marker.WritableTxnMarkerTopic(name=tp.topic, partition_indexes=[tp.partition])]
    producer = {"producer_id": written.producer_id, "producer_epoch": written.producer_epoch}
    request = WriteTxnMarkersRequest(
        markers=[
            marker(
                **producer,
                transaction_result=commit,
                topics=topics,
                coordinator_epoch=max(written.coordinator_epoch, 0),
            )
        ]
    )

    async def send() -> Any:
        return await admin._manager.send(request, node_id=leader)

    return bool(admin._manager.run(send).markers[0].topics[0].partitions[0].error_code == 0)


def finish_hanging_transactions(admin: KafkaAdminClient, prefix: str) -> None:
    """Does nothing on a cluster that does not let us look."""
    with suppress(AuthorizationError, IncompatibleBrokerVersion, UnsupportedVersionError):
        topics = admin.describe_topics([*(prefix + topic for topic in TOPICS), "__consumer_offsets"])
        leaders = {
            TopicPartition(t["name"], p["partition_index"]): p["leader_id"] for t in topics for p in t["partitions"]
        }
        if not (suspects := _open_transactions(admin, leaders)):
            return
        listed = admin.list_transactions(producer_id_filters=list({written.producer_id for _, written in suspects}))
        ours = [t.transactional_id for own in listed.values() for t in own if t.transactional_id.startswith(prefix)]
        by_producer = {known.producer_id: known for known in admin.describe_transactions(ours).values()}
        for tp, written in suspects & _open_transactions(admin, leaders):  # unchanged while we asked
            known = by_producer.get(written.producer_id)
            if not known or tp in known.topic_partitions or known.state.startswith("Prepare"):
                continue
            context = {"topic": tp.topic, "partition": tp.partition, "offset": written.current_transaction_start_offset}
            if (commit := outcome(written, known)) is not None and write_marker(
                admin, tp, leaders[tp], written, commit
            ):
                log.warning(
                    "Finished a transaction that the broker left hanging", extra=context | {"committed": commit}
                )
            else:
                log.error("A transaction hangs: end it with kafka-transactions.sh", extra=context)
