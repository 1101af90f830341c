"""Every example in the README and the docs works as it is shown. pages.py has the conventions."""

import re

import pytest

from manual.pages import NAMES, Page, page
from manual.reader import RUNNABLE, Reader
from support import ROOT


def follow(blocks, scratch):
    with Reader(scratch) as reader:
        for block in blocks:
            reader.follow(block)


def has_examples(name):
    return any(b.language in RUNNABLE and not b.not_run for b in page(ROOT / name).blocks)


@pytest.mark.parametrize("name", [name for name in NAMES if has_examples(name)])
def test_the_examples_work(name, tmp_path):
    follow(page(ROOT / name).blocks, tmp_path)


@pytest.mark.parametrize("name", NAMES)
def test_no_command_hides_in_a_block_that_is_not_run(name):
    for block in page(ROOT / name).blocks:
        if block.language not in RUNNABLE:
            command = re.search(r"^(\$|keysieve|make|pip) ", block.text, re.MULTILINE)
            assert not command, f"line {block.line}: fence it as sh or console"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("```sh\ntrue\nfalse | cat\n```", "exit status 1"),
        ("```console\n$ echo 1 0\n1 1\n```", "The page shows"),
        ("```console\n$ seq 3\n1\n2\n```", "The page shows"),
        ("```console\n$ seq 3\n1 ...\n```", "The page shows"),
        ("```python\nassert 1 == 2\n```", "AssertionError"),
        ("```c\nint f(void) { return ks_absent(); }\n```", "ks_absent"),
        ("<!-- not run: this one -->\n```sh\ntrue\n```\n```sh\nexit 0\n```", "exit status"),
    ],
)
def test_a_wrong_example_is_caught(text, complaint, tmp_path):
    (tmp_path / "page.md").write_text(text + "\n")
    with pytest.raises(AssertionError, match=complaint):
        follow(Page(tmp_path / "page.md").blocks, tmp_path)
