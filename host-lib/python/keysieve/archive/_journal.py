"""The sender's memory of what it has put in a store, so that no record goes in twice.

Before a segment is written, the journal gets a *claim* for each file in it: "the segment holds
these records of the file whose first `end` records have this digest". A claim counts only while the
store has the segment, so a crash at any moment leaves the two in agreement, and only if the digest
still matches, so a file that has been replaced is read anew.
"""

import hashlib
import itertools
import json
import os
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from keysieve._files import StrPath, sync_folder
from keysieve.archive.store import Store
from keysieve.errors import KeysieveError
from keysieve.readers import Record

_VERSION = 1
_DIGITS = 32
_MAILDIR_MESSAGE = re.compile(r"(.*)/(?:cur|new)/([^/:]+)(?::2,[^/]*)?", re.DOTALL)
_ROTATED = re.compile(r"(\.[0-9]{1,3}|-[0-9]{8,10})(\.gz|\.bz2|\.xz)?\Z")  # as logrotate names it


class Claim(NamedTuple):
    source: str
    end: int
    digest: str
    runs: list[tuple[int, int]]  # of positions in the file: from the first, up to the second


def default_folder() -> Path:
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return Path(state, "keysieve", "journal")


def _runs(positions: Iterable[int]) -> list[tuple[int, int]]:
    runs: list[tuple[int, int]] = []
    for position in positions:
        start = runs.pop()[0] if runs and runs[-1][1] == position else position
        runs.append((start, position + 1))
    return runs


def _line(record: Record) -> bytes:
    """The same once a last line has been given its ending."""
    return record.data.rstrip(b"\r\n") + b"\n"


def rotations(path: str) -> list[str]:
    """The files that logrotate has made of this one, newest first."""
    folder, name = os.path.split(os.path.realpath(path))
    try:
        with os.scandir(folder) as entries:
            found = [
                (entry.stat().st_mtime_ns, entry.path)
                for entry in entries
                if entry.name != name and _ROTATED.sub("", entry.name) == name and entry.is_file()
            ]
    except PermissionError:  # a folder may let its files be read, and not listed
        return []
    # Where times are equal, a lower number is newer.
    return [path for _, path in sorted(found, key=lambda file: (-file[0], len(file[1]), file[1]))]


class Source:
    """One reading of a file, known by its name and its first record."""

    def __init__(self, path: str, known: Mapping[str, Sequence[Claim]]) -> None:
        name = path if path == "-" else os.path.realpath(path)
        if message := _MAILDIR_MESSAGE.fullmatch(name):  # being read moves and renames it
            name = f"{message[1]}//{message[2]}"
        else:
            name = _ROTATED.sub("", name)
        self._name, self._known = os.fsencode(name), known
        self._hash = hashlib.sha256()
        self._before_open_line = (0, "")
        self.id = ""
        self.position = 0  # how many records have been passed on or skipped
        self.skipped = 0

    def _advance(self, record: Record) -> None:
        if not record.data.endswith(b"\n"):
            self._before_open_line = (self.position, self._hash.hexdigest()[:_DIGITS])
        self._hash.update(_line(record))
        self.position += 1

    def _identify(self, first: Record) -> str:
        return hashlib.sha256(self._name + b"\0" + _line(first)).hexdigest()[:_DIGITS]

    def was_begun(self, first: Record | None) -> bool:
        """Whether the store has records of the file that starts so."""
        return first is not None and self._identify(first) in self._known

    def unseen(self, records: Iterable[Record | None]) -> Iterator[Record | None]:
        """The records that the store lacks. None, for "no more yet", is passed on."""
        records = iter(records)
        for first in records:
            if first is not None:
                self.id = self._identify(first)
                records = itertools.chain([first], records)
                yield from self._unclaimed(records, self._known.get(self.id, ()))
                break
            yield None
        for record in records:
            if record is not None:
                self._advance(record)
            yield record

    def _unclaimed(
        self, records: Iterator[Record | None], claims: Sequence[Claim]
    ) -> Iterator[Record]:
        """Reads until every claim is settled, holding back the records that one may cover."""
        claims = sorted(claims, key=lambda claim: claim.end, reverse=True)
        earliest = list(itertools.accumulate((claim.runs[0][0] for claim in claims), min))
        ahead, waiting, held = hashlib.sha256(), deque[Record](), set[int]()
        while claims:
            if (record := next(records, None)) is None:
                claims.clear()
            else:
                ahead.update(_line(record))
                waiting.append(record)
            while claims and claims[-1].end <= self.position + len(waiting):
                claim = claims.pop()
                if claim.digest == ahead.hexdigest()[:_DIGITS]:
                    held.update(*itertools.starmap(range, claim.runs))
            while waiting and (not claims or self.position < earliest[len(claims) - 1]):
                self._advance(record := waiting.popleft())
                if self.position - 1 in held:
                    held.remove(self.position - 1)
                    self.skipped += 1
                else:
                    yield record

    def claims(self, positions: Sequence[int]) -> Iterator[Claim]:
        """A last line that may yet grow gets a claim of its own, so as not to spoil the others'."""
        end, digest = self._before_open_line
        if digest and end == self.position - 1:
            if settled := [position for position in positions if position < end]:
                yield Claim(self.id, end, digest, _runs(settled))
            positions = positions[len(settled) :]
        if positions:
            yield Claim(self.id, self.position, self._hash.hexdigest()[:_DIGITS], _runs(positions))


