"""Undoing the escapes with which programs write text into logs.

Nothing says whether `%20` or `\\n` in a record is an escape, so a text is never replaced: each
reading of it counts. Stored segments depend on this table, so a change needs a new kind of `Rules`.
The C scanner, text/plain.c, must leave to Python every line in which a row can change a word.
"""

import codecs
import html
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from keysieve.readers import decode

_ROUNDS = 3  # an escaped text may be escaped again, as a URL in JSON in JSON is
_PIECES = 4096
_LETTERS = dict(zip("abefnrtv", "\a\b\x1b\f\n\r\t\v", strict=True))
_AUDIT_FIELDS = r"proctitle|name|cwd|comm|exe|cmd|acct|key|path|dir|data|a\d{1,4}(?:\[\d{1,4}\])?"
_AUDIT_TEXT = re.compile(r"[^\x02-\x08\x0b\x0c\x0e-\x1a\x1c-\x1f\ufffd]++")
_AUDIT_REASON = re.compile(r"[^!#-~]")  # auditd uses hexadecimal only for a value that has one


class _Escape(NamedTuple):
    sign: str  # a text without it is not searched for the pattern
    pattern: str
    undo: Callable[[str], str]


def _hexadecimal(run: str) -> str:
    return decode(bytes.fromhex(run.replace("%", "").replace("\\x", "")))


def _octal(run: str) -> str:
    return decode(bytes(int(run[at + 1 : at + 4], 8) for at in range(0, len(run), 4)))


def _decimal(array: str) -> str:
    """It begins at the closing quote of its name."""
    text = decode(bytes(int(code[0]) & 0xFF for code in re.finditer("[0-9]+", array)))
    return f'" {text} '


def _unicode(run: str) -> str:
    halves = codecs.decode(run, "unicode_escape")
    return halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _audit(pair: str) -> str:
    name, _, digits = pair.partition("=")
    text = bytes.fromhex(digits).decode(errors="replace")
    if _AUDIT_TEXT.fullmatch(text) and _AUDIT_REASON.search(text):
        return f"{name}={text}".replace("\0", " ")
    return pair


_ESCAPES = (
    # A terminal's control sequences, such as colours; and the same as `cat -v` shows them.
    _Escape("\x1b", r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\a\x1b]*+\a?|[ -/]*+[0-~])", lambda _: ""),
    _Escape("^[[", r"\^\[\[[0-9;]*+[A-Za-z]", lambda _: ""),
    # IRC's colours.
    _Escape("\x03", r"\x03(?:\d\d?(?:,\d\d?)?)?", lambda _: ""),
    # rsyslog's control characters.
    _Escape("#0", r"(?>#0[0-3][0-7])++", _octal),
    # Strings of C, JSON and their like.
    _Escape("\\x", r"(?>\\x[0-9A-Fa-f]{2})++", _hexadecimal),
    _Escape("\\", r"(?>\\u[0-9A-Fa-f]{4}|\\U000[0-9A-Fa-f]{5})++", _unicode),
    _Escape("\\", r"(?>\\[0-3][0-7]{2})++", _octal),
    _Escape("\\", r"""\\[abefnrtv"'/\\]""", lambda pair: _LETTERS.get(pair[1], pair[1])),
    # URLs, where a plus in a parameter is a space.
    _Escape("+", r"[?&][\w.-]++=[^\s&\"]++", lambda parameter: parameter.replace("+", " ")),
    _Escape("%", r"(?>%[0-9A-Fa-f]{2})++", _hexadecimal),
    # XML.
    _Escape("&", r"&(?:#[0-9]{1,7}|#x[0-9A-Fa-f]{1,6}|amp|lt|gt|quot|apos|nbsp);", html.unescape),
    # journalctl's JSON, for a value that is not printable.
    _Escape("[", r'"(?<=[A-Z0-9]") ?: ?\[\s*+\d{1,3}(?>,\s*+\d{1,3})++\s*+\]', _decimal),
    # Linux's audit records.
    _Escape("audit", rf"\b(?:{_AUDIT_FIELDS})=(?>[0-9A-F]{{2}}){{2,}}+\b", _audit),
)
_COMPILED = [(sign, re.compile(pattern, re.ASCII), undo) for sign, pattern, undo in _ESCAPES]
_ANY_SIGN = re.compile("|".join(re.escape(escape.sign) for escape in _ESCAPES))


def _undone(text: str, pattern: re.Pattern[str], undo: Callable[[str], str]) -> str:
    """`pattern.sub` would hold an object for each of what may be millions of matches."""
    joined: list[str] = []
    pieces, done = list[str](), 0
    for match in pattern.finditer(text):
        pieces += text[done : match.start()], undo(match[0])
        done = match.end()
        if len(pieces) > _PIECES:
            joined.append("".join(pieces))
            pieces.clear()
    return "".join([*joined, *pieces, text[done:]]) if done else text


def readings(text: str) -> Iterator[str]:
    """`text`, and what it becomes as each kind of escape in it is undone."""
    yield text
    for _ in range(_ROUNDS if _ANY_SIGN.search(text) else 0):
        changed = False
        for sign, pattern, undo in _COMPILED:
            if sign in text and (undone := _undone(text, pattern, undo)) != text:
                text, changed = undone, True
                yield text
        if not changed:
            return
