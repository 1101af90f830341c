"""`watch --key`"""

from pathlib import Path

import pytest

from investigate.steps import ingest, objects
from keysieve import archive
from keysieve.archive._memo import Memo
from keysieve.archive.queries import QueryFile, without_memo
from keysieve.errors import KeysieveError
from support import keysieve
from support.archive import SET, write

LOG = "from 10.1.0.0\nfrom 10.0.0.1\nsudo user=root\nsudo by root user=bob\n"


def register(server, label, *arguments, replace=False):
    keysieve("trapdoor", "me.key", *arguments, "-o", "query")
    server.client.add_standing(label, Path("query").read_bytes(), replace=replace)


def watch(server, *options, status=0):
    return keysieve("watch", server.url, "--once", "--key", "me.key", *options, status=status)


def test_only_true_matches_are_printed_and_the_server_never_sees_the_text(key, server, tmp_path):
    register(server, "address", "10.0.0.1")
    register(server, "sudo", "sudo NOT user=root")
    sent = Path("query").read_bytes()
    ingest(key, server.url, {"log": LOG}, segment_format=1)
    assert len(keysieve("watch", server.url, "--once").stdout.splitlines()) == 4
    alerts = watch(server, "--from-start").stdout
    assert sorted(alerts.splitlines()) == ["address from 10.0.0.1", "sudo sudo by root user=bob"]
    assert watch(server, status=1).stdout == ""

    ingest(key, server.url, {"false": "sudo user=root\n"})
    assert watch(server, status=1).stdout == ""
    ingest(key, server.url, {"new": "x\n10.0.0.1\n"})
    assert watch(server, "-Hn").stdout == "address new:2:10.0.0.1\n"

    held = [sent, *(p.read_bytes() for p in (tmp_path / "store").rglob("*") if p.is_file())]
    assert len(held) > 4 and not any(b"user=root" in data for data in held)


def test_a_list_names_the_indicator_and_a_replaced_label_keeps_its_old_texts(key, server):
    Path("list").write_text("# feed\nevil[.]example\n")
    register(server, "feed", "-f", "list")
    write(key, server.url, ["example.evil", "evil.example"])
    list(server.client.watch(follow=False))
    register(server, "feed", "later", replace=True)
    write(key, server.url, ["later evil.example"])
    alerts = [(a["query"], a["matched"], a["text"]) for a in objects(watch(server, "--json"))]
    assert alerts == [
        (1, ["evil.example"], "evil.example\n"),
        (0, ["later"], "later evil.example\n"),
    ]


def test_a_file_without_a_memo_gives_unchecked_records_with_a_warning(key, server):
    register(server, "old", '"a b"', "--no-memo")
    write(key, server.url, ["b a"])
    result = watch(server)
    assert result.stdout == "old b a\n" and "not checked" in result.stderr


def test_matches_that_were_reindexed_before_they_were_read_are_told_as_missing(key, server):
    write(key, server.url, ["root before"])
    register(server, "root", "root")
    write(key, server.url, ["other", "root one"])
    write(key, server.url, ["root two"])
    list(server.client.watch(follow=False))
    assert archive.reindex(key, server.url).written == 1
    result = watch(server, status=2)
    assert "reindexed before its matches were read" in result.stderr


def test_a_memo_opens_only_whole_and_under_its_own_key(key):
    file = archive.trapdoors(key, ["root", "a b"])
    memo = QueryFile.from_bytes(file).memo
    assert Memo.open(key, memo) == (["root", "a b"], False)
    assert len(memo) == len(QueryFile.from_bytes(archive.trapdoors(key, ["x" * 99])).memo)
    assert without_memo(file) == archive.trapdoors(key, ["root", "a b"], memo=False)
    harmed = [
        memo[:-1],
        memo[:10],
        bytes([memo[0] ^ 1]) + memo[1:],
        memo[:-1] + bytes([memo[-1] ^ 1]),
    ]
    for opener, sealed in [(archive.SecretKey.generate(SET), memo), *((key, m) for m in harmed)]:
        with pytest.raises(KeysieveError, match="wrong key"):
            Memo.open(opener, sealed)


def test_a_match_whose_time_cannot_be_read_is_not_dropped_in_silence(key, server):
    register(server, "late", "panic date:2024..")
    write(key, server.url, ["30.12.2024 10:00:00 panic"])
    assert "no time could be read in 1 of" in watch(server, status=2).stderr


def test_matches_that_were_pruned_unread_are_reported(key, server):
    register(server, "alarm", "panic")
    write(key, server.url, ["panic"])
    list(server.client.watch(follow=False))
    keysieve("prune", server.url, "--before", "2999-01-01")
    assert "pruned before its matches were read" in watch(server, status=2).stderr