class Journal:
    """A file of JSON lines for one store. Several writers may share it."""

    def __init__(self, folder: StrPath, store: Store) -> None:
        name = hashlib.sha256(os.fsencode(store.location)).hexdigest()
        self._path, self._store = Path(folder, f"{name[:_DIGITS]}.journal"), store

    def claims(self, key_ids: Sequence[str]) -> dict[str, list[Claim]]:
        """By source, those whose records the store holds for all these keys."""
        known: dict[str, list[Claim]] = defaultdict(list)
        if not self._path.exists():
            return known
        segments = [s for s in self._store.segments().segments if all(map(s.sealed_for, key_ids))]
        present = {name for segment in segments for name in (segment.id, *segment.replaces)}
        with self._path.open("rb") as file:
            for line in filter(bytes.strip, file):
                try:
                    entry = json.loads(line)
                except ValueError:
                    continue  # torn by a crash, so its segment was never written
                self._replay(entry, present, known)
        return known

    def _replay(self, entry: object, present: set[str], known: dict[str, list[Claim]]) -> None:
        match entry:
            case [version, "segment", str(segment), list(claims)] if version == _VERSION:
                for claim in itertools.starmap(Claim, claims if segment in present else ()):
                    known[claim.source].append(claim)
            case [version, "forget", str(source)] if version == _VERSION:
                known.pop(source, None)
            case _:
                raise KeysieveError(f"{self._path}: damaged, or written by a later release")

    def claim(self, segment: str, positions: Mapping[Source, Sequence[int]]) -> None:
        claims = [claim for source, own in positions.items() for claim in source.claims(own)]
        self._append([_VERSION, "segment", segment, claims])

    def forget(self, source: Source) -> None:
        self._append([_VERSION, "forget", source.id])

    def _append(self, entry: object) -> None:
        line = f"\n{json.dumps(entry, separators=(',', ':'))}\n".encode()
        try:
            missing = [path for path in (self._path, *self._path.parents) if not path.exists()]
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
            with open(os.open(self._path, flags, 0o600), "ab", len(line)) as file:
                file.write(line)
                file.flush()
                os.fsync(file.fileno())
            for path in missing:
                sync_folder(path.parent)
        except OSError as error:
            raise KeysieveError(
                f"{self._path}: {error.strerror} (--journal DIR keeps the journal elsewhere)"
            ) from None
