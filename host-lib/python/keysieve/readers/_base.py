"""Types and limits that all the readers share."""

import codecs
import re
import string
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import ClassVar

from keysieve.errors import KeysieveError

MAX_RECORD_BYTES = 64 << 20
# These bound the memory that parsing one record takes: up to 200 bytes for each.
MAX_RECORD_LINES = 2_000_000
MAX_VALUES = 2_000_000
MAX_COLUMNS = 16_384  # as many as a spreadsheet has
FORMATS = ("auto", "text", "jsonl", "json", "csv", "mbox", "eml")
WIDE_ENCODINGS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")

Notify = Callable[[str], None]


class InputError(KeysieveError):
    """A file cannot be read, or could be read in more than one way."""


def too_large(line: int | None) -> InputError:
    """The error for a record that starts on `line` and passes the limit."""
    return InputError(f"line {line}: a record is larger than {MAX_RECORD_BYTES >> 20} MiB")


def too_many(line: int | None, limit: int, things: str) -> InputError:
    return InputError(f"line {line}: a record has more than {limit:,} {things}")


def _canonical_encoding(name: str) -> str:
    probe = string.ascii_letters + "\r\n"
    try:
        canonical = codecs.lookup(name).name.removesuffix("-sig")
        splits_into_lines = probe.encode(canonical) == probe.encode()
        b"\xff".decode(canonical, "replace")  # which a codec such as idna cannot do
    except (LookupError, ValueError):
        raise InputError(f"unknown encoding {name!r}") from None
    if not splits_into_lines and not canonical.startswith(("utf-16", "utf-32")):
        raise InputError(f"the encoding {name!r} is not supported: convert the file with iconv")
    return canonical


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about a file. Whatever is left out is detected."""

    format: str = "auto"
    encoding: str | None = None
    delimiter: str | None = None  # CSV
    header_line: int | None = None  # CSV, counted from 1
    columns: tuple[str, ...] = ()  # CSV without a header
    multiline: bool = False  # text: indented lines join the line above
    multiline_start: str | None = None  # text: lines that do not match this pattern do

    def __post_init__(self) -> None:
        if self.format not in FORMATS:
            raise InputError(f"unknown format {self.format!r}: choose from {', '.join(FORMATS)}")
        if self.encoding is not None:
            object.__setattr__(self, "encoding", _canonical_encoding(self.encoding))
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError("the delimiter must be one character, and not a quote or line end")
        if self.header_line is not None and (self.header_line < 1 or self.columns):
            raise InputError("--header-line counts from 1, and does not go with --columns")
        if self.delimiter or self.header_line or self.columns:
            if self.format not in ("auto", "csv"):
                raise InputError("--delimiter, --header-line and --columns are for CSV only")
            object.__setattr__(self, "format", "csv")
        if self.multiline_start is not None:
            object.__setattr__(self, "multiline", True)
            try:
                re.compile(self.multiline_start)
            except (re.error, ValueError, OverflowError, RecursionError) as error:
                problem = f"{self.multiline_start!r} is not a regular expression: {error}"
                raise InputError(problem) from None
        if self.multiline and self.format not in ("auto", "text"):
            raise InputError("--multiline is for lines of text only")


@dataclass(slots=True)
class Document:
    """What a record says: the text that bare words are looked for in, and its named fields."""

    BODY: ClassVar[str] = "body"

    text: str
    fields: Iterable[tuple[str, str]] = ()  # a name may repeat
    is_mail: bool = False
