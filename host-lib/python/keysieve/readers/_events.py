"""A record for each event of a JSON file, however its events are laid out.

They may stand one to a line, be spread over lines, follow each other with nothing between, or fill
an array, which an object may wrap. Whatever is not JSON is kept as lines of text.
"""

import codecs
import enum
import re
from collections.abc import Iterator, Sequence

from keysieve.readers import _json
from keysieve.readers._base import MAX_VALUES, WIDE_ENCODINGS, Notify, too_many
from keysieve.readers._encoding import decode
from keysieve.readers._json_scanner import LONG_LIST_BYTES, SPACE, Scanner, Value, Waiting
from keysieve.readers._record import Context, Record, printable

_BETWEEN = re.compile(rb"[ \t,\0\x1e\xef\xbb\xbf]*+")  # with a stray byte-order mark
_BETWEEN_ITEMS = re.compile(rb"[\s,]*+")
_SCALAR = re.compile(rb"[^,\]\r\n]*+")
_OPENING = re.compile(r'\s*+(?:\[\s*+)?(?:\{\s*+(?:"|\Z)|(?<=\n)\Z)')
_LIST_NAME = re.compile(rb'"([^"]*+)"\s*+:\s*+\[\Z')
# CloudTrail, Azure and CloudWatch wrap their events even when they write a batch to a line.
_BATCH = re.compile(
    rb'\A\s*+\{\s*+"(?:[Rr]ecords|[Ee]vents)"\s*+:\s*+\[\Z|"logEvents"\s*+:\s*+\[\Z'
)
_EMPTY_WRAPPER = re.compile(rb'\s*+(?>\{\s*+"[^"]*+"\s*+:\s*+)++\[[\s\]},]*+')

_Pieces = Iterator[tuple[int, bytes] | None]  # each with its first line


class Wrappers(enum.IntEnum):
    """Which objects are taken to wrap a list of events, and not to be one event."""

    NONE = 0
    BATCHES = 1  # those with a well-known name for the list, or a very long one
    DOCUMENTS = 2  # also a file's only object, if the list is most of it
    ALL = 3


def looks_like_json(lines: Sequence[str]) -> bool:
    """Whether these first lines of a file, none of them blank, are JSON."""
    if 2 * sum(_json.members(line.lstrip("\0")) is not None for line in lines) >= max(
        len(lines), 1
    ):
        return True
    text = "".join(lines)
    if not lines or not _OPENING.match(text):
        return False
    rest = _json.after_value(text)  # a log's lines may begin with an object, and go on as text
    return rest is None or (rest.lstrip(", \t\r\n")[:1] in "{[" and not _json.members(lines[0]))


