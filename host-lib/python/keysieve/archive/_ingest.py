"""From files to a store, without repeating what an earlier run has stored."""

import contextlib
import datetime
import functools
import os
import re
import threading
from collections.abc import Iterable, Mapping
from typing import Literal

from keysieve import readers
from keysieve._files import StrPath
from keysieve.archive._batch import SEGMENT_FORMAT
from keysieve.archive._sender.follower import Follower
from keysieve.archive._sender.journal import Journal, default_folder
from keysieve.archive._sender.reading import Sink, Stopped
from keysieve.archive._sender.run import Run
from keysieve.archive._sender.writer import JournaledWriter
from keysieve.archive._writer import SEGMENT_RECORDS, IngestReport
from keysieve.archive.errors import NotFoundError
from keysieve.archive.keys import PublicKey
from keysieve.archive.store import Progress, Store, open_store
from keysieve.device import Device
from keysieve.errors import KeysieveError
from keysieve.keywords import LimitError, Policy
from keysieve.readers import Clock, InputError, Notify, Origin, ReadOptions, warn

SEAL_SECONDS = 60
_MAX_TAGS, _MAX_TAG_CHARACTERS = 64, 1024


def _checked(tags: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    if len(tags) > _MAX_TAGS:
        raise KeysieveError(f"a record has at most {_MAX_TAGS} tags")
    for name, value in tags.items():
        if not re.fullmatch(r"\w[\w.-]{0,63}", name) or name.lower() == "source":
            raise KeysieveError(
                f"{name[:80]!r} cannot name a tag: use up to 64 letters, digits, dots and dashes, "
                "and not 'source'"
            )
        if not 0 < len(value) <= _MAX_TAG_CHARACTERS:
            raise KeysieveError(f"tag {name}: a value has 1 to {_MAX_TAG_CHARACTERS:,} characters")
    return tuple(tags.items())


def _existing(store: Store | StrPath) -> Store | None:
    try:
        return open_store(store)
    except NotFoundError:
        return None


def ingest(
    recipients: Iterable[PublicKey],
    store: Store | StrPath,
    files: Iterable[StrPath],
    *,
    reading: ReadOptions | None = None,
    policy: Policy | None = None,
    date: datetime.date | Literal["record"] | None = None,
    clock: Clock | None = None,
    tags: Mapping[str, str] | None = None,
    segment_records: int = SEGMENT_RECORDS,
    segment_format: int = SEGMENT_FORMAT,
    dry_run: bool = False,
    again: bool = False,
    journal: StrPath | None = None,
    follow_until: threading.Event | None = None,
    stop: threading.Event | None = None,
    seal_after: float = SEAL_SECONDS,
    device: Device | None = None,
    progress: Progress | None = None,
    notify: Notify = warn,
) -> IngestReport:
    """Add the records of files, folders or standard input ("-"). All are synced on return.

    Records that an earlier call has stored are skipped, unless `again`; `journal` is the folder
    that remembers them. Each record is sealed with its file's name and with `tags`. `Writer`
    explains `date` and `clock`.

    With `follow_until`, the files, folders and glob patterns are read as they grow, until that
    event is set. Otherwise, setting `stop` ends the run early and keeps what has been read. No
    record of a pipe or a followed file waits longer than `seal_after` seconds.
    """
    given = [os.fspath(file) for file in files]
    if follow_until and (dry_run or not given):
        raise KeysieveError("--follow needs a file, and does not go with --dry-run")
    if tags and segment_format == 1:
        raise KeysieveError("segment format 1 cannot keep tags")
    if clock and date != "record" and segment_format == 1:
        raise KeysieveError("segment format 1 cannot keep times: give those options to `grep`")
    origin = functools.partial(Origin, tags=_checked(tags or {}))
    paths = given if follow_until else readers.sources(given, notify)
    writer = JournaledWriter(
        recipients,
        None if dry_run else store,
        policy=policy,
        date=date,
        clock=clock,
        segment_records=segment_records,
        segment_format=segment_format,
        device=device,
    )
    stopping = (follow_until or stop or threading.Event()).is_set
    with contextlib.closing(Journal(journal or default_folder(), writable=not dry_run)) as memory:
        writer.attach(memory, _existing(store) if dry_run else None, notify, again=again)
        writer.check_store()
        run = Run(Sink(writer, origin, notify, stopping), reading, seal_after)
        try:
            with contextlib.suppress(Stopped):
                if follow_until:
                    Follower(run, paths).follow()
                else:
                    run.read(paths, progress)
        except (InputError, LimitError) as error:
            if follow_until or run.has_read_a_pipe:  # what has been read may never come again
                writer.flush()
            if dry_run or not (stored := writer.report.records):
                raise
            raise type(error)(f"{error} ({stored:,} records were stored before this)") from None
        writer.flush()
        for lineage in run.finished_pipes:  # the same bytes may come again, as new records
            memory.forget(lineage)
        if run.finished_pipes:
            memory.sync()
    return writer.report
