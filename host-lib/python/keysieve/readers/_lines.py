"""Cutting a stream of bytes into lines, in its own encoding.

Every stage of reading is a generator. A followed file that has nothing new gives an empty chunk,
which the later stages pass on as None, so that the caller can keep its clock without a thread.
"""

import itertools
from collections.abc import Iterable, Iterator

from keysieve.readers._base import MAX_RECORD_BYTES, WIDE_ENCODINGS, too_large
from keysieve.readers._encoding import decode

Lines = Iterator[bytes | None]


def line_ending(head: bytes, encoding: str) -> bytes:
    """A line feed, unless the file has only carriage returns."""
    text = decode(head, encoding)
    ending = "\r" if "\n" not in text and "\r" in text.rstrip("\r\ufffd") else "\n"
    return ending.encode(encoding if encoding in WIDE_ENCODINGS else "ascii")


def _split(data: bytes, ending: bytes) -> list[bytes]:
    """The whole lines of `data` with their endings, and then whatever is left."""
    if len(ending) == 1:
        *whole, rest = data.split(ending)
        return [*[line + ending for line in whole], rest]
    lines, start, at = [], 0, data.find(ending)
    while at >= 0:
        if at % len(ending) == 0:  # otherwise these bytes straddle two characters
            lines.append(data[start : at + len(ending)])
            start = at + len(ending)
        at = data.find(ending, at + 1)
    return [*lines, data[start:]]


def split_lines(chunks: Iterable[bytes], ending: bytes) -> Lines:
    """The lines in `chunks`. Joined together, they are the input again."""
    pending = bytearray()
    count = 0
    for chunk in chunks:
        if not chunk:
            yield None
            continue
        unsearched = max(len(pending) - len(ending), 0)
        pending += chunk
        if pending.find(ending, unsearched) >= 0:
            *lines, rest = _split(bytes(pending), ending)
            if lines and len(lines[0]) > MAX_RECORD_BYTES:
                raise too_large(count + 1)
            pending = bytearray(rest)
            count += len(lines)
            yield from lines
        if len(pending) > MAX_RECORD_BYTES:
            raise too_large(count + 1)
    if pending:
        yield bytes(pending)


def numbered(lines: Lines) -> Iterator[tuple[int, bytes] | None]:
    """Each line with its number, from 1."""
    numbers = itertools.count(1)
    return (None if line is None else (next(numbers), line) for line in lines)
