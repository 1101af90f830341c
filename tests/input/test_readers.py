"""Text, JSON Lines and CSV, in the forms that people save them."""

import bz2
import csv
import gzip
import io
import lzma
import random
import sys

import pytest
from backports import zstd

from keysieve.keywords import Policy
from keysieve.readers import (
    InputError,
    ReadOptions,
    Record,
    _csv_rows,
    _lines,
    printable,
    read,
    sources,
)

SAMPLES = {
    "a.log": "Jun 1 José logged in\n\nJun 2 über €\n",
    "a.jsonl": '{"user":"José","n":1.50}\n{"user":"über"}\n',
    "a.csv": 'user,note\nJosé,"one\ntwo"\nüber,€\n',
    "a.mbox": "From a Mon Jan 1 00:00 2024\nFrom: José\n\nüber\n\nFrom b\nTo: c\n\n€\n",
    "a.eml": "From: José\nSubject: x\n\nüber\n",
}
SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be, no mark": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "gzip members": lambda text: (
        gzip.compress(text[:9].encode()) + gzip.compress(text[9:].encode())
    ),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "zstd": lambda text: zstd.compress(text.encode()),
    "pzstd": lambda text: b"P*M\x18\4\0\0\0skip" + zstd.compress(text.encode()),
    "after a hole": lambda text: bytes(70_001) + text.encode(),
}


@pytest.fixture
def load(tmp_path):
    def load(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read(tmp_path / name, ReadOptions(**options), load.notices.append))

    load.notices = []
    return load


def indexed(records):
    """The keywords that come from what a store keeps of each record."""
    return [Policy().keywords(Record(record.data, record.context)) for record in records]


def fields(records):
    return [dict(record.parse().fields) for record in records]


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize("name", SAMPLES)
def test_saved_forms_give_the_same_keywords(load, name, form):
    clean = indexed(load(name, SAMPLES[name]))
    assert "josé".encode() in clean[0]
    assert "über".encode() in clean[-1] | clean[0]
    assert indexed(load(name, SAVED_AS[form](SAMPLES[name]))) == clean


@pytest.mark.parametrize("name", SAMPLES)
def test_standard_input_is_told_by_content(load, monkeypatch, name):
    stdin = io.TextIOWrapper(io.BytesIO(gzip.compress(SAMPLES[name].encode())))
    monkeypatch.setattr(sys, "stdin", stdin)
    assert list(read("-", notify=print)) == load(name, SAMPLES[name])


def test_records_keep_their_bytes(load):
    lines = [b"caf\xe9 \xc3\xa9\r\n", b"\n", b"a\rb\0\0\0\x0c\n", b"x" * 200_000 + b"\n", b"end"]
    records = load("a.log", b"".join(lines))
    assert [record.data for record in records] == lines
    assert (records[0].text(), records[-1].output()) == ("café é\r\n", b"end\n")


def test_utf_16_is_cut_between_characters(load):
    text = "\u0a41\u4100 \u010a\n"  # holds the bytes of a line feed, but not aligned
    records = load("a.log", (text * 9000).encode("utf-16"))
    assert {(record.data, record.output()) for record in records} == {
        (text.encode("utf-16-le"), text.encode())
    }
    assert len(records) == 9000


def test_a_coloured_chat_is_not_binary(load):
    assert len(load("a.log", "\x0319*\x0f \x02hi\x02\n" * 50)) == 50


def test_a_named_encoding(load):
    assert indexed(load("a.log", "Привет".encode("koi8-r"), encoding="KOI8-R")) == [
        {"привет".encode()}
    ]


def test_json_fields(load):
    (record,) = load("a", '{"a":{"b":[1.50,{"c":null}]},"s":"x\\ny","s":true}')
    assert sorted(record.parse().fields) == [
        ("a.b", "1.50"), ("a.b.c", "null"), ("s", "true"), ("s", "x\ny"),
    ]  # fmt: skip
    assert b"y" in indexed([record])[0]


def test_lines_that_are_not_json_are_kept_and_reported(load):
    records = load("a.jsonl", '{"a":1}\n\n{"cut\n' + '{"a":' * 100_000 + "\n")
    assert indexed(records)[1:] == [{b"cut"}, {b"a"}]
    assert "2, from line 3" in load.notices[0]


@pytest.mark.parametrize(
    "content",
    [
        "id;who\n1;a b\n2;c\n",
        "id\twho\n1\ta b\n2\tc\n",
        "sep=|\nid|who\n1|a b\n2|c\n",
        "Audit report\nid,who\n1,a b\n2,c\n",
        "Audit report,\n,\nid,who\n1,a b\n,\n\n2,c\n",
        "Audit, March\n\nid;who\n1;a b\n2;c\n",
        '"id", "who"\n"1", "a b"\n"2", "c"\n',
        "id,who,\n1,a b,\n2,c,\n",
    ],
)
def test_csv_dialects(load, content):
    assert fields(load("a.csv", content)) == [{"id": "1", "who": "a b"}, {"id": "2", "who": "c"}]


