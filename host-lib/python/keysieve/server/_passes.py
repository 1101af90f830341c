"""Searches that arrive together share one pass over the store."""

import threading
import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

from keysieve.archive.store import SearchResult

Scan = Callable[[Sequence[bytes], Collection[str] | None], SearchResult]

PASS_BYTES = 64 << 20  # of query files: 16,000 trapdoors, far beyond where sharing stops paying
# A pass waits for company while searches keep coming: each within a twentieth of the last pass's
# time, and for ten such gaps at most. So a lone search is delayed by 5%, or 2 ms.
GAP_SHARE, MIN_GAP_SECONDS, MAX_GAP_SECONDS, MAX_GAPS = 0.05, 0.002, 0.1, 10


@dataclass(eq=False, repr=False)
class _Search:
    files: Sequence[bytes]
    segments: frozenset[str] | None
    result: Future[SearchResult] = field(default_factory=Future)


class Passes:
    """One pass runs at a time, and the next takes whatever has arrived meanwhile.

    A search joins only a pass that has not begun, so it sees every upload acknowledged before it.
    """

    def __init__(self, scan: Scan) -> None:
        self._scan = scan
        self._waiting: list[_Search] = []
        self._changed = threading.Condition()
        self._gap = MIN_GAP_SECONDS
        self._closed = False
        self._thread = threading.Thread(target=self._serve, name="passes", daemon=True)
        self._thread.start()

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def submit(
        self, files: Sequence[bytes], segments: Collection[str] | None
    ) -> Future[SearchResult]:
        search = _Search(files, None if segments is None else frozenset(segments))
        with self._changed:
            self._waiting.append(search)
            self._changed.notify()
        return search.result

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def _gather(self) -> list[_Search]:
        """The oldest search, and others over the same segments. Empty once closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed)
            for _ in range(MAX_GAPS):
                before = len(self._waiting)
                self._changed.wait_for(lambda: self._closed, self._gap)
                if len(self._waiting) == before:
                    break
            batch: list[_Search] = []
            rest, room = [], PASS_BYTES
            for search in self._waiting:
                size = sum(map(len, search.files))
                if not batch or (search.segments == batch[0].segments and size <= room):
                    batch.append(search)
                    room -= size
                else:
                    rest.append(search)
            self._waiting = rest
            return batch

    def _run(self, batch: list[_Search]) -> None:
        files = list(dict.fromkeys(file for search in batch for file in search.files))
        try:
            result = self._scan(files, batch[0].segments)
        except Exception as error:
            if len(batch) == 1:
                batch[0].result.set_exception(error)
            else:  # one client's query must not fail another's
                self._run(batch[: len(batch) // 2])
                self._run(batch[len(batch) // 2 :])
            return
        answers = dict(zip(files, result.answers, strict=True))
        for search in batch:
            search.result.set_result(result._replace(answers=[answers[f] for f in search.files]))

    def _serve(self) -> None:
        while batch := self._gather():
            started = time.monotonic()
            if batch := [
                search for search in batch if search.result.set_running_or_notify_cancel()
            ]:
                self._run(batch)
            batch.clear()  # keep no trapdoors while idle
            gap = GAP_SHARE * (time.monotonic() - started)
            self._gap = min(max(gap, MIN_GAP_SECONDS), MAX_GAP_SECONDS)
