"""The Kafka topics that Ciliu makes, and what it demands of those that an operator made."""

from contextlib import suppress
from typing import Any

from kafka import KafkaAdminClient
from kafka.admin import ConfigResource
from kafka.errors import TopicAlreadyExistsError

from ciliu.errors import CiliuError
from ciliu_services.runtime.logs.interface import DOCUMENT_TOPICS, STATE_TOPICS, TOPICS, LogError
from ciliu_services.runtime.messages.parts import PART_SIZE
from ciliu_services.runtime.settings import Settings

_DOCUMENT_LIMIT = 16 << 20  # the tokens or entities of the longest document pass the usual megabyte
_SEGMENT = 32 << 20  # trimming frees whole segments
_DAY_MS = 86_400_000


def _new_topic(topic: str, settings: Settings) -> dict[str, Any]:
    configs: dict[str, object] = {"cleanup.policy": "delete", "message.timestamp.type": "LogAppendTime"}
    if topic in STATE_TOPICS:
        configs |= {"retention.ms": -1, "retention.bytes": -1, "segment.bytes": _SEGMENT}
    elif topic == "control":
        configs |= {"retention.ms": _DAY_MS, "segment.ms": _DAY_MS}
    else:
        configs |= {
            "retention.ms": int(settings.retention * 1000),
            "segment.ms": _DAY_MS,
            "max.message.bytes": _DOCUMENT_LIMIT,
        }
    return {
        "num_partitions": settings.partitions if topic in DOCUMENT_TOPICS else 1,
        "replication_factor": settings.replication,
        "configs": {name: str(value) for name, value in configs.items()},
    }


def _faults(topic: str, partitions: int, configs: dict[str, str], settings: Settings) -> list[str]:
    faults = []
    if topic in (*STATE_TOPICS, "control") and partitions != 1:
        faults.append(f"it has {partitions} partitions and needs 1")
    if topic in STATE_TOPICS:
        age, kept_ms = settings.window_age, int(configs["retention.ms"])
        if kept_ms != -1 and not (topic == "counts" and age and kept_ms >= 1000 * age):
            faults.append(f"retention.ms is {kept_ms} and must be -1")
        if int(configs["retention.bytes"]) != -1 and not (
            topic == "counts" and int(configs["retention.bytes"]) >= 8 * settings.window
        ):
            faults.append(f"retention.bytes is {configs['retention.bytes']} and must be -1")
        if int(configs["max.message.bytes"]) < PART_SIZE * 5 // 4:
            faults.append(f"max.message.bytes must be at least {PART_SIZE * 5 // 4}")
    if configs["cleanup.policy"] != "delete":
        faults.append(f"cleanup.policy is {configs['cleanup.policy']} and must be delete")
    return faults


def prepare_topics(admin: KafkaAdminClient, settings: Settings) -> tuple[str, dict[str, int]]:
    """Return the id of `counts`, and each topic's largest message."""
    names = {topic: settings.prefix + topic for topic in TOPICS}
    present = set(admin.list_topics())
    if missing := {name: _new_topic(topic, settings) for topic, name in names.items() if name not in present}:
        with suppress(TopicAlreadyExistsError):  # another service was quicker
            admin.create_topics(missing, wait_for_metadata=True)
    described = {topic["name"]: topic for topic in admin.describe_topics(list(names.values()))}
    resources = [ConfigResource("topic", name) for name in names.values()]
    found = admin.describe_configs(resources, config_filter="all")["topic"]
    limits = {}
    for topic, name in names.items():
        configs = {key: config["value"] for key, config in found[name].items()}
        if not (configs and described[name]["partitions"]):
            raise LogError(f"topic {name} is not ready, or may not be described")
        if faults := _faults(topic, len(described[name]["partitions"]), configs, settings):
            raise CiliuError(f"topic {name} would lose data: {'; '.join(faults)}")
        limits[topic] = int(configs["max.message.bytes"])
    return str(described[names["counts"]]["topic_id"]), limits
