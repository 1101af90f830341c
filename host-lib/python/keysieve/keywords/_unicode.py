"""Case folding and word characters of one Unicode version, whatever Python runs us.

A keyword must come out the same for ever, and `str.casefold` and `\\w` follow the interpreter.
So both are read from unicode.json. NFKC needs no table: Unicode promises never to change it for
assigned characters, and those that our version leaves unassigned are kept away from it.
"""

import functools
import json
import re
import sys
from pathlib import Path
from typing import NamedTuple

if sys.version_info >= (3, 12):
    from unicodedata import normalize
else:  # The standard library's database is older than ours.
    from unicodedata2 import normalize

UNICODE_VERSION = "15.0.0"


class _Tables(NamedTuple):
    word: re.Pattern[str]
    unassigned: re.Pattern[str]
    folds: dict[int, str]


def _character(hexadecimal: str) -> str:
    return chr(int(hexadecimal, 16))


def _class_of(ranges: str) -> str:
    """A pattern for one character in `ranges`."""
    spans = ["-".join(map(_character, span.split("-"))) for span in ranges.split()]
    # `re` tries ranges above U+FFFF one by one, so only such characters may reach them.
    basic = "".join(span for span in spans if span[-1] <= "\uffff")
    astral = "".join(span for span in spans if span[-1] > "\uffff")
    return f"(?:[{basic}]|(?=[\U00010000-\U0010ffff])[{astral}])"


@functools.cache
def _tables() -> _Tables:
    table = json.loads(Path(__file__).with_name("unicode.json").read_bytes())
    folds = (entry.split(":") for entry in table["fold"].split())
    return _Tables(
        word=re.compile(_class_of(table["word"]) + "++"),
        unassigned=re.compile(f"({_class_of(table['unassigned'])}++)"),
        folds={int(code, 16): "".join(map(_character, to.split(","))) for code, to in folds},
    )


_ASCII_WORD = re.compile(r"\w+", re.ASCII)


def word_pattern(text: str) -> re.Pattern[str]:
    """A pattern for a run of letters, marks, digits and underscores in `text`."""
    return _ASCII_WORD if text.isascii() else _tables().word


def fold(text: str) -> str:
    """NFKC, full case folding, and NFKC again, since folding can undo it."""
    if text.isascii():
        return text.lower()
    tables = _tables()
    pieces = tables.unassigned.split(text)
    pieces[::2] = [
        normalize("NFKC", normalize("NFKC", piece).translate(tables.folds)) for piece in pieces[::2]
    ]
    return "".join(pieces)
