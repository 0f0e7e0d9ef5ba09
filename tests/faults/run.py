"""Send documents through seeded faults, then check that nothing was lost, doubled or half done."""

import argparse
import json
import random
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import cycle, islice
from pathlib import Path
from unittest.mock import patch

import confluent_kafka

from ciliu import Segmenter
from ciliu_services.runtime.logs import open_log
from ciliu_services.runtime.logs.interface import Output
from ciliu_services.runtime.settings import Settings
from tests.faults.cluster import Cluster
from tests.support import corpora
from tests.support.broker import Broker
from tests.support.running import Deployment, ciliu
from tests.support.waiting import eventually


class Feeder:
    def __init__(self, deployment, chance):
        self.texts, self._deployment, self._chance = [], deployment, chance
        self._failed, self._appends, self._thread = [], [], ThreadPoolExecutor(1)
        options = {
            "bootstrap.servers": deployment.kafka,
            "enable.idempotence": True,
            "message.timeout.ms": 0,
            "log_level": 0,
        }
        self._producer = deployment.kafka and confluent_kafka.Producer(options | {"allow.auto.create.topics": False})

    def send(self, count=10):
        first, sentences = len(self.texts), corpora.sentences(40_000)
        self.texts += [self._chance.choice(sentences) for _ in range(count)]
        values = [
            json.dumps({"id": i, "text": text}, ensure_ascii=False).encode()
            for i, text in enumerate(self.texts[first:], first)
        ]
        if self._producer:
            for value in values:
                topic, partition = self._deployment.prefix + "text", self._chance.randrange(8)
                self._producer.produce(
                    topic, value, partition=partition, on_delivery=lambda error, _: error and self._failed.append(error)
                )
            self._producer.poll(0)
        else:  # on a thread, since a frozen service may hold the log's lock
            self._appends.append(self._thread.submit(self._append, values))

    def _append(self, values):
        with closing(open_log(Settings(data=self._deployment.settings["data"], prefix=self._deployment.prefix))) as log:
            log.append([Output("text", value) for value in values])

    def finish(self):
        assert not self._producer or self._producer.flush(120) == 0
        assert not self._failed and not any(append.exception() for append in self._appends)


def check_outputs(deployment, texts):
    for topic in ("segments", "entities", "redacted"):
        eventually(
            lambda topic=topic: len({r["id"] for r in deployment.records(topic)}) == len(texts), 600, f"all of {topic}"
        )
        repeated = [key for key, count in Counter(r["id"] for r in deployment.records(topic)).items() if count > 1]
        assert not repeated, f"{len(repeated)} documents appear more than once on {topic}"
    assert deployment.records("rejected") == []


def check_versions(deployment, texts):
    """Each version is whole, numbers only rise, and each document was cut by the whole version that it names."""
    parts, cuts = defaultdict(list), defaultdict(list)
    for record in deployment.records("segments"):
        cuts[record["vocab_version"]].append(record)
    published = deployment.values("vocab")
    numbers = [json.loads(value)["version"] for value in published]
    assert numbers == sorted(numbers)
    for number, value in zip(numbers, published, strict=True):
        parts[number].append(value)
    assert list(parts) == list(range(1, len(parts) + 1))
    assert cuts.keys() <= {0, *parts}
    for number in (0, *parts):
        own = list(map(json.loads, parts.get(number, ())))
        assert [part["part"] for part in own] == list(range(own[0]["parts"] if own else 0))
        segmenter = Segmenter(
            {word: count for part in own for word, count, kind, _ in part["words"] if kind in ("known", "new")}
        )
        assert [r["tokens"] for r in cuts[number]] == segmenter.cut_many(texts[r["id"]] for r in cuts[number])
    return len(parts)


def fault_run(folder, *, embedded=False, documents=200_000, faults=50, seed=0, transactions=True):
    chance, started = random.Random(seed), time.monotonic()
    with ExitStack() as stack:
        stack.enter_context(patch.dict("os.environ", TRAPS=str(folder), NO_TRANSACTIONS="" if transactions else "1"))
        broker = None if embedded else Broker(folder / "kafka")
        settings = {"partitions": 8, "refresh_every": 2 + documents // 20_000, "keep_versions": 10_000}
        deployment = stack.enter_context(Deployment(folder, broker and broker.address, **settings))
        feeder = Feeder(deployment, random.Random(seed))
        cluster = Cluster(deployment, broker, chance, feeder.send)
        if broker:  # it is absent while the services start
            eventually(lambda: "Kafka" in deployment.running[0].log.read_text(), 180)
            stack.enter_context(broker)
        cluster.ready()
        for number, (name, *arguments) in enumerate(islice(cycle(cluster.faults()), faults), 1):
            feeder.send(-(-documents // faults))
            print(f"{time.monotonic() - started:4.0f} s  fault {number}: {name}", *arguments, flush=True)
            getattr(cluster, name)(*arguments)
        feeder.finish()
        cluster.ready()

        check_outputs(deployment, feeder.texts)
        gateway = cluster.replicas["gateway"][0]
        gateway.refresh()
        assert gateway.http.get("/v1/status").json()["window"]["documents"] == len(feeder.texts)
        assert gateway.vocabulary(status="all") == ciliu("discover", stdin="\n".join(feeder.texts))
        versions = check_versions(deployment, feeder.texts)
    seconds = time.monotonic() - started
    print(f"Passed: {len(feeder.texts):,} documents, {faults} faults, {versions} versions, {seconds:.0f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--embedded", action="store_true", help="use the embedded log instead of Kafka")
    parser.add_argument("--documents", type=int, default=200_000)
    parser.add_argument("--faults", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--no-transactions", dest="transactions", action="store_false", help="show that the run then fails"
    )
    print("Logs are in", work := Path(tempfile.mkdtemp(prefix="ciliu-faults-")))
    fault_run(work, **vars(parser.parse_args()))
