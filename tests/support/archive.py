"""Small stores, and ways to look into and harm them."""

import os
import subprocess
from pathlib import Path

from keysieve import archive
from keysieve.readers import Record

SET = "peks-1024"


def write(keys, store, lines, **options):
    """Seals these lines, given without their newlines, for one secret key or a list of them."""
    keys = keys if isinstance(keys, list) else [keys]
    with archive.Writer([key.public_key for key in keys], store, **options) as writer:
        for line in lines:
            writer.add(Record(f"{line}\n".encode()))
    return writer.report


def found(key, store, query, **options):
    """The text of each hit, without its newline."""
    hits = archive.grep(key, store, query, **options)
    return [hit.record.text().removesuffix("\n") for hit in hits]


def everything(key, store):
    """The bytes of every record, in order."""
    return [hit.record.data for hit in archive.grep(key, store, "NOT absent_everywhere")]


def answer(key, store, *queries, **options):
    file = archive.trapdoors(key, queries, **options)
    return archive.open_store(store).search([file]).answers[0]


def segment_files(store):
    return sorted(Path(store).glob("*.segment"))


def flip(path, offset, bit=1):
    with open(path, "r+b") as file:
        offset %= os.path.getsize(path)
        file.seek(offset)
        byte = file.read(1)[0]
        file.seek(offset)
        file.write(bytes([byte ^ bit]))


def system_grep(path, text, *flags):
    command = ["grep", "-aiwF", *flags, "-e", text, path]
    result = subprocess.run(command, capture_output=True, env={**os.environ, "LC_ALL": "C"})
    assert result.returncode in (0, 1), result.stderr
    return result.stdout
