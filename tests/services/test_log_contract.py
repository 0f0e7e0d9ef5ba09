"""One contract, for both logs."""

import os
import time
from contextlib import ExitStack, closing

import pytest

from ciliu_services.runtime.logs import open_log
from ciliu_services.runtime.logs.interface import LogError, Output
from ciliu_services.runtime.settings import Settings
from tests.support.waiting import eventually


@pytest.fixture
def connect(deployment):
    with ExitStack() as stack:

        def connected():
            log = stack.enter_context(closing(open_log(Settings(**deployment.settings))))
            log.prepare()
            return log

        yield connected


def texts(count):
    return [Output("text", b"%d" % i, i) for i in range(count)]


def take(member, count):
    records = []
    eventually(lambda: records.extend(member.poll().records) or len(records) >= count)
    return records


def read_all(log, topic, start=0):
    records, ends = [], log.ends(topic)
    with closing(log.reader({topic: start})) as reader:
        eventually(lambda: records.extend(reader.poll()) or reader.reached(topic, ends))
    return records


def test_records_come_back_in_order_with_offsets_and_times(connect):
    log = connect()
    log.append([Output("decisions", value) for value in (b"a", None, b"c")])
    records = read_all(log, "decisions")
    assert [(r.topic, r.offset, r.value) for r in records] == [
        ("decisions", 0, b"a"),
        ("decisions", 1, None),
        ("decisions", 2, b"c"),
    ]
    assert abs(records[0].time - time.time()) < 120
    assert [r.value for r in read_all(log, "decisions", -1)] == [b"c"]
    assert read_all(log, "decisions", 99) == []


def test_preparing_again_keeps_the_log(connect):
    log = connect()
    log.append(texts(3))
    assert connect().prepare() == log.prepare()
    assert sum(log.ends("text").values()) == 3


def test_a_commit_writes_outputs_and_positions_together(connect, deployment):
    log = connect()
    log.append(texts(10))
    with closing(log.member("segmenter", "text")) as member:
        member.commit([Output("segments", record.value, record.partition) for record in take(member, 10)])
        assert member.lag() == 0
    assert sorted(deployment.records("segments", 10)) == list(range(10))
    eventually(lambda: log.committed("segmenter") == log.ends("text"))
    log.append([Output("text", b"next")])
    with closing(log.member("segmenter", "text")) as member:
        assert [record.value for record in take(member, 1)] == [b"next"]


def test_what_was_not_committed_comes_again_and_groups_are_separate(connect):
    log = connect()
    log.append(texts(5))
    for group in ("counter", "counter", "tagger"):
        with closing(log.member(group, "text")) as member:
            assert sorted(int(record.value) for record in take(member, 5)) == list(range(5))


def test_a_member_that_lost_its_partition_cannot_commit(connect, deployment):
    first, second = connect(), connect()
    first.append([Output("counts", b"block")])
    with closing(first.member("discoverer", "counts", True)) as zombie:
        take(zombie, 1)
        if deployment.kafka:  # as when its session times out
            zombie._consumer.close(autocommit=False)
        else:
            zombie._lock.release()
        with closing(second.member("discoverer", "counts", True)) as successor:
            take(successor, 1)
            successor.commit([Output("words", b'"successor"')])
        with pytest.raises(LogError):
            zombie.commit([Output("words", b'"zombie"')])
    assert deployment.records("words", 1) == ["successor"]


def test_trimming_is_noticed_by_a_group_that_had_not_read_so_far(connect):
    log = connect()
    log.append([Output("counts", b"%d" % i) for i in range(5)])
    log.trim("counts", 3)
    assert (log.starts("counts"), [r.offset for r in read_all(log, "counts")]) == ({0: 3}, [3, 4])
    with closing(log.member("discoverer", "counts")) as member:
        assert eventually(lambda: (batch := member.poll()).assigned and batch).lost == 3
        assert [record.offset for record in take(member, 2)] == [3, 4]
        member.seek(4)
        assert [record.offset for record in take(member, 1)] == [4]


def test_what_fits_is_accepted(connect):
    log = connect()
    outputs = [Output("vocab", value) for value in (os.urandom(900_000), b"a" * 5_000_000, os.urandom(2_000_000))]
    assert all(map(log.fits, outputs[:2]))
    log.append(fitting := list(filter(log.fits, outputs)))
    assert [record.value for record in read_all(log, "vocab")] == [output.value for output in fitting]
