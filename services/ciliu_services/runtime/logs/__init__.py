"""The durable log that services talk through: Kafka, or an embedded stand-in with the same contract."""

from ciliu_services.runtime.logs.interface import Log
from ciliu_services.runtime.settings import Settings


def open_log(settings: Settings) -> Log:
    """Connects to nothing until it is used."""
    if settings.kafka:
        from ciliu_services.runtime.logs.kafka import KafkaLog

        return KafkaLog(settings)
    from ciliu_services.runtime.logs.embedded import EmbeddedLog

    return EmbeddedLog(settings)
