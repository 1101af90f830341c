import json
import stat

import pytest

from support import keysieve, refusal

ROWS = [b"first", b"", "caf\N{LATIN SMALL LETTER E WITH ACUTE}\r".encode(), b"\xff\0 ", b"last"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows").write_bytes(b"\n".join(ROWS))
    return tmp_path


def fetch(k, index, *options):
    keysieve("pir", "query", "me.key", "--k", k, "--index", index, *options, "-o", "query")
    served = keysieve("pir", "answer", "rows", "query", "-o", "answer", "--stats")
    row = keysieve("pir", "decode", "me.key", "answer", "--index", index, text=False).stdout
    return row, served.stderr


@pytest.mark.parametrize(("scheme", "index"), [("gm", 2), ("paillier", 3), ("rlwe", 1)])
def test_a_row_comes_back_as_it_stands(folder, scheme, index):
    keysieve("pir", "keygen", "--scheme", scheme, "me")
    assert stat.S_IMODE((folder / "me.key").stat().st_mode) == 0o600
    row, stats = fetch(2, index)
    assert row == ROWS[index] + b"\n"
    assert json.loads(stats).items() >= {"scheme": scheme, "first": index // 2 * 2}.items()


def test_a_short_last_block_is_pointed_out_and_can_be_avoided():
    keysieve("pir", "keygen", "me")
    row, messages = fetch(2, 4)
    assert row == b"last\n" and "only 1 of 2 rows" in messages
    row, messages = fetch(2, 4, "--rows", 5)
    assert row == b"last\n" and json.loads(messages)["rows"] == 3


def test_refusals(folder):
    for name in ("me", "other"):
        keysieve("pir", "keygen", name, "--device", "cpu")
    fetch(2, 1)
    keysieve("pir", "query", "me.key", "--k", 2, "--index", 6, "-o", "beyond")
    (folder / "cut").write_bytes((folder / "query").read_bytes()[:-1])
    for arguments, words in [
        ("keygen me", "me.key: already exists"),
        ("keygen --scheme gm --bits 512 weak", "no 512-bit keys"),
        ("query me.key --k 2 --index 0 -o other.key", "other.key: holds a key"),
        ("query rows --k 2 --index 0 -o out", "rows: not a keysieve file"),
        ("answer rows beyond -o out", "rows: has 5 rows, but the query's block begins at row 6"),
        ("answer rows cut -o out", "cut: truncated"),
        ("answer rows answer -o out", "answer: wrong kind of file: PIR answer, not PIR query"),
        ("answer rows query -o rows", "rows: holds the rows"),
        ("answer missing query -o out", "missing: No such file"),
        ("decode other.key answer --index 1", "answer: made for a different key"),
        ("decode me.key answer --index 0", "answer: does not answer a query for row 0"),
    ]:
        assert words in refusal("pir", *arguments.split())
    assert not (folder / "out").exists()


@pytest.mark.soak
def test_the_benchmark_gives_every_table():
    report = json.loads(keysieve("bench", "pir", "--repeats", 1, "--megabytes", 8, "--json").stdout)
    assert [len(table["rows"]) for table in report["tables"]] == [7, 7, 7, 7, 4, 2]
