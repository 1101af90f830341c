"""Where JSON values end in a stream of bytes.

A parser would need the whole of an array of events in memory, and would give up at a line that was
cut short. This only follows strings and brackets, and ends a broken value with its line.
"""

import re
from collections.abc import Generator, Iterator
from typing import NamedTuple, TypeVar

from keysieve.readers._base import MAX_RECORD_BYTES, MAX_VALUES, too_large, too_many

_Result = TypeVar("_Result")
Waiting = Generator[None, None, _Result]
"""Gives None while a followed file has nothing new, and then returns."""

SPACE = re.compile(rb"\s*+")
LONG_LIST_BYTES = 8 << 20
_LIST_DEPTH = 2  # of the objects around a list, as in Elasticsearch's hits.hits
_SIMPLE_DEPTH = 6
_OBJECT_FIRST = re.compile(rb"\s*+\{")


class ObjectList(NamedTuple):
    """An array of objects within an object. It begins after its bracket."""

    size: int
    start: int
    brackets: bytes  # those that are open at its start


class Value(NamedTuple):
    end: int
    is_closed: bool
    largest: ObjectList | None = None


class Scanner:
    """Offsets count from the start of `data`, which is on line `line`."""

    def __init__(self, chunks: Iterator[bytes], newline: bytes) -> None:
        self._chunks, self.newline = chunks, newline
        self.data, self.line = bytearray(), 1
        characters = rb'(?>[^"\\%b]++|\\[^%b])*+' % (newline, newline)
        other = rb'[^"{}\[\]%b]' % newline
        self._in_string = re.compile(characters)
        self._to_bracket = re.compile(
            rb'(?>%b++|"%b"|%b[ \t]|\[%b*+\])*+' % (other, characters, newline, other)
        )
        # Most lines are one object, of modest depth, with no list of objects in it.
        flat = rb'%b++|"%b"' % (other, characters)
        members = flat = rb"%b|\[(?>%b)*+\]" % (flat, flat)
        for _ in range(_SIMPLE_DEPTH):
            members = rb"%b|\{(?>%b)*+\}" % (flat, members)
        self._simple_line = re.compile(rb'\{(?=")(?>%b)*+\}\r?%b' % (members, newline))
        self._in_line = re.compile(rb"[^%b]*+" % newline)

    def _more(self) -> Waiting[bool]:
        if len(self.data) > MAX_RECORD_BYTES:
            raise too_large(self.line)
        for chunk in self._chunks:
            if chunk:
                self.data += chunk
                return True
            yield None
        return False

    def byte(self, at: int) -> Waiting[bytes]:
        """Nothing, at the end of the stream."""
        while at >= len(self.data) and (yield from self._more()):
            pass
        return bytes(self.data[at : at + 1])

    def skip(self, run: re.Pattern[bytes], at: int) -> Waiting[int]:
        """To the end of a run, which may be empty."""
        while True:
            at = match.end() if (match := run.match(self.data, at)) else at
            if at < len(self.data) or not (yield from self._more()):
                return at

    def take(self, end: int) -> bytes:
        if end > MAX_RECORD_BYTES:
            raise too_large(self.line)
        taken = bytes(memoryview(self.data)[:end])
        del self.data[:end]
        self.line += taken.count(self.newline)
        return taken

    def simple_line(self) -> int:
        """The end of the next line if it has arrived, and is plainly one object; or else 0."""
        return match.end() if (match := self._simple_line.match(self.data)) else 0

    def line_end(self, at: int) -> Waiting[int]:
        return min((yield from self.skip(self._in_line, at)) + 1, len(self.data))

    def string(self, at: int) -> Waiting[Value]:
        """`at` is behind the opening quote."""
        while True:
            at = yield from self.skip(self._in_string, at)
            if self.data[at : at + 1] == b'"':
                return Value(at + 1, True)
            if self.data[at : at + 1] != b"\\" or (yield from self.byte(at + 1)) in self.newline:
                return Value((yield from self.line_end(at)), False)

    def _goes_on(self, at: int, brackets: bytearray) -> Waiting[bool]:
        """Whether the line that begins here can be more of an open value."""
        before = self.data[max(at - 256, 0) : at].rstrip()
        if brackets.endswith(b"[") and before.endswith((b"[", b",")):
            return True
        return (yield from self.byte(at)) in b' \t\r\n"}],'

    def value(self, at: int, opened: bytes = b"", *, stop_in_list: bool = False) -> Waiting[Value]:
        """To where the bracket at `at` closes, or those `opened` before it do.

        `stop_in_list` ends the scan within a list of objects that is longer than LONG_LIST_BYTES.
        """
        brackets, largest = bytearray(opened or self.data[at : at + 1]), None
        at += not opened
        start = depth = 0  # of the list that is open, if any
        for _ in range(2 * MAX_VALUES):
            at = (yield from self.skip(self._to_bracket, at)) + 1
            match bytes(self.data[at - 1 : at]):
                case b"":
                    return Value(at - 1, False, largest)
                case b'"':
                    at, is_closed, _ = yield from self.string(at)
                    if not is_closed:
                        return Value(at, False, largest)
                case b"{" | b"[" as bracket:
                    brackets += bracket
                    if bracket == b"[" and not depth and 1 < len(brackets) <= _LIST_DEPTH + 1:
                        start, depth = at, len(brackets)
                case b"}" | b"]":
                    ended, size = len(brackets) == depth, at - start
                    is_largest = depth and (not largest or size > largest.size)
                    if is_largest and _OBJECT_FIRST.match(self.data, start, start + 256):
                        largest = ObjectList(size, start, bytes(brackets[:depth]))
                        if stop_in_list and size > LONG_LIST_BYTES:
                            return Value(at, False, largest)
                    depth *= not ended
                    brackets.pop()
                    if not brackets:
                        return Value(at, True, largest)
                case _:
                    if not (yield from self._goes_on(at, brackets)):
                        return Value(at, False, largest)
        raise too_many(self.line, MAX_VALUES, "values")