class _Splitter:
    def __init__(self, scanner: Scanner, wrappers: Wrappers, notify: Notify) -> None:
        self._scanner, self._wrappers, self._notify = scanner, wrappers, notify
        self._is_first, self._told = True, False

    def _take(self, end: int) -> tuple[int, bytes]:
        return self._scanner.line, self._scanner.take(end)

    def _items(self) -> _Pieces:
        """Those of an array, up to its closing bracket."""
        scanner = self._scanner
        while True:
            scanner.take((yield from scanner.skip(_BETWEEN_ITEMS, 0)))
            match bytes(scanner.data[:1]):
                case b"" | b"]":
                    return
                case b"{" | b"[":
                    end = (yield from scanner.value(0)).end
                case b'"':
                    end = (yield from scanner.string(1)).end
                case _:
                    end = yield from scanner.skip(_SCALAR, 0)
            yield self._take(end)

    def _with_rest_of_line(self, value: Value) -> Waiting[int]:
        """Unless another value follows on it."""
        scanner = self._scanner
        if value.is_closed:
            at = yield from scanner.skip(_BETWEEN, value.end)
            if scanner.data[at : at + 1] != b"{":
                return (yield from scanner.line_end(at))
        return value.end

    def _is_last(self, value: Value) -> bool:
        """Whether nothing follows so far. This does not wait for a followed file."""
        try:
            next(self._scanner.skip(SPACE, value.end))
        except StopIteration as end:
            return bool(end.value == len(self._scanner.data))
        return True

    def _wraps(self, value: Value) -> bool:
        if not value.largest or not self._wrappers:
            return False
        size, start, _ = value.largest
        if size > LONG_LIST_BYTES or _BATCH.search(self._scanner.data, 0, start):
            return True
        if self._wrappers is Wrappers.DOCUMENTS:
            return self._is_first and 2 * size > value.end and self._is_last(value)
        return self._wrappers is Wrappers.ALL

    def _object(self, at: int) -> _Pieces:
        scanner = self._scanner
        value = yield from scanner.value(at, stop_in_list=bool(self._wrappers))
        if not (value.largest and self._wraps(value)):
            yield self._take((yield from self._with_rest_of_line(value)))
            return
        wrapper = scanner.take(value.largest.start)
        if not self._told and not _BATCH.search(wrapper) and self._wrappers is not Wrappers.ALL:
            name = printable(found[1]) if (found := _LIST_NAME.search(wrapper[-256:])) else ""
            self._notify(f'each item of "{name}" is a record; --format jsonl keeps objects whole')
            self._told = True
        yield from self._items()
        rest = yield from scanner.value(0, value.largest.brackets)
        line, end = self._take(rest.end)
        if not _EMPTY_WRAPPER.fullmatch(wrapper + end):  # its other members are a record too
            yield line, wrapper + end

    def _opens(self, at: int, bracket: bytes, followers: tuple[bytes, ...]) -> Waiting[bool]:
        scanner = self._scanner
        if scanner.data[at : at + 1] != bracket:
            return False
        at = yield from scanner.skip(SPACE, at + 1)
        follower = bytes(scanner.data[at : at + 1])
        if follower == b"{" and follower in followers:
            return (yield from self._opens(at, b"{", (b'"', b"}")))
        return follower in followers

    def pieces(self) -> _Pieces:
        scanner = self._scanner
        while scanner.data or (yield from scanner.byte(0)):
            if end := scanner.simple_line():
                self._is_first = False
                yield self._take(end)
                continue
            at = yield from scanner.skip(_BETWEEN, 0)
            if (yield from self._opens(at, b"{", (b'"', b"}"))):
                yield from self._object(at)
            elif (yield from self._opens(at, b"[", (b"{",))):
                scanner.take(at + 1)
                yield from self._items()
                scanner.take(1)
            else:
                line, text = self._take((yield from scanner.line_end(at)))
                if not text.strip(b" \t\r\n\0") or text.strip() == b"[]":
                    continue
                yield line, text
            self._is_first = False


def _as_utf_8(chunks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    for chunk in chunks:
        if (text := decoder.decode(chunk)) or not chunk:
            yield text.encode()


def read(
    chunks: Iterator[bytes], ending: bytes, encoding: str, wrappers: Wrappers, notify: Notify
) -> Iterator[Record | None]:
    """Blank lines, and the punctuation between events, are not records."""
    is_wide, context = encoding in WIDE_ENCODINGS, Context("json", encoding).to_bytes()
    scanner = Scanner(_as_utf_8(chunks, encoding) if is_wide else chunks, ending.strip(b"\0"))
    others = first_other = 0
    for piece in _Splitter(scanner, wrappers, notify).pieces():
        if piece is None:
            yield None
            continue
        line, data = piece
        data = data.decode().encode(encoding) if is_wide else data
        text = decode(data, encoding).lstrip("\0")
        if _json.has_too_many_values(text):
            raise too_many(line, MAX_VALUES, "values")
        if _json.members(text) is None:
            others, first_other = others + 1, first_other or line
        del text  # it may be four times the size of the record
        yield Record(data, context, line=line)
    if others:
        notify(f"lines kept as text, not being JSON objects: {others}, from line {first_other}")
