"""Ways to ingest into "store", and to see what it holds."""

import contextlib
import gzip
import subprocess
import threading
import time
from pathlib import Path
from unittest import mock

from keysieve import archive
from support import COMMAND
from support.archive import everything


def append(path, text):
    with open(path, "a") as file:
        file.write(text)


def compress(path):
    Path(f"{path}.gz").write_bytes(gzip.compress(Path(path).read_bytes()))
    Path(path).unlink()


def stored(key, store="store"):
    """Sorted, and without line endings."""
    return sorted(record.decode().rstrip("\r\n") for record in everything(key, store))


def ingest(key, *files, store="store", notices=None, **options):
    notify = (lambda _: None) if notices is None else notices.append
    return archive.ingest([key.public_key], store, files, notify=notify, **options)


def follow(key, *files, script=(), **options):
    """In this thread, on a clock of our own, until the script has ended.

    The script is a generator. It takes a step whenever the follower sleeps, and yields the seconds
    that have passed.
    """
    stop, steps, now = threading.Event(), iter(script), [1000.0]

    def sleep(_seconds):
        if (seconds := next(steps, None)) is None:
            stop.set()
        now[0] += seconds or 0.2

    with (
        mock.patch.object(time, "sleep", sleep),
        mock.patch.object(time, "monotonic", lambda: now[0]),
    ):
        return ingest(key, *files, follow_until=stop, **options)


@contextlib.contextmanager
def started(*arguments, store="store", **options):
    """`keysieve ingest`, which is killed at the end if it is still running."""
    command = [COMMAND, "ingest", "me.pub", store, *map(str, arguments)]
    # Tests that run in the background inherit an ignored SIGINT, which `ingest` would respect.
    with subprocess.Popen(["env", "--default-signal", *command], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def journal():
    path = Path("state/keysieve/journal/files.journal")
    return path.read_text() if path.exists() else ""
