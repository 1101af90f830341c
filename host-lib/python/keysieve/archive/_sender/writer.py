"""A writer that claims each segment in the journal before it stores it.

While it holds unsealed records of a lineage, it holds that lineage's lock for its store. Another
sender with the same records waits for the lock, and then finds them claimed.
"""

import time
from collections import defaultdict
from collections.abc import Callable
from typing import Protocol

from keysieve.archive._batch import Batch
from keysieve.archive._sender.claims import Claim, Run, merged, uncovered
from keysieve.archive._sender.journal import LOCKS_PER_NAME, Journal, Lineage, first_lock
from keysieve.archive._writer import Writer
from keysieve.archive.store import Store
from keysieve.readers import Block, Notify

MAIL_LOCK = 0  # the others are the numbers of lineages
_RETRY_SECONDS = 0.05


class Source(Protocol):
    def placed(self, segment: str, block: Block) -> None:
        """These records will be in that segment."""

    def settle(self) -> None:
        """Tell the journal of all that has been placed."""


class JournaledWriter(Writer):
    journal: Journal
    waiting_since: float | None = None  # when the oldest unsealed record came
    _source: Source | None = None
    _lock_in_use: int | None = None

    def attach(self, journal: Journal, store: Store | None, notify: Notify, *, again: bool) -> None:
        """A dry run has no store of its own, and consults `store` if there is one."""
        store = self._store or store
        self.journal, self._target, self._again, self._notify = journal, store, again, notify
        self.location = store.location if store else ""
        self._identity = store.identity(notify) if store else ""
        self._first_lock = first_lock(self._identity)
        self._locks: set[int] = set()
        self._own: set[str] = set()  # segments of this run, sealed or not
        self._lineages: dict[str, set[Lineage]] = defaultdict(set)  # by unsealed segment
        self._mail_keys: dict[str, list[str]] = defaultdict(list)  # likewise
        self.listings = self._mail_checked = 0
        self._told_of_repeats = False
        self._list()

    # ---- What the store holds ----

    def _list(self) -> None:
        self._settled = set(self.journal.stored)  # segments on which this listing is the last word
        self._present: set[str] = set()
        self._partial: set[str] = set()  # segments for some of the recipients, but not for all
        if self._target and not self._again:
            keys = [key.key_id for key in self.recipients]
            for segment in self._target.segments().segments:
                if all(map(segment.sealed_for, keys)):
                    self._present.update((segment.id, *segment.replaces))
                elif any(map(segment.sealed_for, keys)):
                    self._partial.update((segment.id, *segment.replaces))
            self._present.update(self._target.pruned())
        partial_mail = (keys for segment, keys in self.journal.mail if segment in self._partial)
        self._partial_mail = set[str]().union(*partial_mail)
        self._mail: set[str] = set()
        self._mail_entries = 0
        self.listings += 1

    def holds(self, segment: str) -> bool:
        return not self._again and (segment in self._present or segment in self._own)

    def covered(self, lineage: Lineage) -> list[Run]:
        held = (claim for claim in lineage.claims.values() if self.holds(claim.segment))
        return merged(run for claim in held for run in claim.runs)

    def holds_mail(self, key: str) -> bool:
        for segment, keys in self.journal.mail[self._mail_entries :]:
            if self.holds(segment):
                self._mail.update(keys)
        self._mail_entries = len(self.journal.mail)
        return key in self._mail

    def check_for_repeats(self, lineage: Lineage, block: Block, position: int) -> None:
        """Warn if some recipients already have any of these records, which are to be stored."""
        if self._partial and not self._told_of_repeats:
            held = (claim for claim in lineage.claims.values() if claim.segment in self._partial)
            runs = merged(run for claim in held for run in claim.runs)
            if list(uncovered(block, position, runs)) != [(0, len(block.ends))]:
                self._tell_of_repeats()

    def _tell_of_repeats(self) -> None:
        if not self._told_of_repeats:
            self._told_of_repeats = True
            self._notify(
                "warning: records that only some of these keys had are stored again, deleted ones "
                "too, so those keys will find them twice. "
                "`reindex --to` adds a recipient without that"
            )

    # ---- Locks ----

    def lock(self, number: int, while_waiting: Callable[[], None]) -> None:
        """Afterwards, all that other senders have stored under this lock is known."""
        if number in self._locks or not self._store or self._again:
            self._lock_in_use = number
            return
        self._lock_in_use = None
        while not self.journal.try_lock(self._first_lock + number):
            self.flush()  # so that no two senders wait for each other
            while_waiting()
            time.sleep(_RETRY_SECONDS)
        self._locks.add(number)
        self._lock_in_use = number
        if number == MAIL_LOCK:
            segments = {segment for segment, _ in self.journal.mail[self._mail_checked :]}
            self._mail_checked = len(self.journal.mail)
        else:
            segments = set(self.journal.lineages[number].claims)
        unknown = segments - self._settled - self._present - self._own
        if any(self.journal.bound_for[segment] == self._identity for segment in unknown):
            settled = self._settled | unknown
            self._store.identity(self._notify)  # outlasts a server's restart
            self._list()
            self._settled |= settled

    def release(self) -> None:
        """The last lock is needed no longer than its records stay unsealed."""
        self._lock_in_use = None
        if not self.pending:
            self._unlock()

    def _unlock(self) -> None:
        if self._locks:
            kept = LOCKS_PER_NAME if self._lock_in_use is None else self._lock_in_use
            self.journal.unlock(self._first_lock, kept)
            self.journal.unlock(self._first_lock + kept + 1, max(LOCKS_PER_NAME - kept - 1, 0))
            self._locks &= {kept}

    # ---- Adding ----

    def add_from(self, source: Source, block: Block) -> None:
        self._source = source
        try:
            self.add_block(block)
        finally:
            self._source = None

    def _placed(self, batch: Batch, block: Block) -> None:
        if self.waiting_since is None:
            self.waiting_since = time.monotonic()
        self._own.add(batch.id)
        if self._source:
            self._source.placed(batch.id, block)

    def claim(self, lineage: Lineage, claim: Claim) -> None:
        self.journal.note(lineage, claim)
        self._lineages[claim.segment].add(lineage)

    def claim_mail(self, segment: str, key: str) -> None:
        if key in self._partial_mail:
            self._tell_of_repeats()
        self._mail_keys[segment].append(key)
        if not self._again:
            self._mail.add(key)

    def _storing(self, batch: Batch) -> None:
        claims = [(lineage, lineage.claims[batch.id]) for lineage in self._lineages[batch.id]]
        if claims or self._mail_keys[batch.id]:
            self.journal.claim(batch.id, self._identity, claims, self._mail_keys[batch.id])
            self.journal.sync()

    def _stored(self, batch: Batch) -> None:
        if batch.id in self.journal.bound_for:
            self.journal.confirm(batch.id)

    def flush(self) -> None:
        if self._source:
            self._source.settle()
        super().flush()
        self._lineages.clear()
        self._mail_keys.clear()
        self.waiting_since = None
        self._unlock()
