"""From sealed records back to the owner's plaintext."""

import contextlib
import functools
import itertools
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence

from keysieve._files import StrPath
from keysieve._native import ffi, lib
from keysieve.archive._anonymous import fetch_anonymously
from keysieve.archive._note import Note
from keysieve.archive._segment import SegmentDamagedError, check_sound, describe
from keysieve.archive.errors import DeletedError
from keysieve.archive.ids import RecordId
from keysieve.archive.keys import SecretKey
from keysieve.archive.store import Store, open_store
from keysieve.device import Device
from keysieve.errors import KeysieveError
from keysieve.readers import Origin, Record

Fetch = Callable[[str, Sequence[int]], Sequence[bytes]]

_FETCH_BYTES = 1 << 20  # aimed at, so that records of any size come in sensible numbers
_FETCH_RECORDS = 4096


class Unsealer:
    """Opens the records of one segment. Its sender need not be trusted."""

    def __init__(self, key: SecretKey, store: Store, segment: str) -> None:
        envelope, out = store.envelope(segment), ffi.new("ks_unsealer **")
        status = lib.ks_unsealer_new(out, key._handle, envelope, len(envelope))
        if status == lib.KS_ERR_KEY_MISMATCH:
            raise KeysieveError(f"segment {segment} is not sealed for key {key.public_key.key_id}")
        check_sound(status, segment)
        self._handle = ffi.gc(out[0], lib.ks_unsealer_free)
        self.info = describe(lib.ks_unsealer_describe(self._handle))
        if self.info.id != segment:
            raise SegmentDamagedError(segment, "the store gave another segment's envelope")
        note = lib.ks_unsealer_note(self._handle)
        try:
            stored = ffi.buffer(note.data, note.size)[:]
            self._note = Note(stored, self.info.format, self.info.records)
        except (ValueError, KeysieveError):
            raise SegmentDamagedError(segment, "its note is malformed") from None
        self.policy = self._note.policy

    @property
    def origins(self) -> tuple[Origin, ...]:
        return tuple({origin: None for origin, _, _ in self.runs() if origin})

    @property
    def has_mail(self) -> bool:
        return self._note.has_mail

    def runs(self) -> list[tuple[Origin | None, int, int]]:
        """Each origin, its first record's index, and how many records reach from there to its last.

        Runs overlap where files were read side by side. Format 1 has none.
        """
        return [(s.origin, s.indexes.start, len(s.indexes)) for s in self._note.sources]

    def open(self, index: int, sealed: bytes) -> tuple[int, Record]:
        """A record, and its stamp."""
        size = len(sealed) - lib.KS_SEGMENT_SEAL_BYTES
        if size >= 0:
            plain = ffi.new("uint8_t[]", size + 1)
            if lib.ks_unseal(self._handle, index, sealed, len(sealed), plain, size) == lib.KS_OK:
                with contextlib.suppress(ValueError):
                    return self._note.record(index, ffi.buffer(plain, size)[:])
        raise SegmentDamagedError(f"{self.info.id}, record {index}", "it does not decrypt")


def fetched(fetch: Fetch, segment: str, indexes: Iterable[int]) -> Iterator[tuple[int, bytes]]:
    """Each index with its sealed record, which is empty if deleted."""
    remaining, count = iter(indexes), 16
    while batch := list(itertools.islice(remaining, count)):
        records = fetch(segment, batch)
        yield from zip(batch, records, strict=True)
        mean = sum(map(len, records)) // len(batch) + 1
        count = min(_FETCH_BYTES // mean + 1, 4 * count, _FETCH_RECORDS)


def open_records(
    key: SecretKey,
    store: Store | StrPath,
    ids: Iterable[RecordId],
    *,
    anonymity: int | None = None,
    device: Device | None = None,
    notify: Callable[[str], object] = warnings.warn,
) -> Iterator[Record]:
    """The records, in the order asked.

    With `anonymity`, the store learns of each only a block of at least that many records, and
    answers on `device`. `notify` is told of a segment that has fewer.
    """
    store = open_store(store)
    unsealer = functools.lru_cache(64)(functools.partial(Unsealer, key, store))
    for segment, run in itertools.groupby(ids, lambda record: record.segment):
        opener = unsealer(segment)
        fetch: Fetch = store.fetch
        if anonymity is not None:
            records = opener.info.records
            if records < anonymity:
                notify(f"segment {segment} has only {records} records to hide among")
            fetch = functools.partial(
                fetch_anonymously, store, records=records, k=anonymity, device=device
            )
        for index, sealed in fetched(fetch, segment, (r.number for r in run)):
            if not sealed:
                raise DeletedError(f"record {segment}:{index} has been deleted")
            yield opener.open(index, sealed)[1]
