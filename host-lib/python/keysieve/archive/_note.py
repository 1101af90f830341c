"""What is sealed besides each record's bytes: its stamp, context, origin, line and time.

Each record begins with a prefix of five numbers, and the segment's note says what they mean. Format
2 stores each number as its distance from the least in the segment, in as few bytes as the largest
needs. Stamps and lines count up with the records, so a file that is read in order costs no byte for
them. All prefixes of a segment have one length, which therefore tells nothing about any one record.
"""

import itertools
import json
import struct
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from _keysieve.spec.archive import NOTE_ALIGNMENT, RECORD
from keysieve.keywords import Policy
from keysieve.readers import Origin, Record

NO_TIME = -(2**63)
_TIMES = range(-62_135_596_800, 253_402_300_800)  # the years 1 to 9999; any other time is unknown
_STAMPS = range(2**64)
_MAX_WIDTH = 16
_PREFIX_1 = struct.Struct("<" + "".join({4: "I", 8: "Q"}[n] for _, n in RECORD.fields.values()))


class _Column(NamedTuple):
    """One number of the prefix is `base` plus the value of `width` bytes."""

    base: int
    width: int

    @classmethod
    def spanning(cls, least: int, greatest: int) -> "_Column":
        return cls(least, ((greatest - least).bit_length() + 7) // 8)


class _Run(NamedTuple):
    """The numbers, other than the time, that some neighbouring records share."""

    stamp: int  # less the record's index
    context: int
    origin: int
    line: int  # less the record's index and the origin's offset


def origin_bytes(origin: Origin | None) -> int:
    """About what it adds to a note."""
    return len(json.dumps([origin.name, origin.tags])) if origin else 0


class NoteWriter:
    """Gathers the facts of a segment's records, in their order."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._contexts: dict[bytes, int] = defaultdict(itertools.count().__next__)
        # By origin and whether it has lines: its number, and its first line less that one's index.
        self._origins: dict[tuple[Origin | None, bool], tuple[int, int | None]] = {}
        self._runs: list[_Run] = []
        self._run_starts: list[int] = []
        self._last: tuple[object, ...] = ()
        self._times = array("q")
        self.size = 0  # of the contexts and origins

    def add(self, record: Record, stamp: int) -> None:
        self._continue(record, stamp)
        time = record.time
        self._times.append(time if time is not None and time in _TIMES else NO_TIME)

    def add_lines(self, first: Record, stamp: int, count: int, times: Sequence[int] | None) -> None:
        """Records like `first`, whose stamps and lines count up from its own."""
        if times is not None and len(times) != count:
            raise ValueError(f"{len(times)} times for {count} records")
        if count:
            self._continue(first, stamp)
            self._times.extend(array("q", [NO_TIME]) * count if times is None else times)

    def _continue(self, record: Record, stamp: int) -> None:
        """Begin a run with this record, unless it belongs to the last."""
        index = len(self._times)
        line = None if record.line is None else record.line - index
        if (facts := (stamp - index, record.context, record.origin, line)) == self._last:
            return
        self._last = facts
        if record.context not in self._contexts:
            self.size += len(record.context)
        if (key := (record.origin, line is not None)) not in self._origins:
            self._origins[key] = (len(self._origins), line)
            self.size += origin_bytes(record.origin)
        origin, offset = self._origins[key]
        context = self._contexts[record.context]
        self._runs.append(_Run(stamp - index, context, origin, (line or 0) - (offset or 0)))
        self._run_starts.append(index)

    def _spans(self) -> Iterator[tuple[_Run, range]]:
        bounds = itertools.pairwise([*self._run_starts, len(self._times)])
        return zip(self._runs, itertools.starmap(range, bounds), strict=True)

    def _time_column(self) -> tuple[_Column, "array[int]"]:
        """With each record's value in it, which is 0 for no time."""
        times = self._times
        least, greatest = min(times, default=NO_TIME), max(times, default=NO_TIME)
        if least in _TIMES and greatest in _TIMES:
            base = least - 1
            return _Column.spanning(base, greatest), array("q", [time - base for time in times])
        if greatest == NO_TIME or not (known := set(filter(_TIMES.__contains__, times))):
            return _Column(0, 0), array("q")
        base = min(known) - 1
        values = array("q", [time - base if time in known else 0 for time in times])
        return _Column.spanning(base, max(known)), values

    def _stored_origins(self) -> list[list[object]]:
        starts: dict[int, int] = {}
        stops: dict[int, int] = {}
        for run, indexes in self._spans():
            starts.setdefault(run.origin, indexes.start)
            stops[run.origin] = indexes.stop
        return [
            [origin and origin.name, origin.tags if origin else [], offset, starts[n], stops[n]]
            for (origin, _), (n, offset) in self._origins.items()
        ]

    def finish(self, segment_format: int) -> tuple[bytes, bytes | bytearray]:
        """The note, and the records' prefixes end to end."""
        texts = [part.decode("latin-1") for part in (self._policy.to_bytes(), *self._contexts)]
        if segment_format == 1:
            pack, spans = _PREFIX_1.pack, self._spans()
            packed = [pack(run.stamp + i, run.context) for run, indexes in spans for i in indexes]
            return json.dumps(texts).encode(), b"".join(packed)

        numbers = zip(*(self._runs or [_Run(0, 0, 0, 0)]), strict=True)
        columns = [_Column.spanning(min(values), max(values)) for values in numbers]
        time_column, times = self._time_column()
        prefixes = bytearray()
        for run, indexes in self._spans():
            pairs = zip(run, columns, strict=True)
            shared = b"".join((n - base).to_bytes(width, "little") for n, (base, width) in pairs)
            prefixes += (shared + bytes(time_column.width)) * len(indexes)
        start, time_bytes = sum(column.width for column in columns), times.tobytes()
        for byte in range(time_column.width):
            place = slice(start + byte, None, start + time_column.width)
            prefixes[place] = time_bytes[byte :: times.itemsize]
        origins = self._stored_origins()
        members = {"policy": texts[0], "contexts": texts[1:], "origins": origins}
        note = json.dumps(members | {"columns": [*columns, time_column]}).encode()
        return note + b" " * (-len(note) % NOTE_ALIGNMENT), prefixes


class _Source(NamedTuple):
    origin: Origin | None
    offset: int | None  # of its lines, if it has any
    indexes: range  # from its first record to its last


def _source(stored: Any) -> _Source:
    match stored:
        case [str() | None as name, list(tags), int() | None as offset, int(start), int(stop)] if (
            all(isinstance(tag, list) and list(map(type, tag)) == [str, str] for tag in tags)
        ):
            origin = None if name is None else Origin(name, tuple(map(tuple, tags)))
            return _Source(origin, offset, range(start, stop))
    raise ValueError("not an origin")


def _column(stored: Any) -> _Column:
    match stored:
        case [int(base), int(width)] if 0 <= width <= _MAX_WIDTH:
            return _Column(base, width)
    raise ValueError("not a column")


class Note:
    """A segment's note, unsealed. Its sender is not trusted: what is wrong raises `ValueError`."""

    def __init__(self, stored: bytes, segment_format: int, records: int) -> None:
        self._columns: list[_Column] = []
        self._contexts: list[bytes] = []
        self.sources: list[_Source] = []
        try:
            note = json.loads(stored)
            if segment_format > 1:
                self._columns = list(map(_column, note["columns"]))
                self.sources = list(map(_source, note["origins"]))
                if len(self._columns) != len(_Run._fields) + 1:
                    raise ValueError("the wrong number of columns")
                if not all(0 <= s.indexes.start < s.indexes.stop <= records for s in self.sources):
                    raise ValueError("an origin's records are not in the segment")
                note = [note["policy"], *note["contexts"]]
            policy, *self._contexts = [part.encode("latin-1") for part in note]
        except (TypeError, AttributeError, KeyError, RecursionError) as error:
            raise ValueError(error) from None
        self.policy = Policy.from_bytes(policy)
        self._prefix_bytes = sum(c.width for c in self._columns) if self._columns else RECORD.size

    def record(self, index: int, plain: bytes) -> tuple[int, Record]:
        """An unsealed record, and its stamp."""
        if len(plain) < self._prefix_bytes:
            raise ValueError("no prefix")
        data = plain[self._prefix_bytes :]
        if not self._columns:
            stamp, context = _PREFIX_1.unpack_from(plain)
            return stamp, Record(data, self._context(context))
        numbers, at = [], 0
        for base, width in self._columns:
            numbers.append(base + int.from_bytes(plain[at : at + width], "little"))
            at += width
        stamp, context, source, line, time = numbers
        stamp += index
        if not 0 <= source < len(self.sources) or stamp not in _STAMPS:
            raise ValueError("no such origin or stamp")
        origin, offset, _ = self.sources[source]
        record = Record(data, self._context(context), origin=origin)
        if offset is not None:
            record.line = line + offset + index
        if time != self._columns[-1].base and time in _TIMES:
            record.time = time
        return stamp, record

    @property
    def has_mail(self) -> bool:
        return any(Record(b"", context).is_mail for context in self._contexts)

    def _context(self, number: int) -> bytes:
        if not 0 <= number < len(self._contexts):
            raise ValueError("no such context")
        return self._contexts[number]
