"""The fields of a line of JSON."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from keysieve.readers._base import MAX_VALUES, Document
from keysieve.readers._encoding import decode

_STRING = re.compile(r'"(?>[^"\\]++|\\.)*+"', re.DOTALL)
_MAX_NAME_LENGTH = 1024  # so that nesting cannot multiply a record's size
_OBJECT_START = re.compile(r'\{\s*+"')
_MAX_FALSE_STARTS = 8  # each may cost a pass over the text
_MAX_EMBEDDING = 3
_JOURNAL_FIELD = re.compile(r"[A-Z0-9_]+")
_BYTES = {str(code): code for code in range(256)}
_SEPARATOR = re.compile(r'(?>[^",\[{]++|"(?>[^"\\]++|\\.)*+")*+[,\[{]', re.DOTALL)

# Objects become tuples of pairs, which keeps repeated keys. Numbers stay as they were written.
_DECODER = json.JSONDecoder(
    object_pairs_hook=tuple, parse_int=str, parse_float=str, parse_constant=str, strict=False
)

Members = tuple[tuple[str, Any], ...]


def has_too_many_values(text: str) -> bool:
    """Told without building them."""
    if len(text) <= MAX_VALUES or sum(map(text.count, ",[{")) <= MAX_VALUES:
        return False
    at = 0
    for _ in range(MAX_VALUES + 1):
        if not (separator := _SEPARATOR.match(text, at)):
            return False
        at = separator.end()
    return True


def members(line: str) -> Members | None:
    """Those of the object that is the whole line, or None for any other line."""
    # A stray byte-order mark, a JSON text sequence's separator, or an array's comma.
    source = line.lstrip("\ufeff\x1e \t").rstrip(", \t\r\n")
    if not source.startswith("{"):
        return None
    try:
        return tuple(_DECODER.decode(source))
    except (ValueError, RecursionError):
        return None


def after_value(text: str) -> str | None:
    """What follows the value that `text` begins with, or None if that is broken or unfinished."""
    text = text.lstrip()
    try:
        return text[_DECODER.raw_decode(text)[1] :]
    except (ValueError, RecursionError):
        return None


def _journal_text(name: str, items: list[Any]) -> str | None:
    """journalctl writes a value that is not printable as an array of its bytes."""
    if _JOURNAL_FIELD.fullmatch(name) and all(isinstance(i, str) and i in _BYTES for i in items):
        return decode(bytes(map(_BYTES.__getitem__, items)))
    return None


def _within(name: str, value: Members | list[Any]) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list):
        return ((name, item) for item in value)
    return ((f"{name}.{key}"[:_MAX_NAME_LENGTH], member) for key, member in value)


def _fields(top: Members, in_depth: bool) -> Iterator[tuple[str, str]]:
    """Nested names get dots. They are made one at a time, since together they can be huge."""
    stack: list[Iterator[tuple[str, Any]]] = [iter(top)]
    while stack:
        for name, value in stack[-1]:
            if isinstance(value, str):
                yield name, value
            elif isinstance(value, tuple | list):
                if in_depth and isinstance(value, list) and (text := _journal_text(name, value)):
                    yield name, text
                stack.append(_within(name, value))
                break
            else:
                yield name, json.dumps(value)
        else:
            stack.pop()


def embedded_fields(text: str, depth: int = _MAX_EMBEDDING) -> Iterator[tuple[str, str]]:
    """The fields of the objects that stand anywhere in `text`, such as behind a syslog prefix."""
    if not depth or not _OBJECT_START.search(text) or has_too_many_values(text):
        return
    at = false_starts = 0
    while false_starts < _MAX_FALSE_STARTS and (start := _OBJECT_START.search(text, at)):
        try:
            found, at = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            at, false_starts = start.end(), false_starts + 1
        else:
            yield from with_embedded(_fields(found, True), depth - 1)


def with_embedded(
    fields: Iterable[tuple[str, str]], depth: int = _MAX_EMBEDDING
) -> Iterator[tuple[str, str]]:
    """`fields`, and those of any object that a value spells out."""
    for field in fields:
        yield field
        if "{" in field[1]:
            yield from embedded_fields(field[1], depth)


def _unescaped(string: re.Match[str]) -> str:
    return f'"{_DECODER.decode(string[0])}"' if "\\" in string[0] else string[0]


def parse(line: str, in_depth: bool = False) -> Document | None:
    """The document for a JSON object, or None for any other line."""
    if (top := members(line)) is None:
        return None
    return Document(_STRING.sub(_unescaped, line) if "\\" in line else line, _fields(top, in_depth))
