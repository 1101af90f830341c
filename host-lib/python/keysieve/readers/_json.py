"""The fields of a line of JSON."""

import json
import re

from keysieve.readers._base import Document

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"', re.DOTALL)
_MAX_NAME_LENGTH = 1024  # so that nesting cannot multiply a record's size

# Objects become tuples of pairs, which keeps repeated keys. Numbers stay as they were written.
_DECODER = json.JSONDecoder(
    object_pairs_hook=tuple, parse_int=str, parse_float=str, parse_constant=str, strict=False
)


def _unescaped(string: re.Match[str]) -> str:
    return f'"{_DECODER.decode(string[0])}"' if "\\" in string[0] else string[0]


def parse(line: str) -> Document | None:
    """The document for a JSON object, or None for any other line. Nested names get dots."""
    # A stray byte-order mark, a JSON text sequence's separator, or an array's comma.
    source = line.lstrip("\ufeff\x1e \t").rstrip(", \t\r\n")
    if not source.startswith("{"):
        return None
    try:
        pending = list(_DECODER.decode(source))
    except (ValueError, RecursionError):
        return None
    fields = []
    for name, value in pending:  # grows as we go
        if isinstance(value, str):
            fields.append((name, value))
        elif isinstance(value, tuple):
            pending += [(f"{name}.{key}"[:_MAX_NAME_LENGTH], member) for key, member in value]
        elif isinstance(value, list):
            pending += [(name, item) for item in value]
        else:
            fields.append((name, json.dumps(value)))
    return Document(_STRING.sub(_unescaped, line) if "\\" in line else line, fields)
