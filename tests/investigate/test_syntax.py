"""Queries that cannot mean what their author thought."""

import base64
from pathlib import Path

import pytest

from investigate.steps import grep, ingest
from keysieve import archive
from keysieve._plan import Op, Plan
from keysieve.archive.queries import BlindQuery, QueryFile
from keysieve.query import QueryError, hints
from support import keysieve, refusal
from support.archive import write


def wordless_file(key):
    """As the first release made it of the query `-`."""
    query = BlindQuery(Plan(0, ((Op.AND, 0),)), (), 0, (), ())
    return QueryFile(key.public_key.key_id, key.public_key._set, 0, {0: b""}, (query,)).to_bytes()


@pytest.mark.parametrize(
    ("query", "hint"),
    [
        ("root -cron", "put NOT before it"),
        ("root|admin", "a OR b"),
        ("root not cron", "the operator is NOT"),
        ("user=root", "write user:root"),
        ("root && admin", "the operator is AND"),
        ('"adm*"', "only whole words"),
        ("cs(User-Agent):curl", 'write "cs(User-Agent)":curl'),
        ("2001:db8::/32", "only IPv4 networks"),
        ("^admin", "regular expressions"),
    ],
)
def test_familiar_syntax_that_finds_nothing_gets_a_hint(key, query, hint):
    ingest(key, "store", {"log.json": '{"user": "root"}\n{"user": "admin"}\n'})
    assert hint in grep("store", query, status=1).stderr


def test_it_keeps_its_meaning_and_gets_no_hint_when_it_finds_something(key):
    write(key, "store", ["root -cron root|admin not user=root"])
    for query in ("root -cron", "root|admin", "root not cron", "user=root"):
        assert grep("store", query).stderr == ""
    assert "only whole words" in refusal("grep", "me.key", "store", "adm*")


@pytest.mark.parametrize("query", ["root NOT cron", '"a -b | c not d"', "a-b", "10.0.0.1", "u:v"])
def test_sound_queries_get_no_hint(query):
    assert hints(query) == []


def test_trapdoor_hints_before_anything_is_searched():
    assert "put NOT" in keysieve("trapdoor", "me.key", "root -cron", "-o", "query").stderr


@pytest.mark.parametrize("query", ["--", "NOT ==", '"..." OR ?', "date:2024..2025"])
def test_a_query_without_a_word_gets_no_trapdoor(key, query):
    with pytest.raises(QueryError, match="has no word"):
        archive.trapdoors(key, ["root", query])


def test_a_query_without_a_word_is_refused_wherever_it_comes_in(key, server):
    write(key, "store", ["a == b"])
    Path("old").write_bytes(file := wordless_file(key))
    for command in (
        ("trapdoor", "me.key", "==", "-o", "new"),
        ("grep", "me.key", "store", "=="),
        ("search", "store", "old"),
        ("standing", "add", server.url, "all", "old"),
    ):
        assert "has no word" in refusal(*command)
    assert not Path("new").exists()
    with pytest.raises(QueryError, match="has no word"):
        archive.open_store("store").search([file])
    body = {"query_files": [base64.b64encode(file).decode()]}
    for reply in (
        server.request("POST", "/v1/search", json=body),
        server.request("PUT", "/v1/standing/all", content=file),
    ):
        assert reply.status_code == 400 and "has no word" in reply.text


def test_one_that_an_earlier_release_registered_does_not_stop_the_other_labels(key, tmp_path):
    from keysieve.server._journal import Journal
    from keysieve.server._standing import StandingQueries

    write(key, "store", ["root", "other"])
    store, journal = archive.open_store("store"), Journal(tmp_path / "journal")
    standing = StandingQueries(store, journal, lambda f, s: store.search(f, segments=s))
    for label, file in (("all", wordless_file(key)), ("root", archive.trapdoors(key, ["root"]))):
        standing.register(label, file, b"", backfill=True, replace=False)
    standing._test(store.segments().segments[0].id)
    events = journal.read(None, []).events
    assert [(event.gap, len(event.hits)) for event in events] == [("", 1), ("", 1)]


def test_a_hyphen_reads_queries_from_standard_input(key):
    write(key, "store", ["root", "admin cron", "other"])
    lines = "\ufeffroot\r\n\r\nadmin cron\r\n"
    keysieve("trapdoor", "me.key", "-", "-o", "query", input=lines)
    assert keysieve("search", "store", "query", "--count").stdout == "0 1\n1 1\n"
    assert grep("store", "-", input=lines).stdout == "root\nadmin cron\n"
    assert "holds no query" in refusal("trapdoor", "me.key", "-", "-o", "none", input="\n")
    assert "has no word" in refusal("grep", "me.key", "store", "-", input="root\n==\n")


@pytest.mark.parametrize(
    ("arguments", "status"), [(["user=a\x1b]0;x"], 1), (["a", "\x1b]0;x\a"], 2)]
)
def test_a_hint_or_a_usage_error_spells_out_control_characters(key, arguments, status):
    ingest(key, "store", {"log": "a line\n"})
    said = grep("store", *arguments, status=status).stderr
    assert "\\x1b]0;x" in said and "\x1b" not in said and "\a" not in said


def test_an_ipv6_network_in_a_list_is_warned_of(key):
    ingest(key, "store", {"log": "from 2001:db8::5\n"})
    said = grep("store", "-f", "-", input="2001:db8::/32\n", status=1).stderr
    assert "only IPv4 networks can be found" in said


@pytest.mark.parametrize("asked", [["192.0.2.0/24"], ["-f", "list"]])
@pytest.mark.parametrize("options", [["--segment-format=1"], ["--literal"]])
def test_a_network_is_not_missed_in_silence_where_none_was_indexed(key, options, asked):
    Path("log").write_text("from 192.0.2.7\n")
    Path("list").write_text("192.0.2.0/24\n")
    keysieve("ingest", "me.pub", "store", "log", *options)
    assert "mere text in 1 of the segments" in grep("store", *asked, status=1).stderr
    assert "reindex --standard" in keysieve("trapdoor", "me.key", *asked, "-o", "query").stderr
    keysieve("search", "store", "query", status=1)

    keysieve("reindex", "me.key", "store", "--standard")
    assert keysieve("search", "store", "query", "--count").stdout == "1\n"
    assert "mere text" not in grep("store", *asked).stderr


@pytest.mark.parametrize("asked", [["192.0.2.7 /var/log"], ["-f", "-"]])
def test_an_address_or_a_path_is_not_taken_for_a_network(asked):
    made = keysieve("trapdoor", "me.key", *asked, "-o", "query", input="192.0.2.7\n/var/log\n")
    assert "network" not in made.stderr


def test_a_listed_network_is_recognised_as_it_is_searched_for_after_folding():
    listed = "192.0.2.0\N{FULLWIDTH SOLIDUS}24\n"
    made = keysieve("trapdoor", "me.key", "-f", "-", "-o", "query", input=listed)
    assert "reindex --standard" in made.stderr
