"""Hits as mail. Python's `mailbox` is the judge of an mbox."""

import mailbox
from pathlib import Path

from investigate.steps import grep, ingest, objects
from support import keysieve

FIRST = (
    "From: =?utf-8?q?Zo=C3=AB?= <zoe@example.org>\nDate: Mon, 01 Jan 2024 23:30:00 -0200\n"
    "Subject: the\n budget\n\nFrom here on, hit\n>From there"
)
SECOND = "From: bob@example.org\r\nDate: 5 Mar 2024 10:00 +0000\r\nSubject: lunch\r\n\r\nhit\r\n"
MAILDIR = {"box/cur/1:2,S": FIRST, "box/new/2": SECOND}


def messages(text):
    Path("result").write_text(text)
    box = mailbox.mbox("result")
    found = list(box)
    box.close()
    return found


def test_a_summary_has_date_sender_and_subject(key, store):
    ingest(key, store, MAILDIR)
    assert grep(store, "hit", "--summary").stdout == (
        "2024-01-02T01:30:00Z\tZoë <zoe@example.org>\tthe budget\n"
        "2024-03-05T10:00:00Z\tbob@example.org\tlunch\n"
    )
    (hit,) = objects(grep(store, "hit date:2024-02..", "--json"))
    assert [hit[name] for name in ("date", "from", "subject")] == [
        "2024-03-05T10:00:00Z",
        "bob@example.org",
        "lunch",
    ]


def test_any_source_gives_a_valid_mbox(key):
    boxed = "From eve Tue Jan  2 00:00:00 2024\nSubject: boxed\n\n>From a hit\n\n"
    ingest(key, "store", {**MAILDIR, "mbox": boxed, "log": "x\nFrom a log, a hit\n"})
    text = grep("store", "hit", "--mbox").stdout
    found = messages(text)
    assert [" ".join(m["Subject"].split()) for m in found] == [
        "the budget",
        "lunch",
        "boxed",
        "log:2",
    ]
    assert [message.get_payload() for message in found] == [
        ">From here on, hit\n>>From there\n",
        "hit\n",
        ">From a hit\n",
        ">From a log, a hit\n",
    ]
    assert boxed in text
    assert len(messages(keysieve("export", "me.key", "store", "--mbox").stdout)) == 5


def test_a_sweep_of_mail_says_which_headers_it_leaves_out(key, store):
    Path("feed").write_text("198.51.100.7\n")
    ingest(key, store, {"log": "nothing\n"})
    assert grep(store, "-f", "feed", status=1).stderr == ""
    ingest(key, store, {"a.eml": "Received: from x ([198.51.100.7])\n" + SECOND})
    assert "other headers need a query" in grep(store, "-f", "feed", status=1).stderr
    assert grep(store, "-c", "-", input='received:"198.51.100.7"\n').stdout == "1\n"