def test_csv_details(load):
    assert fields(load("a.csv", "a;b\n1,5;2,5\n3,5;4,5\n"))[0] == {"a": "1,5", "b": "2,5"}
    assert fields(load("a.csv", 'a,b\n5" disk\n1,2\n1,2,3\n')) == [
        {"a": '5" disk', "b": ""}, {"a": "1", "b": "2"}, {"a": "1", "b": "2", "column3": "3"},
    ]  # fmt: skip
    assert fields(load("a.csv", "note\nx, y\nz\n")) == [{"note": "x, y"}, {"note": "z"}]
    assert fields(load("a", "1,2\n", columns=("a", "b"))) == [{"a": "1", "b": "2"}]
    assert fields(load("a", "x,y\n2023,2024\n1,2\n", header_line=2)) == [{"2023": "1", "2024": "2"}]
    assert "line 2 is the header" in load.notices[-1]


def test_csv_agrees_with_the_standard_library(load):
    rng = random.Random(1)
    rows = [
        ["x", *("".join(rng.choices('a,"\n\r ', k=rng.randrange(6))) for _ in "ab")]
        for _ in range(500)
    ]
    text = io.StringIO()
    csv.writer(text).writerows([["k", "a", "b"], *rows])
    assert [list(row.values()) for row in fields(load("a.csv", text.getvalue()))] == rows


def test_random_tables_show_a_planted_fault(load, monkeypatch):
    """A cell ends at a doubled quote."""
    monkeypatch.setattr(_csv_rows, "_QUOTED_TEXT", '[^"]*+')
    monkeypatch.setattr(_csv_rows, "_cell", _csv_rows._cell.__wrapped__)
    with pytest.raises((AssertionError, InputError)):
        test_csv_agrees_with_the_standard_library(load)


@pytest.mark.parametrize("name", ["a.log", "a"])
def test_logs_with_commas_stay_text(load, name):
    assert [r.context for r in load(name, "10:00:00,123 INFO up\n10:00:01,456 WARN down\n")] == [
        b""
    ] * 2


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "a,b;c\n1,2;3\n", "could be ',' or ';'"),
        ("a.csv", "1,bob\n2,eve\n", "line 1 .* '1' looks like data"),
        ("a.csv", "By,me\na,b,c,d\n1,2,3,4\n", "header or a title"),
        ("a.csv", "Who,,What\nuser,city,sum\nbob,Rome,12\n", "either could be the header"),
        ("a.csv", 'a,b\n1,2\n3,"x\n4,5\n', "line 3: a quoted cell is never closed"),
        ("a.mbox", "hello\n", "starts with a 'From '"),
        ("a.gz", gzip.compress(b"line\n" * 100, mtime=0)[:-9], "cut short"),
        ("a.xlsx", b"PK\3\4....", "workbook"),
        ("a", bytes(range(32)) * 10, "binary"),
    ],
)
def test_unreadable_files_name_the_cause(load, name, content, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}") as refusal:
        load(name, content)
    assert name.endswith(".csv") or "--format text" not in str(refusal.value)


def test_an_oversized_record_is_refused(load, monkeypatch):
    monkeypatch.setattr(_lines, "MAX_RECORD_BYTES", 100_000)
    with pytest.raises(InputError, match="line 2: a record is larger"):
        load("a.log", b"ok\n" + b"x" * 100_001)


@pytest.mark.parametrize(
    "options",
    [
        {"encoding": "nope"},
        {"encoding": "hex"},
        {"encoding": "idna"},
        {"delimiter": "ab"},
        {"multiline_start": "("},
        {"multiline": True, "format": "csv"},
        {"format": "mbox", "delimiter": ","},
    ],
)
def test_bad_options(options):
    with pytest.raises(InputError):
        ReadOptions(**options)


@pytest.mark.parametrize(
    "context", [b"[]", b'{"kind":"x"}', b'{"kind":"csv"}', b'{"encoding":"zip"}']
)
def test_a_forged_context_is_refused(context):
    with pytest.raises(InputError, match="damaged"):
        Record(b"x", context).parse()


def test_folders(tmp_path):
    for name in ("b.10", "b.9", "sub/a", ".hidden"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    notices = []
    assert sources([tmp_path], notices.append) == [
        f"{tmp_path}/{n}" for n in ("b.9", "b.10", "sub/a")
    ]
    assert len(notices) == 1
    with pytest.raises(InputError, match="missing: No such file"):
        sources([tmp_path / "missing"])


def test_printable():
    assert printable(b"a\x1b[2J\r\tb\xc2\x9b\xe2\x80\xae\r\n") == "a\\x1b[2J\\r\tb\\x9b\\u202e\n"


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, zstd.compress])
def test_no_later_stream_of_a_compressed_file_is_dropped(tmp_path, compress):
    path, lines = tmp_path / "log", [b"line %d\n" % number for number in range(20_000)]
    first, second = compress(b"".join(lines[:-1])), compress(lines[-1])
    path.write_bytes(first + bytes(4) + second + bytes(4))
    assert [record.data for record in read(path)] == lines
    for damaged in (b"?" + second[1:], second[:-1]):
        path.write_bytes(first + damaged)
        with pytest.raises(InputError):
            list(read(path))
