"""Following a log. The tests take turns with the reader, at its idle ticks."""

import itertools
import os
import threading

import pytest

from keysieve.readers import _follow, follow


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.setattr(_follow, "_POLL_SECONDS", 0)
    return tmp_path / "app.log"


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def until_idle(records):
    return [record.data for record in itertools.takewhile(bool, records)]


def to_the_end(records):
    return [record.data for record in records if record]


def test_growth_rotation_and_stop(log):
    stop, notices = threading.Event(), []
    log.touch()
    files = follow(log, None, stop, notices.append)
    first = next(files)
    assert until_idle(first) == []
    append(log, b"one\ntw")
    assert until_idle(first) == [b"one\n"]
    append(log, b"o\n")
    assert until_idle(first) == [b"two\n"]
    rotated = log.rename(log.with_suffix(".1"))
    assert until_idle(first) == []
    append(log, b"new\nunfinish")
    assert until_idle(first) == []
    append(rotated, b"late")
    assert to_the_end(first) == [b"late"]
    stop.set()
    assert to_the_end(next(files)) == [b"new\n"]
    assert list(files) == []
    assert notices == [f"{log}: the last line is unfinished, and is left for the next run"]


def test_stopping_just_after_a_rotation_loses_nothing(log):
    stop = threading.Event()
    append(log, b"one\n")
    files = follow(log, None, stop)
    first = next(files)
    assert until_idle(first) == [b"one\n"]
    append(log, b"two\n")
    log.rename(log.with_suffix(".1"))
    append(log, b"three\n")
    stop.set()
    assert [to_the_end(first), *map(to_the_end, files)] == [[b"two\n"], [b"three\n"]]


def test_truncation_is_seen_even_after_regrowth(log):
    append(log, b"old\n")
    notices = []
    files = follow(log, None, threading.Event(), notices.append)
    first = next(files)
    assert until_idle(first) == [b"old\n"]
    log.write_bytes(b"a longer line\n")
    assert to_the_end(first) == []
    assert "truncated" in notices[0]
    assert until_idle(next(files)) == [b"a longer line\n"]


def test_a_followed_table_keeps_its_header(log):
    table = log.with_suffix(".csv")
    append(table, b"user;note\n")
    records = next(files := follow(table, None, threading.Event()))
    assert until_idle(records) == []
    append(table, b'al;"x\n')
    assert until_idle(records) == []
    append(table, b'y"\n')
    assert next(records).parse().fields == [("user", "al"), ("note", "x\ny")]
    files.close()


def test_a_pipe_ends_when_it_is_closed(log):
    reader, writer = os.pipe()
    os.write(writer, b"one\ntwo")
    files = follow(f"/dev/fd/{reader}", None, threading.Event())
    records = next(files)
    assert until_idle(records) == [b"one\n"]
    os.close(writer)
    assert to_the_end(records) == [b"two"]
    assert list(files) == []
    os.close(reader)
