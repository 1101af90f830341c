"""Whatever the manual links to or names exists, in the examples that are not run too."""

import functools
import pkgutil
import re
import subprocess
from urllib.parse import urlsplit

import click
import pytest

from keysieve import cli
from manual.pages import NAMES, Page, page
from support import BUILD, ROOT

FOLDERS = "docs|driver|firmware|fpga|host-lib|rtl|sim|tests"


def dead_links(source):
    for link in source.links:
        url = urlsplit(link)
        target = (source.path.parent / url.path).resolve() if url.path else source.path
        if url.scheme:
            continue
        if not target.exists() or (url.fragment and url.fragment not in page(target).anchors):
            yield link


@functools.cache
def make_targets():
    listing = subprocess.check_output(["make", "-s", "-C", ROOT, "help"], text=True)
    return {line.split()[0] for line in listing.splitlines()}


@functools.cache
def c_names():
    headers = [*(ROOT / "host-lib/include").rglob("*.h"), *(BUILD / "gen/include").rglob("*.h")]
    return {name for header in headers for name in re.findall(r"\w+", header.read_text())}


def is_command(words):
    """Whether these words after `keysieve` name a command, and only options that it has."""
    command, words = cli.root, list(words)
    context = click.Context(command)
    while isinstance(command, click.Group) and words and re.fullmatch(r"[a-z][a-z-]*", words[0]):
        command = command.get_command(context, words.pop(0))
        if command is None:
            return False
    options = {o for p in command.get_params(context) for o in p.opts + p.secondary_opts}
    return all(word in options for word in words if re.fullmatch(r"--?[a-z][a-z-]*", word))


def is_python_name(name):
    try:
        pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        return False
    return True


def unknown_names(source):
    shell = [block for block in source.blocks if block.language in ("sh", "console")]
    for text in source.code_spans + [command for b in shell for command, _ in b.commands()]:
        for words in re.findall(r"(?:^|[;|&(] ?|do |bin/)keysieve ([^#|;&)]+)", text):
            if not is_command(words.split()):
                yield f"keysieve {words}"
        for target in re.findall(r"^make ([a-z][\w-]*)", text):
            if target not in make_targets():
                yield f"make {target}"
        for path in re.findall(rf"(?<![\w/.-])(?:{FOLDERS})/[\w./-]*", text):
            if not (ROOT / path).exists() and not re.search(r"/(NAME|BOARD)\b", path):
                yield path
        if re.fullmatch(r"keysieve(\.\w+)+", text) and not is_python_name(text):
            yield text
        yield from set(re.findall(r"\b(?:ks|KS)_\w+", text)) - c_names()


@pytest.mark.parametrize("name", NAMES)
def test_links_lead_somewhere(name):
    assert list(dead_links(page(ROOT / name))) == []


@pytest.mark.parametrize("name", NAMES)
def test_commands_targets_paths_and_symbols_exist(name):
    assert list(unknown_names(page(ROOT / name))) == []


def test_the_readme_lists_every_page():
    linked = {urlsplit(link).path for link in page(ROOT / "README.md").links}
    assert set(NAMES) - linked == {"README.md"}


def test_wrong_references_are_caught(tmp_path):
    links = ["absent.md", "#absent"]
    names = ["keysieve absent", "keysieve peks test --absent", "make absent", "rtl/absent"]
    names += ["ks_absent", "keysieve.peks.absent"]
    (tmp_path / "page.md").write_text(
        "# A title\n[sound](page.md#a-title) `keysieve peks test --exact` `ks_version`\n"
        + "".join(f"[dead]({link})\n" for link in links)
        + "".join(f"`{name}`\n" for name in names)
    )
    assert list(dead_links(Page(tmp_path / "page.md"))) == links
    assert list(unknown_names(Page(tmp_path / "page.md"))) == names
