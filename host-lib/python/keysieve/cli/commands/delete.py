"""keysieve delete"""

from collections import defaultdict

import click

from keysieve.archive.errors import NotFoundError
from keysieve.archive.store import open_store
from keysieve.cli import archive


@click.command()
@archive.store_argument
@archive.ids_argument
def command(store: str, ids: tuple[str, ...]) -> None:
    """Erase records. Needs no key. An ID of - reads ids from standard input.

    To erase just what a query matches, pipe in `grep --json`: for phrases, addresses and NOT,
    `search` also lists records that do not match. Lines of context are not erased.

    Other records keep their ids. The erased ones' index entries stay until `reindex`.
    """
    doomed: dict[str, set[int]] = defaultdict(set)
    for segment, index in archive.record_ids(ids, context=False):
        doomed[segment].add(index)
    opened = open_store(store)
    listing = opened.segments()
    sizes = {segment.id: segment.records for segment in listing.segments}
    for segment, indexes in doomed.items():  # so that one wrong id erases nothing
        if segment not in sizes:
            opened.envelope(segment)  # says what is wrong with it
        if max(indexes) >= sizes.get(segment, 0):
            raise NotFoundError(f"no record {segment}:{max(indexes)} in this store")
    erased = sum(opened.delete(segment, indexes) for segment, indexes in doomed.items())
    gone = sum(map(len, doomed.values())) - erased
    archive.say(
        f"deleted {archive.counted(erased, 'record')}"
        + (f"; {gone:,} had been deleted before" if gone else "")
    )
