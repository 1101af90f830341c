"""What a query's author may have meant by another program's syntax, which is plain text here."""

import re
from collections.abc import Iterator

_PHRASE = re.compile(r'"(?>[^"\\]|\\.)*+"', re.DOTALL)
_START = r"(?<![^\s(])"  # of a term

# Each pattern, and the hint that is made of its groups.
_OPERATORS = {
    r"(?<=\S)\s+(and|And)\s+(?=\S)": "{0!r} is searched for as a word; the operator is AND",
    r"(?<=\S)\s+(or|Or)\s+(?=\S)": "{0!r} is searched for as a word; the operator is OR",
}
_LIKELY = {
    rf"{_START}(not|Not)\s+(?=\S)": "{0!r} is searched for as a word; the operator is NOT",
    rf'{_START}([-!])\s?([^\W\d][^\s)]*|""|\()': "'{0}' is searched for as text; "
    "to leave something out, put NOT before it",
    r"(\\?\|+)": "'{0}' is searched for as text; to find either side, write a OR b",
    r"(?<!\S)(&&?)(?!\S)|\w(?=&&)": "'&' is searched for as text; the operator is AND",
}
_POSSIBLE = {
    rf'{_START}\+(?=[\w"])': "'+' is searched for as text; every word is needed without it",
    rf"{_START}([^\W\d][\w.@-]*)!=([^\s()]+)": "'!=' is searched for as text; "
    "to leave out a field's value, write NOT {0}:{1}",
    rf"{_START}([^\W\d][\w.-]*|@\w+)==?([^\s()=]+)": "'{0}={1}' is searched for as text; "
    "for a field of JSON, CSV or mail, write {0}:{1}",
    rf"{_START}\^|\w\$(?![^\s)])|\\[bdsw.]|\[\w-\w|\w\?|\w~|\w%(?![^\s)])": "there are no "
    "wildcards or regular expressions: only whole words can be found",
    rf"{_START}'[^']*'(?![^\s)])": "single quotes are searched for as text; a phrase takes "
    "double quotes",
    rf"{_START}date:(?![^\s)]*\.\.)([^\s)]+)": "date:{0} looks in a field named date; for the "
    "records' own times, write date:{0}..{0}",
    rf"{_START}(before|after|since|until):\d": "{0}: looks in a field of that name; for the "
    "records' own times, write date:A..B",
    rf"{_START}([\w-]+\([\w-]+\)):([^\s()]+)": "'{0}:{1}' is searched for as text; for a field of "
    'that name, write "{0}":{1}',
    rf"{_START}([0-9A-Fa-f]*:[0-9A-Fa-f:]*:/\d+)": "{0} is searched for as text: only IPv4 "
    "networks can be found",
    rf"{_START}([^\W\d]\w*):(?=\s)": "'{0}:' is searched for as text; for a field, leave out the "
    "space after the colon",
}


def _found(table: dict[str, str], query: str) -> Iterator[str]:
    unquoted = _PHRASE.sub('""', query)
    for pattern, hint in table.items():
        if match := re.search(pattern, unquoted):
            yield hint.format(*match.groups()).replace('""', '"..."')


def hints(query: str, found: bool | None = False) -> list[str]:
    """Remarks on a query that has `found` something or nothing, or (None) is yet to be run."""
    remarks = list(_found(_OPERATORS, query))
    if not found:
        remarks += _found(_LIKELY, query)
    if found is False:
        remarks += _found(_POSSIBLE, query)
        if "*" in query:
            remarks.append("a quoted '*' is searched for as text: only whole words can be found")
    return remarks
