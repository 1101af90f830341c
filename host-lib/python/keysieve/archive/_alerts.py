"""The true hits among what a standing query has found."""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from keysieve.archive._memo import Memo
from keysieve.archive._opener import Hit, Opened, Opener, ReplacedError
from keysieve.archive.errors import IncompleteError
from keysieve.archive.keys import SecretKey
from keysieve.archive.store import Store, indexes_of
from keysieve.query import Query
from keysieve.readers import Clock, InputError


class Alert(NamedTuple):
    query: int  # its number in the query file
    text: str | None  # None if the file has no memo, and the record could not be checked
    hit: Hit


def check_matches(
    key: SecretKey, store: Store, segment: str, hits: Sequence[int], memo: bytes
) -> Iterator[Alert]:
    """Open the records of an event, and check each against the queries that found it.

    `hits` has a bitmap for each query, and `memo` is the query file's. `IncompleteError` follows
    the last alert if a record, or the time that a query needs, could not be read.
    """
    texts, literal = Memo.open(key, memo) if memo else ([], False)
    if memo and len(texts) != len(hits):
        raise IncompleteError(f"segment {segment}: the server gave the texts of other queries")
    finders: dict[int, list[int]] = {}
    for query, bitmap in enumerate(hits):
        for index in indexes_of(bitmap):
            finders.setdefault(index, []).append(query)
    opener, clock = Opener(key, store, []), Clock()
    parsed = functools.cache(Query.literal if literal else Query)

    untimed: set[int] = set()

    def checked(opened: Opened) -> Iterator[Alert]:
        time = opened.read_time(clock)
        for query in finders[opened.id.number]:
            text = texts[query] if memo else None
            if text is None or parsed(text).matches(opened.record, opened.rules):
                yield Alert(query, text, opened.hit)
            elif time is None and parsed(text).uses_time:
                untimed.add(opened.id.number)

    try:
        for opened in opener.records(segment, sorted(finders)):
            try:
                yield from checked(opened)
            except InputError as error:
                opener.blame(segment, error)
    except ReplacedError:
        raise IncompleteError(
            f"segment {segment} was reindexed before its matches were read: find them with `grep`"
        ) from None
    for _, reason in opener.damaged:
        raise IncompleteError(f"segment {segment}: its matches cannot all be read: {reason}")
    if segment in opener.pruned:
        raise IncompleteError(f"segment {segment} was pruned before its matches were read")
    if untimed:
        raise IncompleteError(
            f"segment {segment}: no time could be read in {len(untimed):,} of the records found, "
            "so they count as outside the period: give `ingest` a --time-format"
        )
