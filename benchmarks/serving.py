"""The HTTP and Kafka parts of `benchmarks.speed`. The broker, the load and the service share the machine."""

import json
import re
import statistics
import subprocess
import sys
import threading
import time
from contextlib import closing
from itertools import cycle, islice

import confluent_kafka
import psutil

from benchmarks import peers
from benchmarks.harness import heading, row
from ciliu_services.runtime.logs import open_log
from ciliu_services.runtime.settings import Settings
from tests.support.broker import Broker
from tests.support.running import Deployment, Running

PEER = [sys.executable, peers.__file__]


def _pieces(bench, size, count):
    text = "".join(bench.news[:30_000])
    return list(islice(cycle(text[i : i + size] for i in range(0, len(text) - size, size)), count))


def _megabytes(running):
    return round(psutil.Process(running.process.pid).memory_info().rss / 2**20)


def http(bench):
    """Needs wrk."""
    heading("HTTP, requests a second", "Characters", "Ciliu", "Peer", "Ratio", "Resident MB")
    with Deployment(bench.folder) as deployment:
        deployment.running.append(Running([*PEER, "gateway", bench.usual], deployment.env(), bench.folder / "peer.log"))
        servers = deployment.start("gateway").ready(), deployment.running[0].ready()
        for route, size in ((route, size) for route in ("segment", "tag", "redact") for size in (20, 1000, 10_000)):
            bodies = ",".join(
                f"[==[{json.dumps({'text': text}, ensure_ascii=False)}]==]" for text in _pieces(bench, size, 200)
            )
            script = bench.write(
                "load.lua",
                [
                    f"b = {{{bodies}}}; i = 0",
                    'request = function() i = i % #b + 1; return wrk.format("POST", nil, nil, b[i]) end',
                ],
            )
            reports = [
                subprocess.check_output(["wrk", "-t1", "-c8", "-d3s", "-s", script, f"{s.url}/v1/{route}"], text=True)
                for s in servers
            ]
            assert "Non-2xx" not in "".join(reports)
            ours, theirs = (float(re.search(r"Requests/sec:\s+(\S+)", report)[1]) for report in reports)
            row(f"`/v1/{route}`", size, round(ours), round(theirs), ours / theirs, _megabytes(servers[0]))


def _produce(deployment, texts, per_second=None):
    """Each document's id is the time when it was sent."""
    producer = confluent_kafka.Producer(
        {"bootstrap.servers": deployment.kafka, "queue.buffering.max.messages": 0, "log_level": 0}
    )
    started = time.time()
    for i, text in enumerate(texts):
        if per_second and i % 20 == 0:
            time.sleep(max(started + i / per_second - time.time(), 0))
        producer.produce(
            deployment.prefix + "text",
            json.dumps({"id": str(time.time()), "text": text}, ensure_ascii=False),
            partition=i % 8,
        )
    producer.flush()


def _throughput(bench, broker, service, texts, replicas):
    """Documents a second through a backlog, after its first fifth; with no replicas, of the usual loop."""
    with (
        Deployment(bench.folder, broker.address, partitions=8, session_timeout=20) as deployment,
        closing(open_log(Settings(**deployment.settings))) as log,
    ):
        log.prepare()
        if replicas > 1:  # they must share the partitions before the text arrives
            for running in [deployment.start(service) for _ in range(replicas)]:
                running.ready()
            time.sleep(3)
            for running in deployment.running:
                psutil.Process(running.process.pid).suspend()
        _produce(deployment, texts)
        if replicas > 1:
            for running in deployment.running:
                psutil.Process(running.process.pid).resume()
        elif replicas:
            deployment.start(service)
        else:
            deployment.running.append(
                Running(
                    [*PEER, "loop", service, broker.address, deployment.prefix, bench.usual],
                    {},
                    bench.folder / "peer.log",
                )
            )
        marks = []
        while not marks or (marks[-1][1] < len(texts) and marks[-1][0] - marks[0][0] < 8):
            done = sum(log.committed(service).values())
            if done >= len(texts) // (5 if replicas else 50) and (not marks or done > marks[-1][1]):
                marks.append((time.perf_counter(), done))
            time.sleep(0.03)
        return (marks[-1][1] - marks[0][1]) / (marks[-1][0] - marks[0][0]), _megabytes(deployment.running[0])


def _latency(bench, broker, service, texts, per_second):
    """Milliseconds from the producer to a read_committed consumer: the median and the 99th percentile."""
    topic, texts, waits = ({"segmenter": "segments", "tagger": "redacted"}[service], texts[: int(5 * per_second)], [])
    with Deployment(bench.folder, broker.address, partitions=8, session_timeout=20) as deployment:
        deployment.start(service).ready()
        options = {"bootstrap.servers": broker.address, "group.id": "latency", "fetch.wait.max.ms": 10, "log_level": 0}
        with closing(confluent_kafka.Consumer(options)) as consumer:
            consumer.assign(
                [confluent_kafka.TopicPartition(deployment.prefix + topic, partition, 0) for partition in range(8)]
            )
            time.sleep(2)
            threading.Thread(target=_produce, args=(deployment, texts, per_second)).start()
            while len(waits) < len(texts):
                messages, now = consumer.consume(1000, 0.005), time.time()
                waits += [now - float(message.value().split(b'"', 4)[3]) for message in messages]
    return f"{1000 * statistics.median(waits):.0f} / {1000 * statistics.quantiles(waits, n=100)[-1]:.0f}"


def kafka(bench):
    heading(
        "Kafka, documents a second",
        "Characters",
        "Ciliu",
        "Usual loop",
        "Ratio",
        "Two replicas, times one",
        "Latency at half load, ms",
        "Resident MB",
    )
    with Broker(bench.folder / "kafka") as broker:
        for service in ("segmenter", "tagger", "counter"):
            for size, count in ((100, 200_000), (1000, 60_000)):
                texts = _pieces(bench, size, count // (1 + 2 * (service == "tagger")))
                (ours, memory), (theirs, _), (two, _) = (
                    _throughput(bench, broker, service, texts, replicas) for replicas in (1, 0, 2)
                )
                latency = _latency(bench, broker, service, texts, ours / 2) if service != "counter" else ""
                row(service, size, round(ours), round(theirs), ours / theirs, two / ours, latency, memory)
