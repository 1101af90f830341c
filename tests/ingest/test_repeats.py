"""What looks alike is stored, what has been stored is skipped, and nothing erased comes back."""

import datetime
import os
import shutil
from pathlib import Path

import pytest

from ingest.scenes import append, follow, ingest, started, stored
from keysieve import archive
from server.harness import Server
from support.archive import found


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("10.0.0.1", "start\n"), ("10.0.0.2", "start\nsecond\n")),
        (("status-20240101", "ok\n"), ("status-20240102", "ok\n")),
        (("app.log", "start\n"), ("other.log", "start\nmore\n")),
    ],
)
@pytest.mark.parametrize("together", [False, True])
def test_files_that_begin_alike_are_stored_whole(key, first, second, together):
    for name, text in (first, second):
        Path(name).write_text(text)
    notices = []
    for files in [(first[0], second[0])] if together else [first[:1], second[:1]]:
        ingest(key, *files, notices=notices)
    assert stored(key) == sorted((first[1] + second[1]).splitlines())
    assert together or "stored whole" in notices[0]
    assert ingest(key, first[0], second[0]).records == 0


def test_a_daily_file_equal_to_one_that_has_been_removed(key):
    for day in (1, 2):
        Path(name := f"status-2024010{day}").write_text("ok\n")
        assert ingest(key, name).records == 1
        os.unlink(name)


def test_a_new_log_that_begins_with_all_of_the_old(key):
    Path("app.log").write_text("starting\n")
    ingest(key, "app.log")
    os.rename("app.log", "app.log.1")
    Path("app.log").write_text("starting\nrunning\n")
    assert ingest(key, "app.log").records == 2
    assert ingest(key, "app.log", "app.log.1").records == 0


def test_a_table_whose_header_is_mended(key):
    Path("table.csv").write_text("usre,city\nann,Oslo\n")
    ingest(key, "table.csv")
    Path("table.csv").write_text("user,city\nann,Oslo\n")
    assert ingest(key, "table.csv").records == 1
    assert found(key, "store", "user:ann") == ["ann,Oslo"]


def test_two_ingests_of_one_file_at_once(key):
    lines = [f"line {i}" for i in range(300)]
    Path("log").write_text("".join(f"{line}\n" for line in lines))
    options = ("log", "--segment-records", 5)
    with started(*options) as one, started(*options) as other:
        assert (one.wait(), other.wait()) == (0, 0)
    assert stored(key) == sorted(lines)


def test_a_store_is_known_under_any_name(key):
    Path("log").write_text("one\n")
    ingest(key, "log")
    with Server(Path("store").absolute()) as server:
        append("log", "two\n")
        assert ingest(key, "log", store=server.url).records == 1
    assert ingest(key, "log").records == 0
    os.rename("store", "moved")
    shutil.copytree("moved", "copied")
    append("log", "three\n")
    for store in ("moved", "copied"):
        assert ingest(key, "log", store=store).records == 1
        assert stored(key, store) == ["one", "three", "two"]
    assert ingest(key, "log", store="another").records == 3


def letter(number, status="O"):
    headers = f"From: ann@example.org\nMessage-ID: <{number}@example.org>\nStatus: {status}\n"
    return f"{headers}\nletter n{number}\n"


def mbox(*letters):
    return "".join(f"From ann Mon Jan  1 00:00:00 2024\n{text}\n" for text in letters)


def erase(key, query):
    store = archive.open_store("store")
    (hit,) = archive.grep(key, store, query)
    store.delete(hit.id.segment, [hit.id.number])


def letters(key):
    return [text.split()[-1] for text in found(key, "store", "letter")]


def test_an_mbox_that_a_client_flags_and_compacts(key):
    Path("Inbox").write_text(mbox(letter(1), letter(2), letter(3)))
    ingest(key, "Inbox")
    erase(key, "n2")
    Path("Inbox").write_text(mbox(letter(1, "RO"), letter(2, "RO"), letter(3)))
    assert ingest(key, "Inbox").records == 0
    archive.reindex(key, "store")
    Path("Inbox").write_text(mbox(letter(2), letter(3), letter(4)))
    assert ingest(key, "Inbox").records == 1
    assert letters(key) == ["n1", "n3", "n4"]


def test_a_maildir_message_that_moves(key):
    for folder in ("new", "cur", ".Archive/cur", ".Archive/new"):
        Path("mail", folder).mkdir(parents=True)
    for number in (1, 2):
        Path(f"mail/new/{number}.host").write_text(letter(number))
    ingest(key, "mail")
    erase(key, "n1")
    os.rename("mail/new/1.host", "mail/.Archive/cur/77.host,U=5:2,S")
    os.rename("mail/new/2.host", "mail/cur/2.host:2,RS")
    report = ingest(key, "mail")
    assert (report.records, report.skipped, letters(key)) == (0, 2, ["n2"])


@pytest.mark.parametrize("by_url", [False, True])
def test_pruned_records_do_not_return(key, by_url):
    Path("log").write_text("one\ntwo\n")
    Path("Inbox").write_text(mbox(letter(1)))
    ingest(key, "log", "Inbox", segment_records=1)
    archive.reindex(key, "store")
    tomorrow = datetime.date.today() + datetime.timedelta(2)
    assert archive.open_store("store").prune(tomorrow).segments
    append("log", "three\n")
    if by_url:
        with Server(Path("store").absolute()) as server:
            ingest(key, "log", "Inbox", store=server.url)
    else:
        follow(key, "log")
        ingest(key, "Inbox")
    assert stored(key) == ["three"]


def test_a_log_too_long_to_begin_alike_by_chance_is_edited(key):
    lines = [f"line {'x' * 1000} {i}\n" for i in range(100)]
    Path("log").write_text("".join(lines))
    ingest(key, "log", segment_records=40)
    Path("log").write_text("".join([*lines[:90], "edited\n", *lines[91:]]))
    notices = []
    assert ingest(key, "log", notices=notices).records == 20
    assert "the rest is added" in notices[0]


@pytest.mark.parametrize(
    ("first", "more"),
    [
        ("one\n", "two\n"),
        tuple(
            f"From a Tue Jan  2 00:00:00 2024\nDate: 2 Jan 2024 0:0{n} +0000\n\nhi\n\n"
            for n in "12"
        ),
    ],
    ids=["log", "mbox"],
)
def test_a_new_recipient_is_warned_of_only_where_it_repeats_records(key, first, more):
    def warnings(store):
        notices = []
        archive.ingest([key.public_key, other], store, ["file"], notify=notices.append)
        return sum("reindex --to" in notice for notice in notices)

    other = archive.SecretKey.generate().public_key
    Path("file").write_text(first)
    for store in ("as it is", "moved"):
        ingest(key, "file", store=store)
    archive.reindex(key, "moved", recipients=[key.public_key, other])
    assert (warnings("as it is"), warnings("moved")) == (1, 0)
    assert [len(stored(key, store)) for store in ("as it is", "moved")] == [2, 1]
    append("file", more)
    assert warnings("as it is") == 0
