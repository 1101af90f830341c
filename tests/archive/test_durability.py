"""Nothing lost or doubled: crashes, full disks, rival writers, repeats and followed logs."""

import errno
import gzip
import os
import random
import resource
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest

from keysieve import archive
from keysieve.archive._batch import Batch
from keysieve.archive.errors import ConflictError, DamagedError
from keysieve.keywords import Policy
from keysieve.samples import sshd_log
from support import COMMAND, keysieve, refusal
from support.archive import everything, found, segment_files, write


def ingest(key, *files, **options):
    return archive.ingest([key.public_key], "store", files, **options)


def start(*arguments, **options):
    command = [COMMAND, "ingest", "me.pub", "store", *map(str, arguments)]
    return subprocess.Popen(command, **options)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.mark.parametrize("kills", [8, pytest.param(150, marks=pytest.mark.soak)])
def test_kill_9_at_random_moments(key, kills):
    lines, rng = list(sshd_log(300 * kills)), random.Random(5)
    Path("log").write_bytes(b"".join(lines))
    killed = 0
    for _ in range(kills):
        before = len(segment_files("store"))
        with start("log", "--segment-records", 40) as process:
            wait_until(
                lambda n=before: len(segment_files("store")) > n or process.poll() is not None
            )
            time.sleep(rng.uniform(0, 0.01))
            process.kill()
        killed += process.returncode == -signal.SIGKILL
        assert not archive.open_store("store").verify().damaged
        stored = everything(key, "store")
        assert stored == lines[: len(stored)]
    assert killed
    ingest(key, "log")
    write(key, "store", ["sweeps drafts"])
    assert everything(key, "store") == [*lines, b"sweeps drafts\n"]
    assert sorted(Path("store").iterdir()) == segment_files("store")


class Crash(BaseException):
    pass


def mbox(days):
    message = "From a Mon Jan  1 00:00:00 2024\nFrom: a@b\nDate: {} Jan 2024 12:00 +0000\n\nn{}\n\n"
    return [message.format(day, number).encode() for number, day in enumerate(days)]


def test_a_crash_at_every_step_of_an_ingest_across_epochs(daily_key, monkeypatch):
    messages = mbox([3, 1, 3, 2, 1, 2, 3])
    Path("box").write_bytes(b"".join(messages))
    sync, step = os.fsync, 0
    while True:
        calls = iter(range(step))

        def failing_sync(descriptor, calls=calls):
            if next(calls, None) is None:
                raise Crash
            sync(descriptor)

        store, keys = f"store{step}", [daily_key.public_key]
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", failing_sync)
            try:
                archive.ingest(keys, store, ["box"], segment_records=4)
                break
            except Crash:
                step += 1
        archive.ingest(keys, store, ["box"], segment_records=3)
        assert sorted(everything(daily_key, store)) == sorted(messages)
        assert archive.ingest(keys, store, ["box"]).skipped == len(messages)
    assert step >= 3 * 6  # the journal, the segment and the folder, for each of six segments
    assert everything(daily_key, store) == messages  # in the order read, across epochs


def test_a_segment_is_synced_before_it_is_named(key, monkeypatch):
    Path("log").write_text("a\n")
    ingest(key, "log")
    events, sync, rename = [], os.fsync, os.rename

    def noting_sync(descriptor):
        events.append(Path(os.readlink(f"/proc/self/fd/{descriptor}")).suffix or "folder")
        sync(descriptor)

    monkeypatch.setattr(os, "fsync", noting_sync)
    monkeypatch.setattr(os, "rename", lambda *paths: (events.append("rename"), rename(*paths)))
    ingest(key, "log", again=True)
    assert events == [".journal", ".draft", "rename", "folder"]


def test_a_full_disk(key):
    """A limit on file size fails a write part of the way through, as a full disk does."""
    lines = [b"small\n", b"small\n", b" ".join(b"w%d" % i for i in range(300)) + b"\n"]
    Path("log").write_bytes(b"".join(lines))

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    arguments = ("ingest", "me.pub", "store", "log", "--segment-records", 2)
    assert "store: File too large" in refusal(*arguments, preexec_fn=limit)
    assert list(Path("store").iterdir()) == segment_files("store")
    assert everything(key, "store") == lines[:2]
    keysieve(*arguments)
    assert everything(key, "store") == lines
    record = f"{segment_files('store')[1].stem}:0"
    assert "File too large" in refusal("delete", "store", record, preexec_fn=limit)
    assert everything(key, "store") == lines

    with open("/dev/full", "wb") as full, pytest.raises(OSError) as caught:
        Batch(Policy(), 0, 0).write([key.public_key], None, (), full.fileno())
    assert caught.value.errno == errno.ENOSPC


def test_several_writers_at_once(key):
    files = {name: [f"{name} {i}\n".encode() for i in range(60)] for name in "abcd"}
    for name, lines in files.items():
        Path(name).write_bytes(b"".join(lines))
    for process in [start(name, "--segment-records", 3) for name in files]:
        assert process.wait() == 0
    stored = everything(key, "store")
    for name, lines in files.items():
        assert [line for line in stored if line.startswith(name.encode())] == lines
    assert ingest(key, *files).skipped == len(stored) == 240


