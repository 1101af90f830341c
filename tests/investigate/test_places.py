"""Sources, lines and context, against GNU grep."""

import random
from pathlib import Path

import pytest

from investigate.steps import gnu_grep, grep, ingest, objects, texts
from keysieve import archive
from keysieve.readers import Origin, Record
from support import keysieve
from support.archive import write


def logs(seed):
    rng = random.Random(seed)
    words = ["hit", *"abcde"]
    return {name: "".join(f"{rng.choice(words)}\n" for _ in range(40)) for name in ("one", "d/two")}


@pytest.mark.parametrize(
    "options",
    ["-Hn", "-H -A2", "-Hn -B3", "-Hn -C1", "-Hn -C0", "-Hn -m2", "-Hn -m1 -A9", "-l", "-Hc"],
)
def test_options_print_what_gnu_grep_prints(key, options):
    files = logs(1)
    ingest(key, "store", files, segment_records=7)
    expected = gnu_grep(*options.split(), "hit", *files)
    assert grep("store", "hit", *options.split(), text=False).stdout == expected


def test_context_by_url_and_after_reindex(key, server):
    files = logs(2)
    ingest(key, server.url, files, segment_records=9)
    expected = gnu_grep("-HnC2", "hit", *files)
    assert grep(server.url, "hit", "-HnC2", text=False).stdout == expected
    archive.reindex(key, server.url)
    assert grep(server.url, "hit", "-HnC2", text=False).stdout == expected


@pytest.mark.parametrize("segment_records", [3, 100])
def test_context_stays_in_its_source_where_sources_were_read_side_by_side(key, segment_records):
    with archive.Writer([key.public_key], "store", segment_records=segment_records) as writer:
        for line in range(1, 10):
            for name in "ab":
                writer.add(Record(f"{name}{line}\n".encode(), origin=Origin(name), line=line))
    shown = list(archive.with_context(key, "store", archive.grep(key, "store", "b5"), 2, 3))
    assert texts(each.hit for each in shown) == ["b3", "b4", "b5", "b6", "b7", "b8"]
    assert [each.is_match for each in shown].index(True) == 2


def test_quiet_gives_only_a_status(key):
    write(key, "store", ["a b", "a b"])
    assert (
        grep("store", "-q", '"a b"').stdout == grep("store", "-q", '"b a"', status=1).stdout == ""
    )


def test_a_deleted_record_is_not_shown_as_context(key):
    ingest(key, "store", {"log": "a\nsecret\nhit\n"})
    keysieve("delete", "store", "-", input=grep("store", "secret", "--json").stdout)
    assert "secret" not in grep("store", "hit", "-B2").stdout


def test_sources_and_tags_are_searched_and_shown(key):
    for host in ("web1", "web2"):
        ingest(key, "store", {f"{host}/auth.log": f"x\nroot on {host[-1]}\n"}, tags={"host": host})
    assert texts(archive.grep(key, "store", "root host:web2")) == ["root on 2"]
    assert texts(archive.grep(key, "store", "root NOT source:web2")) == ["root on 1"]
    (hit,) = objects(grep("store", "root source:web1/auth.log", "--json"))
    del hit["id"]
    assert hit == {
        "text": "root on 1\n",
        "source": "web1/auth.log",
        "tags": {"host": "web1"},
        "line": 2,
        "time": None,
    }
    assert grep("store", "root").stdout == "root on 1\nroot on 2\n"
    assert grep("store", "host:web3", status=1).stderr == ""
    assert "no record that was searched has a field" in grep("store", "hots:a", status=1).stderr


def test_an_old_segment_has_no_source_but_has_context(key):
    write(key, "store", ["a", "hit", "b", "c"], segment_format=1)
    assert grep("store", "hit", "-HnC1").stdout == "?-?-a\n?:?:hit\n?-?-b\n"
    (hit,) = objects(grep("store", "hit", "--json"))
    assert (hit["source"], hit["line"]) == (None, None)


def test_a_name_with_a_newline_stays_on_one_line(key):
    Path("a\nb").write_text("hit\n")
    ingest(key, "store", ["a\nb"])
    assert grep("store", "hit", "-H").stdout == "a\\nb:hit\n"


def test_delete_spares_the_context_that_open_gives(key):
    ingest(key, "store", {"log": "before\nsecret\nafter\n"})
    printed = grep("store", "secret", "--json", "-C1").stdout
    assert keysieve("open", "me.key", "store", "-", input=printed).stdout.count("\n") == 3
    keysieve("delete", "store", "-", input=printed)
    assert keysieve("export", "me.key", "store").stdout == "before\nafter\n"


def test_format_1_takes_no_times_and_warns_of_what_it_drops(key):
    ingest(key, "store", {"log": "a line\n"}, tags={"host": "a"})
    options = "--segment-format", 1
    refused = keysieve("ingest", "me.pub", "other", "log", "--zone", "+09:00", *options, status=2)
    assert "cannot keep times" in refused.stderr
    assert "those of 1 segment are gone" in keysieve("reindex", "me.key", "store", *options).stderr
    assert "gone" not in keysieve("reindex", "me.key", "store").stderr
