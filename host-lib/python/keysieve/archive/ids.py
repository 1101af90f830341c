"""The names of segments and records."""

import re
from typing import NamedTuple

from keysieve.errors import KeysieveError

__all__ = ["RecordId", "check_segment_id"]

SEGMENT_ID = "[0-9a-f]{32}"
is_segment_id = re.compile(SEGMENT_ID).fullmatch


def check_segment_id(text: str) -> str:
    """Return `text` if it is a segment's id, which is safe in a path or URL."""
    if not is_segment_id(text):
        raise KeysieveError(f"{text[:80]!r} is not a segment id: that is 32 hexadecimal digits")
    return text


class RecordId(NamedTuple):
    """Written SEGMENT:INDEX. It is stable until the store is reindexed."""

    segment: str
    number: int

    def __str__(self) -> str:
        return f"{self.segment}:{self.number}"

    @classmethod
    def parse(cls, text: str) -> "RecordId":
        """Undo `str`."""
        if not (match := re.fullmatch(f"({SEGMENT_ID}):([0-9]{{1,9}})", text)):
            raise KeysieveError(f"{text[:80]!r} is not a record id: `search` prints SEGMENT:INDEX")
        return cls(match[1], int(match[2]))
