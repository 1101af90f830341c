"""The query language: its meaning, and that a plan never loses a hit."""

import collections
import json
import os
import random
import subprocess

import pytest

from keysieve import query as language
from keysieve.keywords import Policy, UnindexedError
from keysieve.query import Plan, Query, QueryError
from keysieve.query._planner import _Planner
from keysieve.readers import Record, read
from support import shared

JSON, MAIL = b'{"kind":"json"}', b'{"kind":"mail"}'
RECORDS = [
    Record(b"Failed password for root from 10.0.0.1 port 22\n"),
    Record(b"sshd(pam_unix)[7]: sshd:auth failure user=root rhost=ns.example.com\n"),
    Record(b"root is not the user; 1.0.0.10 auth sshd example.com.ns\n"),
    Record(b'{"user":{"name":"Al Ice"},"msg":"sshd:auth ok","tags":["a","caf\\u00e9"]}\n', JSON),
    Record(b"From: Al <al@example.com>\nSubject: Plans\n\nfailed\n password from:bob\n", MAIL),
]


def candidates(query, indexed):
    postings = [sum((w in found) << i for i, found in enumerate(indexed)) for w in query.keywords]
    bitmap = Plan.from_bytes(query.plan.to_bytes()).evaluate(postings, len(indexed))
    return [i for i in range(len(indexed)) if bitmap >> i & 1]


def hits(query, records):
    return [i for i, record in enumerate(records) if query.matches(record)]


@pytest.mark.parametrize(
    ("text", "true_hits", "from_server"),
    [
        ("ROOT", [0, 1, 2], None),
        ("roo", [], None),
        ("not", [2], None),
        ("root sshd", [1, 2], None),
        ("plans OR root AND port", [0, 4], None),
        ("(plans OR root) NOT(sshd)", [0, 4], None),
        ("NOT NOT plans", [4], None),
        ("10.0.0.1", [0], [0, 2]),
        ("ns.example.com", [1], [1, 2]),
        ("sshd:auth", [1, 3], [1, 2, 3]),
        ("NOT sshd(pam_unix)", [0, 2, 3, 4], [0, 1, 2, 3, 4]),
        ("NOT user=root", [0, 2, 3, 4], [0, 1, 2, 3, 4]),
        ('"failed password"', [0, 4], None),
        ('"password failed"', [], [0, 4]),
        ("from:al@example.com", [4], None),
        ("from:bob", [], None),
        ("NOT from:al", [0, 1, 2, 3], None),
        ("subject:(plans OR nothing)", [4], None),
        ("body:failed", [4], [0, 4]),
        ('user.name:"al ice"', [3], None),
        ('"User.Name":al', [3], None),
        ("tags:CAFÉ café", [3], None),
    ],
)
def test_meaning(text, true_hits, from_server):
    query = Query(text)
    assert hits(query, RECORDS) == true_hits
    assert candidates(query, [Policy().keywords(r) for r in RECORDS]) == (from_server or true_hits)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" ", "empty"),
        ('""', "empty"),
        ("a AND", "missing at the end"),
        ("OR a", "column 1: expected a word"),
        ("()", "expected a word"),
        ("(a", "never closed"),
        ('a "b', "column 3: a quotation mark"),
        ("a)", "closes nothing"),
        ("a(b OR c)", "put a space"),
        ("fail*", "whole words"),
        ("to:(cc:a)", "a field within"),
        ("caf\udce9", "UTF-8"),
        pytest.param("(" * 5000, "nested", id="parentheses"),
        pytest.param("NOT " * 5000, "nested", id="negations"),
        pytest.param("a" * (language.MAX_QUERY_LENGTH + 1), "longer", id="length"),
        pytest.param(" ".join(map(str, range(10_001))), "too large", id="keywords"),
    ],
)
def test_bad_queries(text, message):
    with pytest.raises(QueryError, match=message):
        Query(text)


def test_the_largest_queries_work():
    depth = language.MAX_QUERY_DEPTH
    assert hits(Query("(x OR root " * depth + ")" * depth), RECORDS) == [0, 1, 2]
    assert hits(Query(" OR ".join(map(str, range(language.MAX_QUERY_KEYWORDS)))), RECORDS[:1]) == [
        0
    ]


@pytest.mark.parametrize(
    ("policy", "answerable", "unanswerable"),
    [
        (Policy(skip_numbers=True), "ssh2 user1:x", ["22", "NOT 10.0.0.1", "a OR port:22"]),
        (Policy(pattern="[a-z]{4,}"), "to:root", ["for", '"root for"']),
        (Policy(fields=("from",)), "From:al", ["al", "to:al"]),
    ],
)
def test_unindexed_terms_are_errors(policy, answerable, unanswerable):
    Query(answerable).check(policy)
    for text in unanswerable:
        with pytest.raises(UnindexedError):
            Query(text).check(policy)