def test_a_repeated_ingest_adds_only_what_is_new(key, other_key):
    log = Path("log")
    log.write_text("one\ntwo\nthr")
    assert ingest(key, log).records == 3
    assert "skipped 3 records" in keysieve("ingest", "me.pub", "store", log).stderr
    log.write_text("one\ntwo\nthree\nfour")
    assert ingest(key, log).records == 2
    log.write_text("one\ntwo\nthree\nfour\nfour\n")
    assert ingest(key, log).records == 1
    log.write_text("one\nrotated\n")  # another file, though it begins alike
    assert ingest(key, log).records == 2
    assert ingest(key, log, again=True).records == 2
    assert ingest(other_key, log).records == 2
    for path in segment_files("store"):
        path.unlink()
    assert ingest(key, log).records == 2


def test_a_rotated_log_is_known_under_its_new_name(key):
    Path("auth.log").write_text("one\n")
    ingest(key, "auth.log")
    Path("auth.log.2.gz").write_bytes(gzip.compress(b"one\ntwo\n"))
    Path("auth.log").write_text("three\n")
    ingest(key, "auth.log.2.gz", "auth.log")
    assert found(key, "store", "NOT x") == ["one", "two", "three"]


def test_the_journal_survives_tearing_reindexing_and_reading_mail(key, other_key):
    for folder in ("mail/new", "mail/cur"):
        Path(folder).mkdir(parents=True)
    Path("mail/new/1.host").write_text("From: a@b\n\none\n")
    ingest(key, "mail", journal="journal")
    (journal,) = Path("journal").iterdir()
    assert journal.stat().st_mode & 0o777 == 0o600
    with journal.open("a") as file:
        file.write('[1,"segm')
    Path("mail/new/1.host").rename("mail/cur/1.host:2,S")
    Path("mail/new/2.host").write_text("From: a@b\n\ntwo\n")
    assert ingest(key, "mail", journal="journal").records == 1
    archive.reindex(key, "store", recipients=[other_key.public_key])
    assert ingest(other_key, "mail", journal="journal").skipped == 2


def test_a_pipe_is_resumed_only_if_it_was_interrupted(key):
    lines = [b"%d %s\n" % (i, b"x" * 40_000) for i in range(6)]
    with start("-", "--segment-records", 2, stdin=subprocess.PIPE) as process:
        process.stdin.write(b"".join(lines[:4]))
        process.stdin.flush()
        wait_until(lambda: segment_files("store"))
        process.kill()
    for copies in (1, 2):
        keysieve("ingest", "me.pub", "store", "-", input=b"".join(lines), text=False)
        assert everything(key, "store") == lines * copies


def test_a_store_checks_what_it_is_given(key):
    write(key, "source", ["a", "b"])
    (path,) = segment_files("source")
    data, store = path.read_bytes(), archive.open_store("deep/store", create=True)
    for bad in (b"", data[:-1], data + b"\0", data[:-1] + bytes([data[-1] ^ 1])):
        with pytest.raises(DamagedError):
            store.add([bad])
    assert not list(Path("deep/store").iterdir())
    assert store.add([data[:9], data[9:]]) == store.add([data])
    store.delete(path.stem, [0])
    assert store.add([data]).deleted == 1  # a late retry brings nothing back

    archive.reindex(key, store)
    with pytest.raises(ConflictError, match="replaces others"):
        archive.open_store("source").add([segment_files("deep/store")[0].read_bytes()])


def test_follow_seals_when_full_on_sigterm_and_resumes(key):
    log = Path("log")
    log.write_text("one\ntwo\nthree\n")
    with start(log, "--follow", "--segment-records", 2) as process:
        wait_until(lambda: segment_files("store"))
        assert found(key, "store", "NOT x") == ["one", "two"]
        log.rename("log.1")
        log.write_text("four\nfive\nhalf a li")
        wait_until(lambda: len(segment_files("store")) == 2)
        process.terminate()
    assert process.returncode == 0
    assert found(key, "store", "NOT x") == ["one", "two", "three", "four", "five"]

    with log.open("a") as file:
        file.write("ne\n")
    stop = threading.Event()
    stop.set()
    assert ingest(key, log, follow_until=stop).skipped == 2
    assert found(key, "store", "NOT x")[4:] == ["five", "half a line"]


def test_follow_seals_after_a_time(key):
    assert "default: 60" in " ".join(keysieve("ingest", "--help").stdout.split())
    with start("-", "--follow", "--seal-after", 0.3, stdin=subprocess.PIPE) as process:
        process.stdin.write(b"lonely\n")
        process.stdin.flush()
        wait_until(lambda: segment_files("store"))
        assert process.poll() is None
    assert (process.returncode, found(key, "store", "lonely")) == (0, ["lonely"])


def test_follow_catches_up_with_rotations_that_it_did_not_see(key):
    log, stop, notices = Path("log"), threading.Event(), []
    stop.set()
    Path("log.3").write_text("from before it was followed\n")
    log.write_text("one\n")
    ingest(key, log, follow_until=stop)
    Path("log.2.gz").write_bytes(gzip.compress(b"one\ntwo\n"))
    Path("log.1").write_text("three\n")
    log.write_text("four\n")
    for age, name in enumerate(["log", "log.1", "log.2.gz", "log.3"]):
        os.utime(name, (0, 100 - age))
    for _ in range(2):
        ingest(key, log, follow_until=stop, notify=notices.append)
        assert found(key, "store", "NOT x") == ["one", "two", "three", "four"]
    assert len(notices) == 2
