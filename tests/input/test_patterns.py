"""The package's regular expressions mean the same on every Python that it supports.

Before 3.11.5, which includes Debian 12's, `(?:ab)*+` keeps the `a` of a last attempt that failed.
`(?>ab)*+` means the same, and is right on all of them. `make soak` runs the suites on 3.11.0.
"""

import re

import pytest

from support import ROOT

TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|(\(\?>|\()|(\)(?:(?:[*+?]|\{+[\d,]+\}+)\+)?)")


def unsafe_repeats(line):
    """Where a group that is not atomic is repeated possessively."""
    openings = []
    for token in TOKEN.finditer(line):
        if token[1]:
            openings.append(token[1])
        elif token[2]:
            opening = openings.pop() if openings else None
            if token[2] != ")" and opening != "(?>":
                yield token.start()


def test_only_atomic_groups_are_repeated_possessively():
    sources = sorted((ROOT / "host-lib/python").rglob("*.py"))
    lines = [(path.name, line) for path in sources for line in path.read_text().splitlines()]
    assert any("(?>" in line for _, line in lines)
    assert [(name, line) for name, line in lines if list(unsafe_repeats(line))] == []


@pytest.mark.parametrize(
    ("line", "faults"),
    [
        (r'compile(r"(?:ab)*+")', 1),
        (r'rf"(a(?>b)++[)]){{2,}}+"', 1),
        (r'"(?>(?:a|\))++)?+"', 1),
        (r'"(?>a(?:b)+\)++[)]*+){2}+"', 0),
    ],
)
def test_the_check_reads_nested_groups(line, faults):
    assert len(list(unsafe_repeats(line))) == faults
