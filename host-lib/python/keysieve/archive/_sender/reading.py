"""One reading of a file or pipe, which passes on the records that the store lacks."""

import collections
import time
from collections.abc import Callable
from typing import NamedTuple

from keysieve.archive._sender.claims import (
    Claim,
    Fingerprint,
    Mark,
    Run,
    clipped,
    uncovered,
)
from keysieve.archive._sender.files import File
from keysieve.archive._sender.journal import Lineage
from keysieve.archive._sender.mail import MailKeys, is_mail
from keysieve.archive._sender.writer import MAIL_LOCK, JournaledWriter
from keysieve.keywords import LimitError
from keysieve.readers import STDIN, Block, Notify, Origin

_RECENT_BYTES = 1 << 20
_RECENT_SECONDS = 120


class Changed(Exception):
    """The file is not the text that it was taken for: identify it again."""


class Stopped(Exception):
    """The run was told to stop while it waited for another sender."""


class Sink(NamedTuple):
    """What the readings of one run share."""

    writer: JournaledWriter
    origin: Callable[[str], Origin]
    notify: Notify
    stopping: Callable[[], bool]


class Recent:
    """The last blocks of a text, kept to recognise a copy that ends among them."""

    def __init__(self, file: File) -> None:
        self.file = file
        self._blocks = collections.deque[tuple[float, Fingerprint, Block]]()

    def add(self, before: Fingerprint, block: Block) -> None:
        self._blocks.append((time.monotonic(), before.copy(), block))
        while (
            len(self._blocks) > 1 and self._blocks[1][1].position + _RECENT_BYTES < before.position
        ):
            self._blocks.popleft()

    def expire(self) -> None:
        while self._blocks and self._blocks[0][0] + _RECENT_SECONDS < time.monotonic():
            self._blocks.popleft()

    def has(self, mark: Mark) -> bool:
        return any(
            0 < mark.end - before.position <= len(block.data)
            and before.mark_within(block, mark.end) == mark
            for _, before, block in self._blocks
        )


class Reading:
    """Mail is checked message by message, and other records against `lineage`, if there is one."""

    def __init__(self, sink: Sink, name: str, lineage: Lineage | None = None) -> None:
        self._sink, self._writer, self.name = sink, sink.writer, name
        self._origin, self._mail_keys = sink.origin(name), MailKeys(name)
        self.text = Fingerprint()
        self.records = self.skipped = 0
        self.recent: Recent | None = None
        self._mail_key = ""
        self._unclaimed: tuple[str, int] | None = None  # a segment, and where its run began
        self._told_of_waiting = False
        self.continue_in(lineage)

    def continue_in(self, lineage: Lineage | None) -> None:
        self.lineage = lineage
        self._file = lineage.file if lineage else ""
        self._covered: list[Run] = []
        self._covered_at: tuple[int, int] | None = None

    @property
    def superseded(self) -> bool:
        """Whether another file has been found to continue this one."""
        return self.lineage is not None and self.lineage.file != self._file

    def fork(self, path: str = "") -> None:
        """Go on in a lineage of its own, which keeps the claims on what has been read so far."""
        if self.lineage:
            journal, claims = self._writer.journal, self.lineage.claims.values()
            file = "" if self._file in journal.by_file else self._file
            self.continue_in(
                journal.begin(path, path, file, list(clipped(claims, self.text.mark())))
            )

    def feed(self, block: Block) -> None:
        block.first.origin = self._origin
        try:
            if is_mail(block.first):
                self._feed_mail(block)
            else:
                self._feed_text(block)
        except LimitError as error:
            raise LimitError(f"{self._label}: {error}") from None
        finally:
            self.settle()
            self._writer.release()

    @property
    def _label(self) -> str:
        return "standard input" if self.name == STDIN else self.name

    def _waiting(self) -> None:
        if self._sink.stopping() and self._told_of_waiting:
            raise Stopped
        if not self._told_of_waiting:
            self._sink.notify(f"{self._label}: waiting for another ingest of the same records")
            self._told_of_waiting = True

    def _feed_mail(self, block: Block) -> None:
        for record in block.records():
            self._mail_key = self._mail_keys.next(record)
            if not self._writer.holds_mail(self._mail_key):
                self._writer.lock(MAIL_LOCK, self._waiting)
            if self._writer.holds_mail(self._mail_key):
                self.records += 1
                self.skipped += 1
            else:
                self._writer.add_from(self, Block.of(record))

    def _contradicts(self, block: Block, mark: Mark) -> bool:
        ends_here = 0 < mark.end - self.text.position <= len(block.data)
        return ends_here and self.text.mark_within(block, mark.end) != mark

    def _missing(self, block: Block) -> list[tuple[int, int]]:
        if self.superseded:
            self.fork()
        if lineage := self.lineage:
            if self._covered_at != (now := (lineage.revision, self._writer.listings)):
                self._covered, self._covered_at = self._writer.covered(lineage), now
            if lineage.mark and self._contradicts(block, lineage.mark):
                raise Changed
            for mark in [mark for mark in lineage.copies if self._contradicts(block, mark)]:
                self._writer.journal.settle_copy(lineage, mark)  # it was of another text
        return list(uncovered(block, self.text.position, self._covered))

    def _feed_text(self, block: Block) -> None:
        if (missing := self._missing(block)) and self.lineage:
            self._writer.lock(self.lineage.number, self._waiting)
            missing = self._missing(block)
        if self.recent:
            self.recent.add(self.text, block)
        done = 0
        for start, stop in [*missing, (len(block.ends), len(block.ends))]:
            if done < start:
                self.settle()
                self.text.update(
                    block.data[block.start(done) : block.start(start)], block.first.context
                )
                self.records += start - done
                self.skipped += start - done
            if start < stop:
                new = block.cut(start, stop)
                if self.lineage:
                    self._writer.check_for_repeats(self.lineage, new, self.text.position)
                self._writer.add_from(self, new)
            done = stop

    def placed(self, segment: str, block: Block) -> None:
        self.records += len(block.ends)
        if is_mail(block.first):
            self._writer.claim_mail(segment, self._mail_key)
        else:
            if self._unclaimed and self._unclaimed[0] != segment:
                self.settle()
            self._unclaimed = self._unclaimed or (segment, self.text.position)
            self.text.update(block.data, block.first.context)

    def settle(self) -> None:
        if self._unclaimed and (lineage := self.lineage):
            (segment, start), self._unclaimed = self._unclaimed, None
            mark = self.text.mark()
            self._writer.claim(lineage, Claim(segment, mark, [(start, mark.end)]))
            self._covered_at = (lineage.revision, self._writer.listings)  # all of it lies behind
