"""The running services on long streams: trending words, drift, and bounded memory."""

import json
import random
import statistics
import time
from collections import Counter
from datetime import date
from itertools import groupby

import numpy as np
import psutil

from benchmarks.harness import Bench, first_characters, heading, row
from ciliu.text.codepoints import batches, decode, encode
from tests.support.running import Deployment

TERMS = "新冠肺炎 复工复产 健康码 奥密克戎 方舱医院 火神山 核酸检测 碳中和".split()
TERMS += "碳达峰 新基建 天问一号 进博会 科创板 专精特新 区块链".split()


def _send(up, texts):
    for batch in batches(texts, 2_000_000):
        while (
            up.http.post("/v1/text", content="\n".join(batch), headers={"content-type": "text/plain"}).status_code
            == 429
        ):
            time.sleep(0.5)


def trending(bench):
    """Replays the dated news with a refresh each week."""
    documents, ends = list(map(json.loads, bench.lines("dated.jsonl"))), {}
    with Deployment(bench.folder, refresh_every="1d", drift_ratio=1000) as deployment:
        up = deployment.start().ready()
        for _, week in groupby(documents, lambda document: date.fromisoformat(document["ts"]).isocalendar()[:2]):
            up.send(week := list(week))
            ends.setdefault(up.refresh(), date.fromisoformat(week[-1]["ts"]))
        events = [event for event in deployment.records("words") if event["event"] != "removed"]
    heading("Term", "20th document", "First announced", "As", "In time")
    for term in TERMS:
        twentieth = date.fromisoformat([document["ts"] for document in documents if term in document["text"]][19])
        first = next((event for event in events if event["word"] == term), None)
        day = first and ends[first["vocab_version"]]
        row(
            term,
            twentieth,
            day or "never",
            first["event"] if first else "",
            "yes" if day and (day - twentieth).days <= 7 else "no",
        )
    heading("Announcements a week", "Median", "Most", "In the week of 2020-02-09")
    for kind in ("added", "trending"):
        own = [event for event in events if event["event"] == kind]
        weekly = [Counter(event["vocab_version"] for event in own)[version] for version in ends]
        shown = [event["word"] for event in own if ends[event["vocab_version"]] == date(2020, 2, 9)]
        row(kind, statistics.median(weekly), max(weekly), " ".join(shown[:20]))


def drift(bench):
    news, skin = bench.lines("news.txt"), bench.lines("dm.txt")
    mixed, dated = (
        random.Random(0).sample(news, 8000),
        [json.loads(line)["text"] for line in bench.lines("dated.jsonl")],
    )
    streams = {
        "Mixed news": mixed,
        "Three years of broadcasts": dated,
        "Mixed news, then dermatology": mixed[:4000] + skin,
    }
    heading("Stream", "Highest ratio", "Early refreshes")
    for name, texts in streams.items():
        with Deployment(bench.folder, refresh_every="1d") as deployment:
            up, first, ratios = deployment.start().ready(), first_characters(texts, 2_000_000), []
            _send(up, first)
            up.refresh()
            for batch in batches(texts[len(first) :], 100_000):
                _send(up, batch)
                time.sleep(0.3)
                ratios.append(up.metric("ciliu_drift_ratio"))
            row(name, max(ratios), round(up.metric("ciliu_drift_refreshes_total")))


def _remapped(texts, copy):
    """Another language, in effect: the same text with its Han characters shuffled."""
    table = list(range(0x110000))
    if copy:
        table[0x4E00:0x9FA6] = random.Random(copy).sample(table[0x4E00:0x9FA6], 0x9FA6 - 0x4E00)
    table = np.array(table, np.int32)
    return (decode(table[encode(text)]) for text in texts)


def _disk(folder):
    return round(sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 2**20)


def flat(bench):
    """Ten windows' worth of text through one process."""
    news = bench.lines("news.txt")
    heading("After window", "Resident MB", "Disk MB")
    with Deployment(
        bench.folder, data=bench.folder / "flat", window="3M", log_size="16M", keep_versions=3, refresh_every="1d"
    ) as deployment:
        up = deployment.start().ready()
        for number, texts in zip(
            range(1, 11), batches(random.Random(0).sample(news, len(news)), 3_000_000), strict=False
        ):
            for half in (texts[::2], texts[1::2]):
                _send(up, half)
                up.refresh()
            row(
                number,
                round(psutil.Process(up.process.pid).memory_info().rss / 2**20),
                _disk(deployment.settings["data"]),
            )


def scale(bench):
    news = bench.lines("news.txt")
    heading("Window", "Refresh, s", "Peak MB", "Window on disk, MB", "Words", "Minimum count")
    for copies, texts in ((1, first_characters(news, 6_500_000)), (1, news), (10, news)):
        data = bench.folder / f"scale-{copies}-{len(texts)}"
        with Deployment(
            bench.folder,
            data=data,
            window="700M",
            log_size="8G",
            refresh_every="1d",
            refresh_timeout="1h",
            session_timeout=20,
        ) as deployment:
            _, discoverer, gateway = (
                deployment.start(service).ready() for service in ("counter", "discoverer", "gateway")
            )
            for copy in range(copies):
                _send(gateway, _remapped(texts, copy))
            while gateway.http.get("/v1/status").json()["window"]["characters"] < copies * sum(map(len, texts)):
                time.sleep(0.5)
            started = time.perf_counter()
            gateway.http.post("/v1/refresh", timeout=None).raise_for_status()
            seconds, status = time.perf_counter() - started, gateway.http.get("/v1/status").json()
            with open(f"/proc/{discoverer.process.pid}/status") as lines:  # noqa: PTH123
                peak = next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) // 1024
            row(
                status["window"]["characters"],
                seconds,
                peak,
                _disk(data / "window-0"),
                round(discoverer.metric("ciliu_vocabulary_words")),
                status["min_count"],
            )


if __name__ == "__main__":
    bench = Bench(__doc__, ("trending", "drift", "flat", "scale"))
    for part in bench.parts:
        globals()[part](bench)
