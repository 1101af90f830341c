"""The bytes of a growing file, and of a pipe, without ever waiting for long."""

import fcntl
import os
import select
import sys
from collections.abc import Iterator
from typing import Any

from keysieve.readers._files import STDIN, naming, warn

_CHUNK_BYTES = 1 << 18
_F_GETPIPE_SZ = 1032  # Linux's. A Python built on an old glibc lacks the name.
_REMEMBERED_BYTES = 1024


class Tail:
    """A regular file, from its start."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor, self._last = descriptor, b""
        self.position = 0
        self.truncated = False
        self.ending = False
        """Set it to make the end of the file the end of `chunks`."""

    @property
    def in_mid_line(self) -> bool:
        return self._last.rstrip(b"\0")[-1:] not in b"\r\n"

    def check_truncated(self) -> bool:
        """Without reading on."""
        known = len(self._last)
        self.truncated |= os.pread(self._descriptor, known, self.position - known) != self._last
        return self.truncated

    def read(self) -> bytes:
        """The next bytes, if there are any."""
        # Reading the last bytes again catches a truncation even if the file has regrown since.
        known = len(self._last)
        data = os.pread(self._descriptor, known + _CHUNK_BYTES, self.position - known)
        if self.truncated or not data.startswith(self._last):
            self.truncated = True
            return b""
        self.position += len(data) - known
        self._last = data[-_REMEMBERED_BYTES:]
        return data[known:]

    def chunks(self) -> Iterator[bytes]:
        """In turns, each of which takes what has been written and ends with an empty chunk."""
        while True:
            size = os.fstat(self._descriptor).st_size
            while chunk := self.read():
                yield chunk
                if self.position >= size:  # do not chase the writer
                    break
            if self.ending:
                return
            yield b""


def is_pipe(path: str) -> bool:
    """Whether this names something that can be read only once."""
    regular = os.path.isfile(path) or os.path.isdir(path)
    return path == STDIN or (os.path.exists(path) and not regular)


class Pipe:
    """Standard input, a FIFO or a device. Opening one does not wait for its writer."""

    def __init__(self, path: str) -> None:
        self._own = path != STDIN
        self._stream: Any = sys.stdin.buffer if path == STDIN else None
        if self._own:
            with naming(path, warn):
                self._stream = os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb")
                os.set_blocking(self._stream.fileno(), True)
        self.ended = False

    def close(self) -> None:
        if self._own:
            self._stream.close()

    def fileno(self) -> int:
        return int(self._stream.fileno())

    def is_ready(self, seconds: float = 0) -> bool:
        poll = select.poll()
        try:
            poll.register(self, select.POLLIN)
        except OSError:  # a stream in memory has taken the place of standard input
            return True
        return bool(poll.poll(1000 * seconds))

    def read(self, seconds: float = 0) -> bytes:
        """The next bytes, if any come in that time."""
        if self.ended or not self.is_ready(seconds):
            return b""
        chunk: bytes = self._stream.read1(_CHUNK_BYTES)
        self.ended = not chunk
        return chunk

    def drain(self) -> Iterator[bytes]:
        """What is waiting now, and no more than the pipe can hold."""
        try:
            left = fcntl.fcntl(self, _F_GETPIPE_SZ)
        except OSError:
            left = _CHUNK_BYTES
        while left > 0 and (chunk := self.read()):
            left -= len(chunk)
            yield chunk