def test_a_plan_is_frozen_and_checked():
    stored = bytes.fromhex("0102000000" + "0000000000" + "0001000000" + "0100000000" + "0202000000")
    assert Query("a NOT b").plan.to_bytes() == stored
    assert Plan.from_bytes(stored).evaluate([0b110, 0b100], 3) == 0b010
    for damaged in (b"", stored[:-1], stored[:-5], b"\2" + stored[1:], stored + b"\7\1\0\0\0"):
        with pytest.raises(QueryError):
            Plan.from_bytes(damaged)
    with pytest.raises(QueryError):
        Plan.from_bytes(b"\1\1" + stored[2:])


WORDS = ["a", "b", "Ab", "7", "body", "to", "ß", "SS", "é", "e\u0301", "\uff41", "_"]
GLUE = [" ", " ", ":", ":", ".", "=", "-", "  ", "\uff1a", "\u00a0"]
NAMES = ["a", "b", "to", "body", "a.7", "ß"]


def random_text(rng, most):
    return "".join(rng.choice(GLUE) + rng.choice(WORDS) for _ in range(rng.randint(1, most)))[1:]


def random_record(rng):
    match rng.randrange(3):
        case 0:
            return Record(random_text(rng, 12).encode())
        case 1:
            fields = {rng.choice(NAMES): random_text(rng, 4) for _ in range(2)}
            return Record(json.dumps(fields).encode(), JSON)
    return Record(f"To: {random_text(rng, 3)}\n\n{random_text(rng, 8)}".encode(), MAIL)


def random_query(rng, depth):
    if depth == 0 or rng.random() < 0.3:
        term = '"' + rng.choice([random_text(rng, 1), random_text(rng, 2), "-"]) + '"'
        return rng.choice([term, f"{rng.choice(NAMES)}:{term}"])
    left, right = random_query(rng, depth - 1), random_query(rng, depth - 1)
    return rng.choice([f"NOT {left}", f"({left} {right})", f"({left} OR {right})"])


@pytest.mark.parametrize(
    "policy",
    [
        Policy(),
        Policy(skip_numbers=True),
        Policy(pattern="a|ss|7"),
        Policy(fields=("a", "a.7", "to", "body")),
        Policy(fields=("a.7", "b", "ß"), pattern="a|ab|é", skip_numbers=True),
    ],
    ids=repr,
)
def test_the_server_never_misses_a_true_hit(policy):
    rng = random.Random(4)
    records = [random_record(rng) for _ in range(60)]
    indexed = [policy.keywords(record) for record in records]
    counts = collections.Counter(keyword for keywords in indexed for keyword in keywords)
    answered = with_hits = 0
    while answered < 150:
        query = Query(random_query(rng, 3))
        try:
            query.check(policy)
        except UnindexedError:
            continue
        expected = hits(query, records)
        assert set(expected) <= set(candidates(query, indexed)), query
        conjunctions = query.conjunctions(counts.__getitem__, len(records))
        assert all(any(words <= indexed[i] for words in conjunctions) for i in expected), query
        answered, with_hits = answered + 1, with_hits + bool(expected)
    assert with_hits > 50


def test_a_planted_fault_in_the_planner_is_a_miss(monkeypatch):
    """Under NOT, it rules out the records that only may match."""
    monkeypatch.setattr(_Planner, "_must_match", _Planner._may_match)
    with pytest.raises(AssertionError, match="Query"):
        test_the_server_never_misses_a_true_hit(Policy())


def assert_agrees_with_grep(path, patterns):
    records = list(read(path))
    indexed = [Policy().keywords(record) for record in records]
    for pattern in patterns:
        command = ["grep", "-iwF", "-e", pattern, path]
        grep = subprocess.run(
            command, capture_output=True, env=os.environ | {"LC_ALL": "C"}, check=False
        )
        query = Query(f'"{pattern}"')
        found = [records[i] for i in candidates(query, indexed) if query.matches(records[i])]
        assert b"".join(record.output() for record in found) == grep.stdout, pattern


def test_agrees_with_grep_on_random_ascii(tmp_path):
    rng = random.Random(5)
    lines = ["".join(rng.choices("aAb_1 .-", k=rng.randrange(12))) for _ in range(300)]
    (tmp_path / "a.log").write_text("\n".join(lines))
    patterns = {"".join(rng.choices("aB_1 .-", k=rng.randint(1, 3))) for _ in range(120)}
    assert_agrees_with_grep(tmp_path / "a.log", sorted(filter(str.strip, patterns)))


@pytest.mark.parametrize("name", ["Apache", "Linux", "OpenSSH"])
def test_agrees_with_grep_on_real_logs(name):
    path = shared(f"logs/{name}_2k.log")
    chunks = sorted({chunk for chunk in path.read_text().split() if not set(chunk) & set('"\\')})
    assert_agrees_with_grep(path, ["root", "error", *random.Random(6).sample(chunks, 30)])
