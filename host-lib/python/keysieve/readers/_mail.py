"""Finding where messages begin and end."""

import re
from collections.abc import Iterator, Sequence

from keysieve.readers._base import MAX_RECORD_BYTES, InputError, too_large
from keysieve.readers._encoding import decode
from keysieve.readers._lines import Lines, numbered
from keysieve.readers._record import Context, Record

_HEADER = re.compile(r"([!-9;-~]+):")
_TIME = re.compile(r"\d:\d\d.*\d{4}|\d{4}.*\d:\d\d")
_USUAL_HEADERS = frozenset(
    {"from", "to", "subject", "date", "message-id", "received", "return-path", "mime-version"}
)


def _starts_message(line: str, following: str) -> bool:
    return line.startswith("From ") and _HEADER.match(following) is not None


def looks_like_mbox(lines: Sequence[str]) -> bool:
    """Whether these first lines of a file are an mbox's."""
    return len(lines) > 1 and _starts_message(lines[0], lines[1])


def looks_like_message(lines: Sequence[str]) -> bool:
    """Whether these first lines of a file are a block of mail headers."""
    names = set()
    for line in lines:
        if header := _HEADER.match(line):
            names.add(header[1].lower())
        elif not line.strip() or not line[0].isspace():
            break
    return len(names & _USUAL_HEADERS) >= 2


def _record(data: bytearray, encoding: str) -> Record:
    from keysieve.readers import _mime

    record = Record(bytes(data), Context("mail", encoding).to_bytes())
    record.date = _mime.date(record.output())
    return record


def read_message(lines: Lines, encoding: str) -> Iterator[Record | None]:
    """The whole file as one message."""
    message = bytearray()
    for line in lines:
        if line is None:
            yield None
            continue
        message += line
        if len(message) > MAX_RECORD_BYTES:
            raise too_large(1)
    yield _record(message, encoding)


def read_mbox(lines: Lines, encoding: str) -> Iterator[Record | None]:
    """Each message, from its `From ` line to the next.

    Not every program escapes `From ` in a body. So such a line starts a message only if a header
    follows it, and it either carries a date or comes after a blank line.
    """
    message = bytearray()
    start, boundary = 1, 0
    previous = before_previous = ""
    started = False
    for item in numbered(lines):
        if item is None:
            yield None
            continue
        number, line = item
        text = decode(line[:1000], encoding)
        if not started and text.strip():
            if not text.startswith("From "):
                raise InputError(
                    f"line {number}: an mbox starts with a 'From ' line; "
                    "for a single message, use --format eml"
                )
            started, text = True, "(the first separator)"
        elif _starts_message(previous, text) and (
            _TIME.search(previous) or (not before_previous.strip() and _is_usual(text))
        ):
            yield _record(message[:boundary], encoding)
            del message[:boundary]
            start = number - 1
        boundary = len(message)
        if boundary > MAX_RECORD_BYTES:
            raise too_large(start)
        message += line
        before_previous, previous = previous, text
    if len(message) > MAX_RECORD_BYTES:
        raise too_large(start)
    if started:
        yield _record(message, encoding)


def _is_usual(header: str) -> bool:
    name = header.partition(":")[0].lower()
    return name in _USUAL_HEADERS or "-" in name or name in ("cc", "status", "sender")
