"""Words and keywords. A keyword is `word`, `field:word`, or `field:` for "has this field"."""

import itertools
import re
import string
from collections.abc import Iterator

from keysieve.keywords._unicode import fold, word_pattern

_WORD_BYTES = (string.ascii_letters + string.digits + "_").encode()
_LOWER_OR_SPACE = bytes(code if code in _WORD_BYTES else 0x20 for code in range(256)).lower()
_SPACES = re.compile(r"\s+", re.ASCII)
_BATCH = 1 << 16


def words(text: str) -> list[bytes]:
    """The runs of letters, marks, digits and underscores in `text`, folded, as UTF-8."""
    if text.isascii():
        return text.encode().translate(_LOWER_OR_SPACE).split()
    return list(itertools.chain.from_iterable(word_batches(fold(text))))


def word_batches(folded: str) -> Iterator[list[bytes]]:
    """The words of folded text, some thousands at a time: a long record has millions."""
    if folded.isascii():
        spaced, start = folded.encode().translate(_LOWER_OR_SPACE), 0
        while (end := spaced.find(b" ", start + _BATCH)) >= 0:
            yield spaced[start:end].split()
            start = end
        yield spaced[start:].split()
    elif len(folded) <= _BATCH:
        yield " ".join(word_pattern(folded).findall(folded)).encode().split()
    else:
        matches = word_pattern(folded).finditer(folded)
        while batch := [match[0].encode() for match in itertools.islice(matches, _BATCH)]:
            yield batch


def single_spaced(text: str) -> str:
    """`text` with one space for each run of white space."""
    return _SPACES.sub(" ", text)


def field_name(name: str) -> str:
    """The form in which field names are compared: `User Name` is `user_name`."""
    folded = single_spaced(fold(name)).strip(" ").replace(" ", "_")
    return folded.encode(errors="replace").decode() or "_"


def field_marker(name: str) -> bytes:
    """The keyword of every record that has this field, and the prefix of the field's words."""
    return name.encode() + b":"


def split_keyword(keyword: bytes) -> tuple[bytes, bytes]:
    """A keyword's field (empty for a bare word) and word (empty for a field's marker)."""
    field, _, word = keyword.rpartition(b":")
    return field, word
