"""Turns the project's C headers into declarations that cffi accepts."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
_INCLUDE = re.compile(r'#include (?:"([^"]+)"|<(keysieve/[^>]+)>)')
_INTEGER_MACRO = re.compile(r"#define (\w+) +\(?(\d+|0x[0-9a-fA-F]+)[uU]?\)?\s*$")
_ALIAS_MACRO = re.compile(r"#define (\w+) +([A-Z]\w*)\s*$")
_NOT_FOR_CFFI = re.compile(
    r"^#ifdef __cplusplus.*?^#endif"
    r"|^static inline [^{]*\{[^\n]*\}$"
    r"|^static inline .*?^\}"
    r"|^_Static_assert\(.*?\);$",
    re.DOTALL | re.MULTILINE,
)
_DECORATION = re.compile(r"\bKS_CHECKED\b|\b_Alignas\(\w+\)")


def _lines(
    header: Path, roots: Sequence[Path], seen: set[Path], integers: dict[str, str]
) -> Iterator[str]:
    if header.resolve() in seen:
        return
    seen.add(header.resolve())
    text = _COMMENT.sub("", header.read_text(encoding="utf-8")).replace("\\\n", " ")
    for line in _NOT_FOR_CFFI.sub("", text).splitlines():
        if include := _INCLUDE.match(line):
            candidates = (root / (include[1] or include[2]) for root in (header.parent, *roots))
            yield from _lines(
                next(path for path in candidates if path.exists()), roots, seen, integers
            )
        elif macro := _INTEGER_MACRO.match(line):
            integers[macro[1]] = macro[2]
            yield f"#define {macro[1]} {macro[2]}"
        elif (alias := _ALIAS_MACRO.match(line)) and alias[2] in integers:
            integers[alias[1]] = integers[alias[2]]
            yield f"#define {alias[1]} {integers[alias[1]]}"
        elif not line.startswith("#"):
            yield _DECORATION.sub("", line)


def declarations(headers: Iterable[Path], roots: Sequence[Path]) -> str:
    """Follows the project's includes; keeps types, prototypes and integer macros."""
    seen: set[Path] = set()
    integers: dict[str, str] = {}
    return "\n".join(line for header in headers for line in _lines(header, roots, seen, integers))
