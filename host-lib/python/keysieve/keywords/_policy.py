"""What gets indexed, and so which queries an index can answer."""

import functools
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass

from keysieve.errors import KeysieveError
from keysieve.keywords._tokens import ascii_words, field_marker, field_name, words
from keysieve.keywords._unicode import fold
from keysieve.readers import Document, Record

MAX_KEYWORDS_PER_RECORD = 250_000

_FORMAT_VERSION = 1
_NAME_BEFORE_VALUE = re.compile(r'(?<![^\s()":])[^\s()":]++:(?=\S)', re.ASCII)


class LimitError(KeysieveError):
    """A record has more keywords than an index takes."""


class UnindexedError(KeysieveError):
    """A query asks for something that was left out of the index."""


@dataclass(frozen=True)
class Policy:
    """Limits on indexing. The default indexes every word, and every field's words by name.

    `fields` indexes only those fields, and only by name. `pattern` keeps only the words that
    the regular expression matches whole. `skip_numbers` leaves out words made of 0 to 9.
    """

    fields: tuple[str, ...] = ()
    pattern: str | None = None
    skip_numbers: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "fields", tuple(sorted(set(map(field_name, self.fields)))))
        try:
            self._compiled  # noqa: B018 (fail now, not at the first record)
        except (re.error, ValueError, OverflowError, RecursionError) as error:
            raise KeysieveError(f"{self.pattern!r} is not a regular expression: {error}") from None

    @functools.cached_property
    def _compiled(self) -> re.Pattern[str] | None:
        # re.ASCII keeps the meaning of \w and \d apart from the interpreter's Unicode version.
        return None if self.pattern is None else re.compile(self.pattern, re.ASCII | re.IGNORECASE)

    @functools.cached_property
    def restricted(self) -> bool:
        """Whether anything is left out."""
        return bool(self.fields) or self.pattern is not None or self.skip_numbers

    def keywords(self, record: Record) -> set[bytes]:
        """The keywords under which `record` is indexed."""
        if not record.context and not self.fields and not self._compiled and record.data.isascii():
            found = set(self._kept(ascii_words(record.data)))
        elif self.fields:
            found = self._chosen_fields(record.parse())
        else:
            found = self._text_and_fields(record.parse())
        if len(found) > MAX_KEYWORDS_PER_RECORD:
            raise LimitError(
                f"a record has {len(found):,} distinct keywords, and the limit is "
                f"{MAX_KEYWORDS_PER_RECORD:,}: index less with --fields, --pattern or "
                "--skip-numbers"
            )
        return found

    def _kept(self, candidates: Iterable[bytes]) -> Iterable[bytes]:
        if self.skip_numbers:
            candidates = [word for word in candidates if not word.isdigit()]
        if self._compiled:
            candidates = [word for word in candidates if self._compiled.fullmatch(word.decode())]
        return candidates

    def _field(self, name: str, value: str) -> list[bytes]:
        marker = field_marker(name)
        return [marker, *[marker + word for word in self._kept(words(value))]]

    # Where a record lacks the field, `name:value` is looked for in its text. Both methods below
    # add the bare words which that needs, even if the policy would leave them out.

    def _text_and_fields(self, document: Document) -> set[bytes]:
        found = set(self._kept(words(document.text)))
        if self._compiled and found:
            found.update(name_words(" ".join(_NAME_BEFORE_VALUE.findall(fold(document.text)))))
        for name, value in document.fields:
            if not (document.is_mail and name == Document.BODY):  # bare words stand in for it
                found.update(self._field(_cached_field_name(name), value))
        return found

    def _chosen_fields(self, document: Document) -> set[bytes]:
        found: set[bytes] = set()
        for raw_name, value in document.fields:
            if (name := _cached_field_name(raw_name)) in self.fields:
                found.update(self._field(name, value))
        if absent := [name for name in self.fields if field_marker(name) not in found]:
            text = fold(document.text)
            for name in absent:
                if f"{name}:" in text:
                    found.update(self._kept(words(text)), name_words(name))
        return found

    def _require(self, field: str | None, text: str) -> None:
        """Raise unless the index can find `text`, in `field` or anywhere."""
        if self.fields and field not in self.fields:
            wanted = f"the field {field!r}" if field else f"{text!r} outside a field"
            raise UnindexedError(
                f"cannot search for {wanted}: only these fields were indexed, "
                f"each as FIELD:VALUE: {', '.join(self.fields)}"
            )
        for word in words(text):
            if self.skip_numbers and word.isdigit():
                raise UnindexedError(f"cannot search for {text!r}: numbers were not indexed")
            if self._compiled and not self._compiled.fullmatch(word.decode()):
                raise UnindexedError(
                    f"cannot search for {word.decode()!r}: only words that match "
                    f"{self.pattern!r} were indexed"
                )

    def to_bytes(self) -> bytes:
        """The stored form. It names fields and words, so keep it as secret as a record."""
        return json.dumps([_FORMAT_VERSION, self.fields, self.pattern, self.skip_numbers]).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Policy":
        """Undo `to_bytes`."""
        try:
            stored = json.loads(data)
        except (ValueError, RecursionError):
            stored = None
        match stored:
            case [version, list(fields), str() | None as pattern, bool(skip_numbers)] if (
                version == _FORMAT_VERSION and all(isinstance(name, str) for name in fields)
            ):
                return cls(tuple(fields), pattern, skip_numbers)
        raise KeysieveError("the indexing policy is damaged, or comes from a later release")


_cached_field_name = functools.lru_cache(maxsize=4096)(field_name)


def name_words(name: str) -> list[bytes]:
    """The words of `name` that every policy indexes where `name:value` appears in a text."""
    return [word for word in words(name) if not word.isdigit()]
