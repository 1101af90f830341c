"""Merging searches, against a scan that the test holds and releases."""

import threading

import pytest

from keysieve.archive.store import ScanStats, SearchResult
from keysieve.errors import KeysieveError
from keysieve.server import _passes


class HeldPasses:
    """Its first pass is under way until `release`. The answer to a file is the file reversed."""

    def __init__(self):
        self.scans, self._entered, self._released = [], threading.Event(), threading.Event()
        self.passes = _passes.Passes(self._scan)
        self.submit(b"first")
        assert self._entered.wait(60)

    def _scan(self, files, segments):
        self._entered.set()
        assert self._released.wait(60)
        self.scans.append((files, segments))
        if b"bad" in files:
            raise KeysieveError("bad")
        return SearchResult([file[::-1] for file in files], ScanStats("cpu"))

    def submit(self, *files, segments=None):
        return self.passes.submit(files, segments)

    def release(self):
        self._released.set()


@pytest.fixture
def held():
    held = HeldPasses()
    yield held
    held.passes.close()


def test_searches_that_wait_together_share_a_pass(held):
    files = [b"file %d" % i for i in range(32)]
    results = [held.submit(file, b"common") for file in files]
    held.release()
    assert [r.result(60).answers for r in results] == [[f[::-1], b"nommoc"] for f in files]
    assert [len(files) for files, _ in held.scans] == [1, 33]


def test_searches_of_other_segments_do_not(held):
    results = [held.submit(b"ab"), held.submit(b"cd", segments=["s"]), held.submit(b"ef")]
    held.release()
    assert [r.result(60).answers for r in results] == [[b"ba"], [b"dc"], [b"fe"]]
    assert held.scans[1:] == [([b"ab", b"ef"], None), ([b"cd"], {"s"})]


def test_a_pass_is_bounded(held, monkeypatch):
    monkeypatch.setattr(_passes, "PASS_BYTES", 4)
    results = [held.submit(file) for file in (b"ab", b"too large", b"cd", b"ef")]
    held.release()
    assert all(result.result(60) for result in results)
    assert [files for files, _ in held.scans[1:]] == [[b"ab", b"cd"], [b"too large"], [b"ef"]]


def test_a_failure_or_a_cancellation_stays_with_its_search(held):
    one, bad, gone, two = (held.submit(file) for file in (b"one", b"bad", b"gone", b"two"))
    gone.cancel()
    held.release()
    assert (one.result(60).answers, two.result(60).answers) == ([b"eno"], [b"owt"])
    assert isinstance(bad.exception(60), KeysieveError)
    assert not any(b"gone" in files for files, _ in held.scans)
