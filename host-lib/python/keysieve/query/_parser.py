"""From query text to a tree.

any  = all {"OR" all}
all  = item {["AND"] item}
item = "NOT" item | "date:" [time] ".." [time] | [name ":"] ("(" any ")" | phrase | text)
"""

import datetime
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from keysieve._plan import QueryError
from keysieve.keywords import Rules, field_name, fold
from keysieve.query._period import Period

MAX_QUERY_LENGTH = 100_000
MAX_QUERY_DEPTH = 64


@dataclass(frozen=True)
class Term:
    """Folded text to find between word boundaries, in `field` or anywhere."""

    text: str
    field: str | None = None
    or_in_text: bool = False  # in a record without the field, look for `field:text` as text


@dataclass(frozen=True)
class Not:
    operand: "Node"


@dataclass(frozen=True)
class And:
    operands: tuple["Node", ...]


@dataclass(frozen=True)
class Or:
    operands: tuple["Node", ...]


Node = Term | Period | Not | And | Or


class _Token(NamedTuple):
    kind: str  # an operator, a parenthesis, "text", "name", "quoted name" or "end"
    text: str
    column: int


_OPERATOR = re.compile(r'[()]|(?:AND|OR|NOT)(?=[\s()"]|\Z)')
_PHRASE = re.compile(r'"((?>[^"\\]|\\.)*+)"', re.DOTALL)
_ESCAPE = re.compile(r'\\(["\\])')
_NAME = re.compile(r'([^\s():"0-9][^\s():"]*):(?=[^\s)])')
_IPV6_CHARACTERS = re.compile(r"[0-9A-Fa-f:.]++(?![^\s)%])")
_VALUE_FOLLOWS = re.compile(r":[^\s)]")


def _fail(column: int, problem: str) -> QueryError:
    return QueryError(f"bad query at column {column + 1}: {problem}")


def _end_of_text(query: str, start: int) -> int:
    """Where unquoted text ends. Pairs of parentheses in it are its own: `sshd(pam_unix)`."""
    end, depth, quoted = start, 0, False
    while end < len(query):
        character = query[end]
        if character == '"':
            quoted = not quoted
        elif not quoted:
            if character.isspace() or (character == ")" and depth == 0):
                break
            depth += (character == "(") - (character == ")")
        end += 1
    if quoted:
        raise _fail(start, "a quotation mark is never closed")
    if depth:
        raise _fail(start, "put a space before '(' to start a group, or quote the text")
    if "*" in query[start:end]:
        raise _fail(start, "only whole words can be found; to look for a real '*', quote it")
    return end


def _is_ipv6(query: str, start: int) -> bool:
    """In `fe80::1`, `fe80` is not the name of a field."""
    match = _IPV6_CHARACTERS.match(query, start)
    return bool(match and Rules.STANDARD.equivalents(match[0]))


def _tokens(query: str) -> Iterator[_Token]:
    at, after_name = 0, False
    while at < len(query):
        start = at
        if query[at].isspace():
            at += 1
            continue
        if (match := _OPERATOR.match(query, at)) and (not after_name or match[0] == "("):
            kind, text, at = match[0], match[0], match.end()
        elif match := _PHRASE.match(query, at):
            kind, text, at = "text", _ESCAPE.sub(r"\1", match[1]), match.end()
            if not text.strip():
                raise _fail(start, "the phrase is empty")
            if not after_name and _VALUE_FOLLOWS.match(query, at):
                kind, at = "quoted name", at + 1
        elif not after_name and (match := _NAME.match(query, at)) and not _is_ipv6(query, at):
            kind, text, at = "name", match[1], match.end()
        else:
            at = _end_of_text(query, at)
            kind, text = "text", query[start:at]
        after_name = kind.endswith("name")
        yield _Token(kind, text, start)
    yield _Token("end", "", at)


class _Parser:
    def __init__(self, query: str, zone: datetime.tzinfo | None) -> None:
        self._query, self._zone = query, zone
        self._tokens = _tokens(query)
        self._next = next(self._tokens)

    def _take(self) -> _Token:
        token = self._next
        self._next = next(self._tokens, token)
        return token

    def whole(self) -> Node:
        if self._next.kind == "end":
            raise QueryError("the query is empty")
        tree = self._any(0, None)
        if self._next.kind != "end":
            raise _fail(self._next.column, "this ')' closes nothing")
        return tree

    def _any(self, depth: int, name: _Token | None) -> Node:
        operands = [self._all(depth, name)]
        while self._next.kind == "OR":
            self._take()
            operands.append(self._all(depth, name))
        return Or(tuple(operands)) if len(operands) > 1 else operands[0]

    def _all(self, depth: int, name: _Token | None) -> Node:
        operands = [self._item(depth, name)]
        while self._next.kind not in ("OR", ")", "end"):
            if self._next.kind == "AND":
                self._take()
            operands.append(self._item(depth, name))
        return And(tuple(operands)) if len(operands) > 1 else operands[0]

    def _period(self, token: _Token) -> Period:
        try:
            return Period.parse(token.text, self._zone)
        except QueryError as error:
            raise _fail(token.column, f"{error}; or quote it if it is text") from None

    def _item(self, depth: int, name: _Token | None) -> Node:
        token = self._take()
        if depth > MAX_QUERY_DEPTH:
            raise _fail(token.column, f"nested more than {MAX_QUERY_DEPTH} deep")
        match token.kind:
            case "NOT":
                return Not(self._item(depth + 1, name))
            case "(":
                group = self._any(depth + 1, name)
                if self._take().kind != ")":
                    raise _fail(token.column, "this '(' is never closed")
                return group
            case "name" | "quoted name":
                if name:
                    raise _fail(
                        token.column, f"a field within {name.text!r}; quote it if it is text"
                    )
                return self._item(depth, token)
            case "text":
                text = fold(token.text)
                if name is None:
                    return Term(text)
                field = field_name(name.text)
                if field == "date" and ".." in text and self._query[token.column] != '"':
                    return self._period(token)
                # Folding can turn a plain name into one that would have needed quotes.
                plain = name.kind == "name" and not re.search(r'[():"]', field)
                return Term(text.strip(), field, or_in_text=plain)
            case "end":
                raise _fail(token.column, "a word is missing at the end")
        raise _fail(token.column, f"expected a word, not {token.text!r}; quote it if it is one")


def parse(query: str, zone: datetime.tzinfo | None = datetime.UTC) -> Node:
    """The tree of `query`. `zone` is for its times that name none."""
    if len(query) > MAX_QUERY_LENGTH:
        raise QueryError(f"the query is longer than {MAX_QUERY_LENGTH:,} characters")
    if undecoded := re.search("[\ud800-\udfff]", query):
        raise _fail(undecoded.start(), "not valid UTF-8; check the terminal's locale")
    return _Parser(query, zone).whole()
