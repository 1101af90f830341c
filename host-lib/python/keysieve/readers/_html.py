"""The text that a reader of an HTML mail sees."""

import html.parser

_HIDDEN = frozenset({"script", "style"})
_WITHIN_A_WORD = frozenset(
    {"a", "abbr", "b", "big", "code", "em", "font", "i", "mark", "s", "small", "span", "strong"}
    | {"sub", "sup", "tt", "u", "wbr"}
)
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u2060\ufeff"))  # hints for breaking lines


class _Extractor(html.parser.HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.attributes: list[str] = []
        self._hidden = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_endtag(tag)
        self._hidden = tag in _HIDDEN
        self.attributes += [
            value
            for name, value in attrs
            if value and (tag, name) in (("a", "href"), ("img", "alt"))
        ]

    def handle_endtag(self, tag: str) -> None:
        self._hidden = False
        if tag not in _WITHIN_A_WORD:
            self.pieces.append(" ")

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            self.pieces.append(data)


def visible_text(markup: str) -> str:
    """The text of `markup`, followed by the targets of its links and its images' descriptions."""
    extractor = _Extractor()
    try:
        extractor.feed(markup)
        extractor.close()
    except (AssertionError, ValueError):  # html.parser's answers to some malformed markup
        return markup
    return "\n".join(["".join(extractor.pieces), *extractor.attributes]).translate(_INVISIBLE)
