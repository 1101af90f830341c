"""Rewriting segments: to drop deleted records, merge small ones, repair an index or change keys."""

import datetime
import functools
import operator
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from _keysieve.spec.archive import Epochs
from keysieve._files import StrPath
from keysieve.archive import _epochs, _writer
from keysieve.archive._batch import (
    SEGMENT_FORMAT,
    Batch,
    check_recipients,
    check_segment_format,
    first_stamp,
    policy_for_format,
    second_after,
)
from keysieve.archive._note import origin_bytes
from keysieve.archive._segment import reason_for
from keysieve.archive._unseal import Unsealer, fetched
from keysieve.archive.errors import ConflictError, DamagedError, NotFoundError
from keysieve.archive.keys import PublicKey, SecretKey
from keysieve.archive.store import Damage, Progress, SegmentInfo, Store, open_store
from keysieve.device import Device
from keysieve.keywords import LimitError, Policy, Rules
from keysieve.readers import InputError, Record

_MERGED_SEGMENTS = 4096  # at a time
_CONTEXT_WEIGHT = _writer.SEGMENT_BYTES // _writer.SEGMENT_CONTEXT_BYTES
_SEGMENT_FAULTS = (DamagedError, NotFoundError, ConflictError, InputError, LimitError)


@dataclass
class ReindexReport:
    read: int = 0  # segments
    written: int = 0
    dropped: int = 0  # deleted records
    bytes_before: int = 0
    bytes_after: int = 0
    other_keys: int = 0  # segments that the key cannot open
    failed: list[Damage] = field(default_factory=list)  # segments left as they were
    upgraded: int = 0  # of the segments read, those that had an older format
    tidied: int = 0  # replaced segments that an interrupted run had left
    downgraded: int = 0  # of the segments read, those that had a newer format


class _Old(NamedTuple):
    info: SegmentInfo
    stale: bool  # worth rewriting even alone


class _Kind(NamedTuple):
    """Only segments of one kind are merged."""

    epoch: int
    policy: Policy


_Stamped = tuple[int, Record]


class _Group:
    """Segments that will become one."""

    def __init__(self) -> None:
        self.members: list[_Old] = []
        self.records: list[_Stamped] = []
        self.newest = 0
        self._keywords: set[bytes] = set()
        self._live = self._entries = self._bytes = self._keyword_count = 0

    def fits(self, info: SegmentInfo, segment_records: int) -> bool:
        index = info.recipients[0]
        return not self.members or (
            len(self.members) < _MERGED_SEGMENTS
            and self._live + info.records - info.deleted <= segment_records
            and self._entries + index.entries <= _writer.SEGMENT_ENTRIES
            and self._keyword_count + index.keywords <= _writer.SEGMENT_KEYWORDS
            and self._bytes < _writer.SEGMENT_BYTES
        )

    def count(self, old: _Old) -> None:
        """By what its envelope says."""
        self.members.append(old)
        self._live += old.info.records - old.info.deleted
        self._entries += old.info.recipients[0].entries
        self._keyword_count += old.info.recipients[0].keywords

    def take(self, old: _Old, records: list[_Stamped], policy: Policy) -> None:
        keywords: set[bytes] = set()
        for _, record in records:
            keywords |= policy.keywords(record) | policy.shared_keywords(record.origin)
        self.count(old)
        self.records += records
        self._keywords |= keywords
        self._keyword_count = len(self._keywords)
        self._bytes += sum(len(record.data) for _, record in records)
        noted = sum(map(len, {record.context for _, record in records}))
        noted += sum(map(origin_bytes, {record.origin for _, record in records}))
        self._bytes += noted * _CONTEXT_WEIGHT
        last_stamp = max((stamp for stamp, _ in records), default=first_stamp(old.info.id))
        self.newest = max(self.newest, old.info.newest or second_after(last_stamp))


