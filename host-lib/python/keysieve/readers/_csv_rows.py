"""The cells of one CSV row.

The `csv` module cannot say where in the input a row ends, and its limit on a cell's size can be
lifted only for the whole process. Hence these few patterns, which the tests compare with it.
"""

import functools
import re
from collections.abc import Sequence

from keysieve.readers._base import Document

_QUOTED_TEXT = r'(?>[^"]++|"")*+'


@functools.cache
def _cell(delimiter: str) -> re.Pattern[str]:
    """Groups: the quoted text, its closing quote, unquoted text, and the delimiter after."""
    mark = re.escape(delimiter)
    padding = "" if delimiter == " " else " *"
    return re.compile(f'(?:{padding}"({_QUOTED_TEXT})("?))?([^{mark}]*)({mark}?)')


def split(row: str, delimiter: str, limit: int = -1) -> tuple[list[str], bool]:
    """The cells of `row`, and whether the last one is still waiting for its closing quote.

    It stops at one cell more than any `limit`.
    """
    row = row.rstrip("\r\n")
    if '"' not in row:
        return row.split(delimiter, limit), False
    cells = []
    for match in _cell(delimiter).finditer(row):
        quoted, closing, plain, more = match.groups()
        cells.append((quoted or "").replace('""', '"') + plain)
        if not more or len(cells) == limit + 1:
            break
    return cells, closing == ""


def parse(row: str, delimiter: str, columns: Sequence[str], *, quoted: bool) -> Document:
    """The document for `row`. A cell without a heading is named by its place, as `column7`."""
    cells = split(row, delimiter)[0] if quoted else row.rstrip("\r\n").split(delimiter)
    cells += [""] * (len(columns) - len(cells))
    names = [*columns, *[""] * (len(cells) - len(columns))]
    fields = [
        (name or f"column{place}", cell)
        for place, (name, cell) in enumerate(zip(names, cells, strict=True), 1)
        if name or cell
    ]
    return Document(row.replace('""', '"') if quoted else row, fields)
