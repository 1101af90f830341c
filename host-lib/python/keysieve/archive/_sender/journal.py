"""The sender's memory of what it has stored: one file of JSON lines, described in docs/formats.md.

A claim is synced before its segment is written, and counts only in a store that has the segment.
So a crash at any moment leaves the two in agreement, and one journal serves every store, under
whatever name. Senders that share it take locks on single bytes of the file, far beyond its end.
"""

import contextlib
import fcntl
import json
import os
import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from keysieve._files import StrPath, sync_folder
from keysieve.archive._sender.claims import Claim, Mark, digest, merged
from keysieve.errors import KeysieveError

_VERSION = 2
_FLOCK = struct.Struct("hhqqi4x")  # struct flock: type, whence, start, length, pid
_F_OFD_SETLK, _F_OFD_SETLKW = 37, 38  # Linux's. A Python built on an old glibc lacks the names.
_APPENDING = 0  # the lock on the journal itself
LOCKS_PER_NAME = 1 << 32


def default_folder() -> Path:
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return Path(state, "keysieve", "journal")


def first_lock(name: str) -> int:
    """The first of LOCKS_PER_NAME locks that belong to this name."""
    return (int(digest(os.fsencode(name))[:7], 16) + 1) * LOCKS_PER_NAME


@dataclass(eq=False)
class Lineage:
    number: int  # from 1
    path: str = ""  # where it was last seen, without links
    file: str = ""  # that file's identity
    claims: dict[str, Claim] = field(default_factory=dict)  # by segment
    mark: Mark | None = None  # the furthest of the claims'
    copies: set[Mark] = field(default_factory=set)  # the ends of copies that were taken of it
    read_whole: list[Any] | None = None  # the file's state then, and its number of records
    forgotten: bool = False
    revision: int = 0  # rises with every change

    @property
    def end(self) -> int:
        return self.mark.end if self.mark else 0


