"""Lines that a container runtime cut in parts, as it does at 16 KiB, even within a character.

CRI writes `TIME stdout P text` for each part but the last, which has F. Docker writes a JSON object
for each part, and only the last one's `log` ends in a newline.
"""

import io
import re
from collections import defaultdict
from typing import NamedTuple

DOCKER_PART_BYTES = 16384

_CRI = re.compile(rb"\d{4}-\d\d-\d\dT[\d:.+Z-]++ (stdout|stderr) ([PF])(?::\S++)?(?: |(?=[\r\n]))")
_DOCKER = re.compile(
    rb'\{"log":"((?>[^"\\]++|\\[^n]|\\n(?!"))*+)(\\n)?","stream":"(stdout|stderr)"'
)


class Part(NamedTuple):
    stream: bytes
    is_last: bool
    start: int  # of the program's own text in the line
    stop: int


def part(line: bytes) -> Part | None:
    """What a runtime says of this line, if one wrote it."""
    if match := _CRI.match(line):
        return Part(match[1], match[2] == b"F", match.end(), len(line.rstrip(b"\r\n")))
    if match := _DOCKER.match(line):
        # Other programs write these members too, and leave the newline out.
        start, stop = match.span(1)
        return Part(match[3], bool(match[2]) or stop - start < DOCKER_PART_BYTES, start, stop)
    return None


def rejoined(record: bytes) -> bytes:
    """A record's lines with the seams between their parts taken out."""
    if not part(record):
        return record
    streams: dict[bytes, bytearray] = defaultdict(bytearray)  # the two may take turns
    unfinished: dict[bytes, bytes] = {}  # what followed the text in each one's last part
    for line in io.BytesIO(record if b"\n" in record else record.replace(b"\r", b"\n")):
        stream, is_last, start, stop = part(line) or Part(b"", True, 0, 0)
        start = 0 if unfinished.pop(stream, None) is None else start
        streams[stream] += line[start : None if is_last else stop]
        if not is_last:
            unfinished[stream] = line[stop:]
    for stream, rest in unfinished.items():
        streams[stream] += rest
    return b"".join(streams.values())
