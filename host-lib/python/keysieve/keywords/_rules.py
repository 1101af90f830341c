"""The kinds of rules by which text becomes keywords, for a record and for a query alike.

A segment says which kind indexed it, and is searched by that kind for ever. Each kind gives a
record all the keywords of the first release, so that its query files work on every segment.
"""

import enum
import functools
import itertools
import re
from collections.abc import Iterable, Iterator

from keysieve.keywords import _addresses, _escapes, _scripts
from keysieve.keywords._limits import check_length
from keysieve.keywords._tokens import field_marker, word_batches, words
from keysieve.keywords._unicode import fold, unaccented, word_pattern
from keysieve.readers import Document, Origin, Record

SOURCE = "source"
_BATCH = 1 << 16
_SHORT_WORD_BYTES = 64
_NOT_ASCII = re.compile(r"[^\0-\x7f]++")

Choices = list[list[bytes]]
"""Any one of these lists of keywords, in full."""


def _batches(keywords: Iterator[bytes]) -> Iterator[list[bytes]]:
    return iter(lambda: list(itertools.islice(keywords, _BATCH)), [])


def _in_word(character: str) -> bool:
    return word_pattern(character).match(character) is not None


def _parts(word: bytes) -> Iterable[bytes]:
    return _short_parts(word) if len(word) <= _SHORT_WORD_BYTES else _each_part(word)


def _each_part(word: bytes) -> Iterator[bytes]:
    return map(str.encode, _scripts.parts(word.decode(), every_character=True))


@functools.lru_cache(maxsize=4096)
def _short_parts(word: bytes) -> tuple[bytes, ...]:
    return tuple(_each_part(word))


class Rules(enum.IntEnum):
    """The numbers are stored."""

    FIRST = 0  # those of the first release: whole words
    LITERAL = 1  # `grep -iw`; whole IPv4 addresses and labels are keywords too
    STANDARD = 2  # also decoded text, inner fields, words within runs, networks and IPv6
    UNACCENTED = 3  # also each word without its accents

    def __init__(self, number: int) -> None:
        self.decodes = number >= 2
        # Every record under these rules has this keyword. No field's name has a space.
        self.marker = field_marker(" rules") + b"%d" % number

    # What a record says

    def document(self, record: Record) -> Document:
        """Its fields can be iterated over once."""
        return record.parse_lazily(in_depth=self.decodes)

    def texts(self, record: Record, document: Document, *, limited: bool = False) -> Iterator[str]:
        """The texts in which a word outside a field is looked for, folded."""
        if self is Rules.FIRST or document.is_mail:
            texts = [document.text]
        elif self is Rules.LITERAL:
            texts = [record.text()]
        else:
            texts = list(dict.fromkeys([document.text, record.text()]))
        return itertools.chain.from_iterable(self.readings(t, limited=limited) for t in texts)

    def readings(self, text: str, *, limited: bool = False) -> Iterator[str]:
        """Each way to read `text`, folded. If it is `limited`, too long a one is an error."""
        for reading in _escapes.readings(text) if self.decodes else (text,):
            if limited:
                check_length(reading)
            yield (folded := fold(reading))
            if self is Rules.UNACCENTED and (plain := unaccented(folded)) != folded:
                yield plain
            folded = plain = ""  # each may be large, and so may the next reading

    def labels(self, origin: Origin | None) -> list[tuple[str, str]]:
        """The fields that records have by where they came from."""
        return [(SOURCE, origin.name), *origin.tags] if origin and self else []

    def keyword_batches(self, folded: str) -> Iterator[list[bytes]]:
        """The keywords of one reading, with repeats, in lists of bounded length."""
        for batch in word_batches(folded):
            yield batch
            if self.decodes and not folded.isascii():
                parts = map(_parts, set(itertools.filterfalse(bytes.isascii, batch)))
                yield from _batches(itertools.chain.from_iterable(parts))
        if self and _addresses.may_be_in(folded):
            yield from _batches(self._addresses(folded))

    def _addresses(self, folded: str) -> Iterator[bytes]:
        if not folded.isascii():  # all that counts of other characters is whether they join a digit
            folded = _NOT_ASCII.sub(lambda run: _stand_in(self, run[0][0], run[0][-1]), folded)
        for address in _addresses.ipv4_in(folded):
            yield address
            if self.decodes:
                yield from _addresses.networks_of(address)
        if self.decodes:
            yield from _addresses.ipv6_in(folded)

    # What a query's text asks for. It is folded already.

    def spelling(self, text: str) -> str:
        """The form in which `text` is looked for."""
        return (self is Rules.UNACCENTED and unaccented(text)) or text

    def words(self, text: str) -> list[bytes]:
        """Words that a record has if it has `text`."""
        whole = words(text)
        if not self.decodes or text.isascii():
            return whole
        parts = (_scripts.parts(word.decode(), every_character=False) for word in whole)
        return [part.encode() for part in itertools.chain.from_iterable(parts)]

    def keywords(self, text: str) -> list[bytes]:
        """The same, but with one keyword for the four numbers of an address."""
        if not self or not text.isascii():
            return self.words(text)
        addresses = [address.encode() for address in _addresses.LONE_IPV4.findall(text)]
        return words(_addresses.LONE_IPV4.sub(" ", text)) + addresses

    def equivalents(self, text: str) -> list[bytes]:
        """If `text` is a network or an IPv6 address, the keywords of the addresses it means."""
        if not self.decodes:
            return []
        return [address] if (address := _addresses.ipv6(text)) else _addresses.network(text)

    def necessary(self, text: str) -> Choices:
        """What every record that matches `text` has."""
        choices = [[keyword] for keyword in self.equivalents(text)]
        if choices and "/" in text:  # where a network is written out, one of its addresses is
            return choices
        return [self.keywords(text), *choices]

    def sufficient(self, text: str) -> list[bytes]:
        """Keywords that only a record that matches `text` has."""
        whole = text.encode()
        return [whole] if [whole] in (words(text), self.keywords(text)) else self.equivalents(text)

    def _joins(self, outside: str, inside: str, *, after: bool = False) -> bool:
        """Whether a character next to a match makes it a part of a longer word."""
        pair = inside + outside if after else outside + inside
        return _in_word(outside) and not (self.decodes and _scripts.is_edge(pair))

    def contains(self, folded: str, text: str) -> bool:
        """Whether `text` is in a reading with no word going on at either end, like grep -w."""
        start = folded.find(text)
        while start >= 0:
            end = start + len(text)
            before, behind = folded[max(start - 1, 0) : start], folded[end : end + 1]
            if not (self._joins(before, text[:1]) or self._joins(behind, text[-1:], after=True)):
                return True
            start = folded.find(text, start + 1)
        return False

    def has_address(self, folded: str, equivalents: frozenset[bytes]) -> bool:
        return not equivalents.isdisjoint(self._addresses(folded))


@functools.lru_cache(maxsize=4096)
def _stand_in(rules: Rules, first: str, last: str) -> str:
    """ASCII that joins a digit at either end if a run from `first` to `last` does."""
    return " ".join("_" if rules._joins(end, "0") else "" for end in (first, last))


def known_rules(numbers: Iterable[int]) -> tuple[Rules, ...]:
    """The kinds with these numbers; or every kind, if none is given or one is a later release's."""
    wanted = set(numbers)
    return tuple(map(Rules, sorted(wanted))) if wanted and wanted <= set(Rules) else tuple(Rules)
