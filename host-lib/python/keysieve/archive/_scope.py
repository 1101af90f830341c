"""What an owner's search of a store must cover: its epochs, rules and limits of indexing."""

import contextlib
import datetime
import functools
from collections.abc import Iterable

from keysieve.archive import _epochs
from keysieve.archive._batch import first_stamp
from keysieve.archive._opener import NANOSECONDS
from keysieve.archive._unseal import Unsealer
from keysieve.archive.errors import DamagedError, NotFoundError
from keysieve.archive.keys import SecretKey
from keysieve.archive.store import SegmentInfo, Store
from keysieve.errors import KeysieveError
from keysieve.keywords import Policy, UnindexedError, known_rules
from keysieve.query import Period, Query
from keysieve.readers import InputError

_LATEST = 2**37  # seconds; in the year 6325
_SAMPLED_SEGMENTS = 64


def _day(seconds: float) -> int:
    epoch = datetime.datetime(1970, 1, 1)
    return _epochs.number(epoch + datetime.timedelta(seconds=min(max(seconds, -(2**35)), _LATEST)))


class Scope:
    """`period` is what the records' own times must lie in, if anything.

    On a key with epochs, the bounds choose whole epochs and do no more, unless `own_times` is set.
    """

    def __init__(
        self,
        key: SecretKey,
        store: Store,
        since: datetime.date | None,
        until: datetime.date | None,
        zone: datetime.tzinfo | None,
        own_times: bool,
    ) -> None:
        self._key, self._store, public = key, store, key.public_key
        self._containing = functools.partial(_epochs.containing, epochs=public._epochs)
        self.period: Period | None = None
        first = _epochs.number(since or datetime.date.min)
        last = _epochs.number(until or datetime.date.max)
        is_empty = first > last
        if (since or until) and (own_times or not public._epochs):
            self.period = Period.between(since, until, zone)
            first, last = map(_day, self.period)
            is_empty = self.period.first > self.period.last
        if is_empty:
            raise KeysieveError(f"--since {since} is after --until {until}")
        self._first, self._last = self._containing(first), self._containing(last)

        own = [s for s in store.segments().segments if s.sealed_for(public.key_id)]
        self.epochs = set(map(self._epoch, filter(self._is_wanted, own)))
        if not public._epochs:
            self.epochs = {0}
        self.segments = [segment for segment in own if self._epoch(segment) in self.epochs]
        self.rules = {segment.rules for segment in self.segments}
        self._policies: set[Policy] = set()
        for segment in self.segments:
            if segment.restrictions:
                with contextlib.suppress(DamagedError, NotFoundError):  # the search meets it too
                    self._policies.add(Unsealer(key, store, segment.id).policy)
        self.patterns = {p.pattern for p in self._policies if p.pattern is not None}

    def _epoch(self, segment: SegmentInfo) -> int:
        return self._containing(_epochs.from_text(segment.epoch))

    def _is_wanted(self, segment: SegmentInfo) -> bool:
        if (epoch := self._epoch(segment)) <= self._last:
            return epoch >= self._first
        # One that is filed under the day of its ingest may hold records of any earlier time.
        arrival = self._containing(_day(first_stamp(segment.id) // NANOSECONDS))
        return self.period is not None and arrival <= epoch

    def refusals(self, query: Query) -> Iterable[str]:
        """Why some segments cannot answer it."""
        for policy in self._policies:
            try:
                query.check(policy)
            except UnindexedError as error:
                yield str(error)

    def network_remarks(self, has_network: bool) -> list[str]:
        """A query for a network finds less than it seems to in segments that indexed none."""
        without = sum(not known_rules([s.rules])[-1].decodes for s in self.segments)
        if not (has_network and without):
            return []
        return [
            f"a network such as 192.0.2.0/24 is mere text in {without:,} of the segments, which "
            "were ingested with --literal or in format 1: `reindex --standard` indexes networks"
        ]

    def mail_remarks(self) -> list[str]:
        """For a search that can name no field. A sample of the segments is enough for a remark."""
        for segment in self.segments[:: len(self.segments) // _SAMPLED_SEGMENTS + 1]:
            with contextlib.suppress(DamagedError, NotFoundError, InputError):
                if Unsealer(self._key, self._store, segment.id).has_mail:
                    return [
                        "in mail, only the sender, recipients, subject, body and attachments were "
                        "searched: other headers need a query such as received:192.0.2.1"
                    ]
        return []
