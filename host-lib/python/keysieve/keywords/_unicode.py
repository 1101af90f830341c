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
_ASTRAL = "\U00010000-\U0010ffff"


class _Tables(NamedTuple):
    word: re.Pattern[str]
    unassigned: re.Pattern[str]
    folds: dict[int, str]


def _character(hexadecimal: str) -> str:
    return chr(int(hexadecimal, 16))


def _run_of(ranges: str) -> str:
    """A pattern for a run of the characters in `ranges`."""
    spans = ["-".join(map(_character, span.split("-"))) for span in ranges.split()]
    # `re` tries ranges above U+FFFF one by one, so only such characters may reach them. It also
    # skips quickly to a match only if the pattern begins with a plain class.
    basic = "".join(span for span in spans if span[-1] <= "\uffff")
    astral = "".join(span for span in spans if span[-1] > "\uffff")
    first = f"[{basic}{_ASTRAL}](?:(?<![{_ASTRAL}])|(?<=[{astral}]))"
    return f"{first}(?>[{basic}]++|(?=[{_ASTRAL}])[{astral}])*+"


@functools.cache
def _tables() -> _Tables:
    table = json.loads(Path(__file__).with_name("unicode.json").read_bytes())
    # `str.translate` is slow on a character that its table lacks, so it gets the common alphabets.
    folds = {code: chr(code) for code in range(0x800)}
    for code, to in (entry.split(":") for entry in table["fold"].split()):
        folds[int(code, 16)] = "".join(map(_character, to.split(",")))
    return _Tables(
        word=re.compile(_run_of(table["word"])),
        unassigned=re.compile(f"({_run_of(table['unassigned'])})"),
        folds=folds,
    )


_ASCII_WORD = re.compile(r"\w+", re.ASCII)
_WINDOW = 1 << 16
_INERT = re.compile("[\0-\x7f\u3002]")  # never combines with what stands before it


def word_pattern(text: str) -> re.Pattern[str]:
    """A pattern for a run of letters, marks, digits and underscores in `text`."""
    return _ASCII_WORD if text.isascii() else _tables().word


def fold(text: str) -> str:
    """NFKC, full case folding, and NFKC again, since folding can undo it."""
    if text.isascii():
        return text.lower()
    if len(text) <= _WINDOW:
        return _fold(text)
    # Folding makes several copies, so a long text is taken in windows.
    windows, start = [], 0
    while cut := _INERT.search(text, start + _WINDOW):
        windows.append(_fold(text[start : cut.start()]))
        start = cut.start()
    return "".join([*windows, _fold(text[start:])])


def _fold(text: str) -> str:
    tables = _tables()
    pieces = tables.unassigned.split(text)
    pieces[::2] = [
        normalize("NFKC", normalize("NFKC", piece).translate(tables.folds)) for piece in pieces[::2]
    ]
    return "".join(pieces)


@functools.cache
def _without_accents() -> dict[int, str]:
    # The accents of Latin, Greek and Cyrillic, and the vowel points of Hebrew and Arabic.
    marks = [*range(0x300, 0x370), *range(0x5B0, 0x5BE), 0x5C1, 0x5C2, *range(0x64B, 0x653)]
    table = dict.fromkeys(marks, "")
    for letter in map(chr, [*range(0xC0, 0x300), *range(0x386, 0x500), *range(0x1E00, 0x1FFD)]):
        if _tables().word.match(letter):
            table[ord(letter)] = normalize("NFD", letter).translate(table)
    # Unicode does not take these apart.
    joined = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe"}
    by_code = str.maketrans(joined)
    return {code: plain.translate(by_code) for code, plain in table.items()} | by_code


def unaccented(folded: str) -> str:
    """`dvořák` as `dvorak`."""
    return folded if folded.isascii() else fold(folded.translate(_without_accents()))
