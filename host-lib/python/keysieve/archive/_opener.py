"""Records from many segments in the order in which they were read, going on past damage."""

import functools
import heapq
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from keysieve.archive._batch import first_stamp
from keysieve.archive._segment import reason_for
from keysieve.archive._unseal import Unsealer, fetched
from keysieve.archive.errors import DamagedError, NotFoundError
from keysieve.archive.ids import RecordId
from keysieve.archive.keys import SecretKey
from keysieve.archive.store import Damage, Store
from keysieve.keywords import Rules
from keysieve.readers import Clock, Origin, Record

NANOSECONDS = 10**9  # a stamp is the moment of a record's ingest, in these


class Hit(NamedTuple):
    id: RecordId
    record: Record


class StampedHit(Hit):
    """It can be found again after `reindex` has changed its id."""

    opened: "Opened"


class Opened(NamedTuple):
    stamp: int
    id: RecordId
    record: Record
    rules: Rules  # that indexed it

    @property
    def hit(self) -> Hit:
        hit = StampedHit(self.id, self.record)
        hit.opened = self
        return hit

    def read_time(self, clock: Clock) -> int | None:
        """Gives the record its own time, unless that was sealed with it."""
        self.record.time = clock.time_of(self.record, self.stamp / NANOSECONDS)
        return self.record.time


class ReplacedError(NotFoundError):
    """`reindex` has moved a segment's records into another, under new ids."""


class Opener:
    """What cannot be read is left out, and its segment is added to `damaged`.

    Records that are deleted or pruned meanwhile are simply gone. If they are moved to another
    segment, `ReplacedError` is raised.
    """

    def __init__(self, key: SecretKey, store: Store, damaged: list[Damage]) -> None:
        self.store, self.damaged = store, damaged
        self._key_id = key.public_key.key_id
        self.pruned: set[str] = set()  # as last read, once a segment was missed
        self.unsealer = functools.lru_cache(256)(functools.partial(Unsealer, key, store))

    def blame(self, segment: str, error: Exception) -> None:
        reason = reason_for(error)
        if isinstance(error, NotFoundError):
            if segment not in self.pruned:
                self.pruned = set(self.store.pruned())
            if segment in self.pruned:
                return
            for successor in self.store.segments().segments:
                if segment in successor.replaces:
                    if successor.sealed_for(self._key_id):
                        raise ReplacedError(f"segment {segment} was reindexed meanwhile: try again")
                    reason = "it was moved to another key meanwhile"
        if all(damage.segment != segment for damage in self.damaged):
            self.damaged.append(Damage(segment, reason))

    def spans(self, segment: str) -> dict[Origin | None, range]:
        """The indexes from each source's first record to its last. An unknown source is None."""
        try:
            unsealer = self.unsealer(segment)
        except (DamagedError, NotFoundError) as error:
            self.blame(segment, error)
            return {}
        spans: dict[Origin | None, range] = {}
        for origin, start, count in unsealer.runs() or [(None, 0, unsealer.info.records)]:
            known = spans.get(origin, range(start, start + count))
            spans[origin] = range(min(known.start, start), max(known.stop, start + count))
        return spans

    def _fetch(self, segment: str, indexes: Sequence[int]) -> list[bytes]:
        """A damaged record comes back empty, and costs the others nothing."""
        try:
            return self.store.fetch(segment, indexes)
        except DamagedError as error:
            self.blame(segment, error)
        if len(indexes) == 1:
            return [b""]
        half = len(indexes) // 2
        return self._fetch(segment, indexes[:half]) + self._fetch(segment, indexes[half:])

    def records(self, segment: str, indexes: Iterable[int]) -> Iterator[Opened]:
        """Those that have not been deleted."""
        try:
            unsealer = self.unsealer(segment)
            for index, sealed in fetched(self._fetch, segment, indexes):
                if sealed:
                    stamp, record = unsealer.open(index, sealed)
                    yield Opened(stamp, RecordId(segment, index), record, unsealer.policy.rules)
        except (DamagedError, NotFoundError) as error:
            self.blame(segment, error)


def merged(streams: Iterable[tuple[str, Iterator[Opened]]]) -> Iterator[Opened]:
    """A merge by stamp. Each segment's stream waits, unbegun, under the stamp in its id."""
    heap: list[tuple[int, str, int, Opened | None, Iterator[Opened]]] = [
        (first_stamp(segment), segment, number, None, stream)
        for number, (segment, stream) in enumerate(streams)
    ]
    heapq.heapify(heap)
    while heap:
        _, segment, number, head, rest = heap[0]
        if head:
            yield head
        if following := next(rest, None):
            heapq.heapreplace(heap, (following.stamp, segment, number, following, rest))
        else:
            heapq.heappop(heap)


def resumed(begin: Callable[[bool], Iterator[Opened]]) -> Iterator[Opened]:
    """Each record of a stream once, though `reindex` may move them to new segments on the way.

    A record keeps its stamp when it moves, so the stream is begun again, with the argument True,
    and each source goes on from the last stamp given. Two senders may have used the same stamp.
    """
    reached: dict[Origin | None, tuple[int, ...]] = {}  # a stamp, and the hashes given under it
    for attempt in itertools.count():
        given = reached.copy()
        try:
            for opened in begin(attempt > 0):
                stamp, origin, digest = opened.stamp, opened.record.origin, hash(opened.record.data)
                if (old := given.get(origin)) and (
                    stamp < old[0] or (stamp == old[0] and digest in old[1:])
                ):
                    continue
                last = reached.get(origin)
                reached[origin] = (*last, digest) if last and last[0] == stamp else (stamp, digest)
                yield opened
            return
        except ReplacedError:
            continue
