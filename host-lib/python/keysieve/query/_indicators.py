"""Lists of indicators: one literal text a line, as threat feeds and reports give them."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from keysieve import readers
from keysieve._files import StrPath
from keysieve._plan import QueryError
from keysieve.keywords import fold, words
from keysieve.query._parser import MAX_QUERY_LENGTH
from keysieve.query._query import is_network

MAX_INDICATORS = 1_000_000
_MAX_LINES = 4 * MAX_INDICATORS

_COMMENT = re.compile(r"#|;|//(?:\s|$)")
_REMARK = re.compile(r"(\S+)\s+(?:#|;|//\s).*")  # only after a text that has no spaces
_QUOTED = re.compile(r'"([^"]+)",?')
_DEFANGED = re.compile(
    r"\bh(?:xx|\*\*)p(?=s?[\[(:])|\bfxp(?=[\[(:])| ?[\[({](\.|dot|@|at)[\])}] ?|\[(:|://|/|:/)\]",
    re.IGNORECASE,
)
_SPELLED = {"dot": ".", "at": "@"}
_IPV6_NETWORK = re.compile(r"[0-9A-Fa-f]*+:[0-9A-Fa-f]*+:[0-9A-Fa-f:]*+/\d{1,3}")
_COLUMNS = re.compile(r"\S[,\t;]\S")


def _plain(defanged: re.Match[str]) -> str:
    if sign := defanged[1] or defanged[2]:
        return _SPELLED.get(sign.lower(), sign)
    return "ftp" if defanged[0].lower() == "fxp" else "http"


def _cleaned(line: str, changes: Counter[str], examples: dict[str, str]) -> str:
    text = line.strip(" \t\ufeff\u200b\xa0")
    if _COMMENT.match(text):
        changes["comments skipped"] += 1
        return ""
    if text and text != line:
        changes["trimmed of white space"] += 1
    for change, pattern in (("remarks cut off", _REMARK), ("taken out of quotes", _QUOTED)):
        if match := pattern.fullmatch(text):
            changes[change] += 1
            text = match[1].strip()
    if (plain := _DEFANGED.sub(_plain, text)) != text:
        changes["refanged"] += 1
        examples.setdefault("refanged", f" (such as {text} to {plain})")
    return plain


@dataclass(frozen=True)
class Indicators:
    """`lines` has a text for each line of the list, which is empty if that line holds none.

    `notices` says what was changed on the way.
    """

    lines: tuple[str, ...]
    notices: tuple[str, ...] = ()

    @property
    def texts(self) -> list[str]:
        """Each indicator once, in order."""
        return [text for text in dict.fromkeys(self.lines) if text]

    @property
    def _has_network(self) -> bool:
        return any(is_network(fold(text)) for text in self.lines)

    @classmethod
    def of(cls, given: "Indicators | Iterable[str]") -> "Indicators":
        """Strings are taken verbatim."""
        if isinstance(given, str):
            raise TypeError("indicators must be a list of strings")
        return given if isinstance(given, Indicators) else cls.parse(given, verbatim=True)

    @classmethod
    def parse(
        cls, lines: Iterable[str], name: str = "the list", *, verbatim: bool = False
    ) -> "Indicators":
        """Unless `verbatim`, comments, padding and quotes go, and defanging is undone."""
        changes: Counter[str] = Counter()
        examples: dict[str, str] = {}
        texts, count = [], 0
        for number, line in enumerate(lines, 1):
            line = line.rstrip("\r\n")
            if len(line) > MAX_QUERY_LENGTH:
                raise QueryError(f"{name}: line {number} is over {MAX_QUERY_LENGTH:,} characters")
            if not line.strip():
                changes["blank lines skipped"] += 1
                line = ""
            texts.append(line if verbatim else _cleaned(line, changes, examples))
            if texts[-1] and not words(texts[-1]):
                raise QueryError(
                    f"{name}: line {number}, {line[:80]!r}, has no word: only words can be found"
                )
            count += bool(texts[-1])
            if count > MAX_INDICATORS or number > _MAX_LINES:
                raise QueryError(f"{name}: a list holds at most {MAX_INDICATORS:,} indicators")
        if not count:
            raise QueryError(f"{name}: holds no indicator")
        changes["repeats dropped"] = count - len(set(texts) - {""})
        told = [f"{what}: {n:,}{examples.get(what, '')}" for what, n in changes.items() if n]
        notices = [f"{name}: {'; '.join(told)}"] if told else []
        if not verbatim and 2 * sum(bool(_COLUMNS.search(text)) for text in texts) > count:
            notices.append(
                f"warning: {name} looks like a table, but each whole line is searched for: "
                "cut out the column of indicators"
            )
        if network := next(filter(_IPV6_NETWORK.fullmatch, texts), None):
            notices.append(
                f"warning: {name}: an IPv6 network such as {network[:80]} is searched for as text: "
                "only IPv4 networks can be found"
            )
        return cls(tuple(texts), tuple(notices))

    @classmethod
    def read(cls, path: StrPath, *, verbatim: bool = False) -> "Indicators":
        """From a file in any encoding or compression that `ingest` reads, or from "-"."""
        notices: list[str] = []
        records = readers.read(str(path), readers.ReadOptions("text"), notices.append)
        name = "standard input" if path == readers.STDIN else str(path)
        found = cls.parse((record.text() for record in records), name, verbatim=verbatim)
        return cls(found.lines, (*notices, *found.notices))