class Journal:
    """Unless it is `writable`, changes are kept in memory only."""

    def __init__(self, folder: StrPath, *, writable: bool) -> None:
        self.folder, self._writable = Path(folder), writable
        self._path = self.folder / "files.journal"
        self._file: BinaryIO | None = None
        self._offset = 0
        self.lineages: dict[int, Lineage] = {}
        self.by_file: dict[str, Lineage] = {}
        self.by_path: dict[str, Lineage] = {}  # the last to be seen there
        self.by_name: dict[str, set[Lineage]] = defaultdict(set)  # all that ever bore it
        self.by_head: dict[str, set[Lineage]] = defaultdict(set)
        self.mail: list[tuple[str, list[str]]] = []  # segments, and the keys of their messages
        self.bound_for: dict[str, str] = {}  # segment -> the identity of its store
        self.stored: set[str] = set()  # segments that reached their stores
        self.taken_over: set[str] = set()  # claims of version 1
        self.passed_over: dict[str, list[Any]] = {}  # for each follower, files older than it
        self.refresh()

    def close(self) -> None:
        if self._file:
            self._file.close()

    # ---- The file ----

    @contextlib.contextmanager
    def _naming(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise KeysieveError(
                f"{self._path}: {error.strerror} (--journal DIR keeps the journal elsewhere)"
            ) from None

    def _open(self) -> BinaryIO:
        if not self._file:
            flags = os.O_RDWR | os.O_APPEND | os.O_CREAT if self._writable else os.O_RDONLY
            missing = [path for path in (self._path, *self._path.parents) if not path.exists()]
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            self._file = os.fdopen(os.open(self._path, flags, 0o600), "rb")
            for path in missing:
                sync_folder(path.parent)
        return self._file

    def refresh(self) -> None:
        """Take in what other senders have written."""
        with self._naming():
            if not self._file and not self._path.exists():
                return
            file = self._open()
            file.seek(self._offset)
            for line in file:
                if not line.endswith(b"\n"):
                    break
                self._offset += len(line)
                try:
                    entry = json.loads(line)
                except ValueError:
                    continue  # blank, or torn by a crash before its segment was written
                try:
                    self._apply(entry)
                except (ValueError, TypeError, LookupError):
                    message = f"{self._path}: damaged, or written by a later release"
                    raise KeysieveError(message) from None

    def _write(self, *entry: object) -> None:
        """The caller holds the journal's lock, and has refreshed it."""
        line = f"\n{json.dumps([_VERSION, *entry], separators=(',', ':'))}\n".encode()
        if not self._writable:
            self._apply(json.loads(line))
            return
        with self._naming():
            while line:
                line = line[os.write(self._open().fileno(), line) :]
        self.refresh()

    def _append(self, *entry: object) -> None:
        with self.locked(_APPENDING):
            self._write(*entry)

    def sync(self) -> None:
        if self._writable and self._file:
            with self._naming():
                os.fsync(self._file.fileno())

    # ---- Locks, which belong to this object and die with its process ----

    def _lock(self, command: int, kind: int, start: int, count: int) -> None:
        if self._writable:
            fcntl.fcntl(self._open(), command, _FLOCK.pack(kind, os.SEEK_SET, start, count, 0))

    def try_lock(self, number: int) -> bool:
        with self._naming():
            try:
                self._lock(_F_OFD_SETLK, fcntl.F_WRLCK, number, 1)
            except BlockingIOError:
                return False
        self.refresh()
        return True

    def unlock(self, first: int, count: int = 1) -> None:
        if count and self._file:
            self._lock(_F_OFD_SETLK, fcntl.F_UNLCK, first, count)

    @contextlib.contextmanager
    def locked(self, number: int) -> Iterator[None]:
        with self._naming():
            self._lock(_F_OFD_SETLKW, fcntl.F_WRLCK, number, 1)
        try:
            self.refresh()
            yield
        finally:
            self.unlock(number)

    # ---- Entries ----

    def _lineage(self, number: int) -> Lineage:
        lineage = self.lineages.get(number) or self.lineages.setdefault(number, Lineage(number))
        lineage.revision += 1
        return lineage

    def _apply(self, entry: Any) -> None:
        if entry[0] != _VERSION:
            raise ValueError
        match entry[1:]:
            case ["file", int(number), str(path), str(name), str(file)]:
                lineage = self._lineage(number)
                if self.by_file.get(lineage.file) is lineage:
                    del self.by_file[lineage.file]
                lineage.path, lineage.file = path, file
                self.by_file[file] = self.by_path[path] = lineage
                self.by_name[path].add(lineage)
                self.by_name[name].add(lineage)
            case ["segment", str(segment), str(store), list(claims), list(keys)]:
                self.bound_for.setdefault(segment, store)
                for number, mark, runs in claims:
                    claim = Claim(segment, Mark(*mark), [(start, stop) for start, stop in runs])
                    self.note(self._lineage(number), claim)
                if keys:
                    self.mail.append((segment, keys))
            case ["stored", str(segment)]:
                self.stored.add(segment)
            case ["copy", int(number), list(mark)]:
                self._lineage(number).copies.add(Mark(*mark))
                self.by_head[Mark(*mark).head].add(self.lineages[number])
            case ["copy settled", int(number), list(mark)]:
                self._lineage(number).copies.discard(Mark(*mark))
            case ["read", int(number), list(state)]:
                self._lineage(number).read_whole = state
            case ["forget", int(number)]:
                self._lineage(number).forgotten = True
            case ["taken over", list(claims)]:
                self.taken_over.update(claims)
            case ["follow", str(follower), list(files)]:
                self.passed_over[follower] = files
            case _:
                raise ValueError

    def note(self, lineage: Lineage, claim: Claim) -> None:
        """In memory only."""
        if known := lineage.claims.get(claim.segment):
            claim = Claim(
                claim.segment, max(claim.mark, known.mark), merged(known.runs + claim.runs)
            )
        lineage.claims[claim.segment] = claim
        lineage.mark = max(lineage.mark or claim.mark, claim.mark)
        lineage.revision += 1
        self.by_head[claim.mark.head].add(lineage)

    def begin(self, path: str, name: str, file: str, claims: Iterable[Claim] = ()) -> Lineage:
        """A new lineage, which starts with these claims."""
        with self.locked(_APPENDING):
            number = next(reversed(self.lineages), 0) + 1
            self._write("file", number, path, name, file)
        self.inherit(self.lineages[number], claims)
        return self.lineages[number]

    def inherit(self, lineage: Lineage, claims: Iterable[Claim]) -> None:
        for claim in claims:
            self.claim(claim.segment, "", [(lineage, claim)], [])

    def see(self, lineage: Lineage, path: str, name: str, file: str) -> None:
        unchanged = self.by_path.get(path) is lineage is self.by_file.get(file)
        if not (unchanged and lineage.path == path and lineage in self.by_name[name]):
            self._append("file", lineage.number, path, name, file)

    def claim(
        self, segment: str, store: str, claims: Iterable[tuple[Lineage, Claim]], mail: Sequence[str]
    ) -> None:
        rows = [(lineage.number, claim.mark, claim.runs) for lineage, claim in claims]
        self._append("segment", segment, store, rows, mail)

    def confirm(self, segment: str) -> None:
        self._append("stored", segment)

    def note_copy(self, lineage: Lineage, mark: Mark) -> None:
        if mark not in lineage.copies:
            self._append("copy", lineage.number, mark)

    def settle_copy(self, lineage: Lineage, mark: Mark) -> None:
        if mark in lineage.copies:
            self._append("copy settled", lineage.number, mark)

    def note_read_whole(self, lineage: Lineage, state: list[Any]) -> None:
        if state != lineage.read_whole:
            self._append("read", lineage.number, state)

    def forget(self, lineage: Lineage) -> None:
        self._append("forget", lineage.number)

    def take_over(self, claims: Sequence[str]) -> None:
        self._append("taken over", claims)

    def begin_following(self, follower: str, passed_over: list[Any]) -> None:
        self._append("follow", follower, passed_over)
        self.sync()