def _new_epoch(info: SegmentInfo, epochs: Epochs) -> int:
    day = _epochs.from_text(info.epoch)
    if not day:
        ingested = datetime.datetime.fromtimestamp(first_stamp(info.id) // 10**9, datetime.UTC)
        day = _epochs.number(ingested)
    if epochs == Epochs.DAY and not day % 100:
        raise ConflictError("its epoch is a month, which a key with daily epochs cannot take")
    return _epochs.containing(day, epochs)


@dataclass
class _Reindex:
    key: SecretKey
    store: Store
    recipients: list[PublicKey]
    segment_records: int
    segment_format: int
    rules: Rules | None
    device: Device | None
    report: ReindexReport

    def _rules_for(self, old: Policy, info: SegmentInfo) -> Rules:
        """Unless others are asked for, a segment keeps its rules until its format changes."""
        if self.segment_format == 1:
            return Rules.FIRST
        if self.rules is not None:
            return self.rules
        return old.rules if info.format == self.segment_format else Policy().rules

    def classify(
        self, info: SegmentInfo, policy: Policy | None, moving: bool, sound: bool
    ) -> tuple[_Kind, _Old]:
        holders = {recipient.key_id for recipient in info.recipients}
        if len(holders) > 1 and not moving:
            raise ConflictError("it has other recipients too: name all who keep it with --to")
        old_policy = Unsealer(self.key, self.store, info.id).policy
        epochs = max(key._epochs for key in self.recipients)
        policy = replace(policy or old_policy, rules=self._rules_for(old_policy, info))
        kind = _Kind(_new_epoch(info, epochs), policy)
        changed = kind.policy != old_policy or holders != {key.key_id for key in self.recipients}
        changed |= info.format != self.segment_format
        return kind, _Old(info, changed or not sound or info.deleted > 0)

    def _read(self, info: SegmentInfo) -> list[_Stamped]:
        unsealer = Unsealer(self.key, self.store, info.id)
        sealed = fetched(self.store.fetch, info.id, range(info.records))
        return [unsealer.open(index, data) for index, data in sealed if data]

    def rewrite(self, kind: _Kind, segments: Sequence[_Old]) -> Iterator[SegmentInfo]:
        """Merges neighbours while they fit. Yields each segment as it is taken up."""
        group = _Group()
        for old, following in zip(segments, [*segments[1:], None], strict=True):
            yield old.info
            if not group.fits(old.info, self.segment_records):
                self._replace(kind, group)
                group = _Group()
            if not group.members and not old.stale:  # spare a full segment the reading
                alone = _Group()
                alone.count(old)
                if not following or not alone.fits(following.info, self.segment_records):
                    continue
            try:
                group.take(old, self._read(old.info), kind.policy)
            except _SEGMENT_FAULTS as error:
                self.report.failed.append(Damage(old.info.id, reason_for(error)))
        self._replace(kind, group)

    def _replace(self, kind: _Kind, group: _Group) -> None:
        if len(group.members) < 2 and not any(old.stale for old in group.members):
            return
        infos = [old.info for old in group.members]
        batch = Batch(
            kind.policy, kind.epoch, first_stamp(infos[0].id), self.segment_format, group.newest
        )
        for stamp, record in sorted(group.records, key=operator.itemgetter(0)):
            shared = kind.policy.shared_keywords(record.origin)
            batch.add(record, kind.policy.keywords(record) | shared, stamp)
        replaced = [name for info in infos for name in (info.id, *info.replaces)]
        fill = functools.partial(batch.write, self.recipients, self.device, replaced)
        try:
            new = self.store.write(fill, {info.id: info.checksum for info in infos})
        except ConflictError as error:
            self.report.failed += [Damage(info.id, str(error)) for info in infos]
            return
        self.report.read += len(infos)
        self.report.written += 1
        self.report.upgraded += sum(info.format < new.format for info in infos)
        self.report.downgraded += sum(info.format > new.format for info in infos)
        self.report.dropped += sum(info.deleted for info in infos)
        self.report.bytes_before += sum(info.size for info in infos)
        self.report.bytes_after += new.size


def reindex(
    key: SecretKey,
    store: Store | StrPath,
    *,
    recipients: Iterable[PublicKey] | None = None,
    policy: Policy | None = None,
    rules: Rules | None = None,
    segment_records: int = _writer.SEGMENT_RECORDS,
    segment_format: int = SEGMENT_FORMAT,
    device: Device | None = None,
    progress: Progress | None = None,
) -> ReindexReport:
    """Rewrite those of the key's segments that gain by it. Their records get new ids.

    `recipients` are all who shall hold them afterwards; by default the key alone. Without a
    `policy`, each keeps its own limits. It keeps its rules too, unless `rules` are given or the
    policy's are not the default. Segments of another format than `segment_format` are rewritten.
    Every step is atomic, so a run may be interrupted and repeated.
    """
    store, report = open_store(store), ReindexReport()
    keys = check_recipients([key.public_key] if recipients is None else recipients)
    _writer.check_segment_records(segment_records)
    store.require_format(check_segment_format(segment_format))
    if rules is None and policy and policy.rules is not Policy().rules:
        rules = policy.rules
    if rules is not None:
        rules = policy_for_format(Policy(rules=rules), segment_format).rules
    job = _Reindex(key, store, keys, segment_records, segment_format, rules, device, report)
    report.tidied = store.tidy()
    listing = store.segments()
    report.failed += listing.damaged
    own = [info for info in listing.segments if info.sealed_for(key.public_key.key_id)]
    report.other_keys = len(listing.segments) - len(own)
    unsound = {damage.segment for damage in store.verify([info.id for info in own]).damaged}
    kinds: dict[_Kind, list[_Old]] = defaultdict(list)
    for info in own:
        try:
            kind, old = job.classify(info, policy, recipients is not None, info.id not in unsound)
            kinds[kind].append(old)
        except _SEGMENT_FAULTS as error:
            report.failed.append(Damage(info.id, reason_for(error)))
    done, total = 0, sum(info.size for info in own)
    for kind, segments in kinds.items():
        for info in job.rewrite(kind, segments):
            if progress:
                progress(done, total)
            done += info.size
    return report
