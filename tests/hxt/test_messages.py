"""What the server sees, and what each side does with messages that are wrong."""

import contextlib
import hashlib
import random
import struct

import numpy
import pytest
import scipy.stats

from _keysieve.spec import hxt as spec
from _keysieve.spec.hxt import BATCH, Step
from keysieve import hxt
from keysieve._files import Header
from keysieve.errors import KeysieveError
from keysieve.readers import Record
from support import internals
from support.messages import body_of, damaged, forged, spliced

KEY = hxt.Key.generate()
LINES = [b"all %s %s" % (b"rare" * (n < 4), b"even" * (n % 2 == 0)) for n in range(40)]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("hxt") / "index"
    hxt.build(KEY, path, map(Record, LINES), counts=path.parent / "counts")
    return path


def header(message):
    return Header.parse(message, "message")


class Tap:
    """Records each exchange, and lets a test change the replies to one step."""

    def __init__(self, path, step=None, change=None):
        self.index, self.step, self.change, self.log = hxt.Index(path), step, change, []

    def exchange(self, request):
        reply = self.index.exchange(request)
        self.log.append((header(request).set_id, request, reply))
        return self.change(reply) if header(request).set_id == self.step else reply

    def steps(self):
        return [step for step, *_ in self.log]


def take_every_step(server):
    client = hxt.Client(KEY, server)
    return [[r.data for r in client.search("rare", "even", protocol=p)] for p in hxt.PROTOCOLS]


@pytest.fixture(scope="module")
def transcript(path):
    tap = Tap(path)
    assert take_every_step(tap) == [[LINES[0], LINES[2]]] * 2
    assert set(tap.steps()) == set(Step)
    return {step: (request, reply) for step, request, reply in tap.log}


def test_work_follows_the_rarest_word_in_any_order(path):
    tap = Tap(path)
    client = hxt.Client(KEY, tap, counts=path.parent / "counts")
    client.intersect([b"all", b"even", b"rare"])
    client.intersect([b"rare", b"all", b"even"])
    assert client.intersect([b"all", b"absent"]) == []
    assert tap.steps() == [Step.DESCRIBE, *[Step.XTAGS, Step.HXT] * 2]
    assert [header(request).items for _, request, _ in tap.log[1:]] == [4] * 4
    assert tap.log[1][1] == tap.log[3][1]  # the order of the words does not show
    assert tap.log[2][1] != tap.log[4][1]  # SHVE tokens are fresh


def test_lost_or_damaged_counts_are_downloaded_once(path, tmp_path):
    kept = path.parent / "counts" / hxt.Index(path).info.id
    for _ in ("lost", "damaged"):
        tap = Tap(path)
        assert [hxt.Client(KEY, tap, counts=tmp_path).count(b"even") for _ in "12"] == [20, 20]
        assert tap.steps() == [Step.DESCRIBE, Step.COUNTS, Step.DESCRIBE]
        assert (tmp_path / kept.name).read_bytes() == kept.read_bytes()
        (tmp_path / kept.name).write_bytes(forged(kept.read_bytes(), bytes(100)))
    with pytest.warns(UserWarning, match="each search will download"):
        assert hxt.Client(KEY, hxt.Index(path), counts=kept).count(b"all") == 40


def sections(path):
    ffi, lib = internals("hxt/layout.h")
    layout, data = ffi.new("ksi_hxt_layout *"), path.read_bytes()
    assert lib.ksi_hxt_layout_read(layout, data, lib.KSI_HXT_HEAD_BYTES) == 0
    return layout, data[lib.KSI_HXT_HEAD_BYTES :]


def test_an_index_shows_only_its_sizes(tmp_path):
    """One long list against many short ones; and the same records twice under one key."""
    shapes = [[b"same"] * 500, [b"%04d" % n for n in range(500)], [b"same"] * 500]
    blocks, sizes = [], set()
    for number, lines in enumerate(shapes):
        sizes.add(
            hxt.build(KEY, tmp_path / f"{number}", map(Record, lines), protocols=["hxt"]).size
        )
        layout, data = sections(tmp_path / f"{number}")
        tset = numpy.frombuffer(data[layout.tset : layout.filter], "u1")
        for column in tset.reshape(-1, spec.TUPLE.size).T:  # y's top byte is small until masked
            assert scipy.stats.chisquare(numpy.bincount(column >> 5, minlength=8)).pvalue > 1e-9
        secret = data[: layout.offsets] + data[layout.tset : layout.end]
        blocks += [secret[at : at + 8] for at in range(0, len(secret) - 8, 8)]
    assert len(sizes) == 1 and len(set(blocks)) == len(blocks)


def test_lists_are_shuffled(path):
    """The places of the matches show where the records that have `even` stand among the four."""

    def places(number):
        hxt.build(KEY, path.with_name(f"shuffled{number}"), map(Record, LINES[:4] + LINES[4:10:2]))
        tap = Tap(path.with_name(f"shuffled{number}"))
        hxt.Client(KEY, tap).intersect([b"rare", b"even"])
        return tuple(place for place, _ in struct.iter_unpack("<II", body_of(tap.log[-1][2])[4:]))

    assert len({places(number) for number in range(20)}) > 2


def test_the_open_filter_of_oxt_does_not_know_the_xtags_of_hxt(path, transcript):
    layout, data = sections(path)
    bits = int.from_bytes(data[layout.filter : layout.hidden], "little")

    def known(request):
        xtags = body_of(hxt.Index(path).exchange(forged(request, set_id=Step.XTAGS)))[4:]
        for at in range(0, len(xtags), 32):
            hashed = hashlib.shake_128(spec.DOMAIN_BLOOM.encode() + xtags[at : at + 32])
            words = struct.unpack("<20Q", hashed.digest(160))
            yield all(bits >> (word * layout.bloom_bits >> 64) & 1 for word in words)

    assert sum(known(transcript[Step.OXT][0])) == 2
    assert sum(known(transcript[Step.XTAGS][0])) == 0


def test_the_server_refuses_bad_requests(path, transcript, tmp_path):
    index = hxt.Index(path)

    def refused(message, words, server=index):
        with pytest.raises(KeysieveError, match=f"^request: .*{words}"):
            server.exchange(message)

    for request, reply in transcript.values():
        for message in damaged(request):
            refused(message, "")
        refused(reply, "wrong kind")
        refused(forged(request, body_of(request) + b"\0"), "malformed")
        refused(forged(request, items=2**64 - 1), "malformed")
    batch, body = transcript[Step.OXT][0], body_of(transcript[Step.OXT][0])
    refused(forged(batch, key_id=bytes(16)), "different index")
    refused(forged(batch, set_id=99), "malformed")
    refused(forged(batch, bytes(32) + body[32:]), "candidate that the index does not have")
    for point in (bytes(32), b"\xff" * 32):
        refused(forged(batch, body[:-32] + point), "malformed")
    for first, terms, words in [(1, 1, "candidate"), (2**32 - 1, 1, "malformed"), (0, 64, "malf")]:
        fields = BATCH.pack(stag=body[:32], first=first, terms=terms)
        refused(forged(batch, fields + body[BATCH.size :] * terms), words)
    refused(forged(transcript[Step.FETCH][0], struct.pack("<II", 0, 40)), "record that the index")
    for offset in (1, 2**64 - 1):
        refused(forged(transcript[Step.COUNTS][0], struct.pack("<Q", offset)), "malformed")
    for protocol, step in (("hxt", Step.OXT), ("oxt", Step.XTAGS), ("oxt", Step.HXT)):
        info = hxt.build(KEY, tmp_path / step.name, [], protocols=[protocol])
        request = forged(transcript[step][0], key_id=bytes.fromhex(info.id))
        refused(request, "not built for that protocol", hxt.Index(tmp_path / step.name))


@pytest.mark.parametrize("step", Step)
def test_the_client_refuses_bad_replies(path, transcript, step):
    other = transcript[Step.FETCH if step != Step.FETCH else Step.OXT][1]
    for change, words in [
        (lambda reply: b"<html>", "not a keysieve"),
        (lambda reply: reply[:-1], "truncated"),
        (lambda reply: spliced(reply, 44, bytes([reply[44] ^ 1])), "checksum"),
        (lambda reply: other, "answers a different request"),
        (lambda reply: forged(reply, body_of(reply) + b"\0"), "malformed"),
        (lambda reply: forged(reply, body_of(reply)[:-1]), "malformed|truncated"),
    ]:
        with pytest.raises(KeysieveError, match=f"the server's reply: .*({words})"):
            take_every_step(Tap(path, step, change))


def test_the_client_refuses_forgeries(path):
    def payload(change):
        return lambda reply: forged(reply, body_of(reply)[:4] + change(body_of(reply)[4:]))

    for step, change, words in [
        (Step.DESCRIBE, lambda head: forged(head, items=41), "does not decrypt"),
        (Step.COUNTS, lambda counts: spliced(counts, 8, bytes(16)), "does not decrypt"),
        (Step.FETCH, lambda records: records[:-16] + bytes(16), "does not decrypt"),
        (Step.FETCH, lambda records: bytes(4) + records[4:], "malformed"),
        (Step.OXT, lambda matches: matches[:8] * 2, "malformed"),
        (Step.HXT, lambda matches: matches[:8] + struct.pack("<II", 4, 0), "malformed"),
    ]:
        with pytest.raises(KeysieveError, match=words):
            take_every_step(Tap(path, step, payload(change)))
    with pytest.raises(KeysieveError, match="built with a different key"):
        hxt.Client(hxt.Key.generate(), hxt.Index(path))


def test_what_the_server_raises_reaches_the_caller(path):
    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        take_every_step(Tap(path, Step.XTAGS, interrupt))


def test_a_damaged_index_gives_an_error_or_the_right_answer(path, tmp_path):
    data, rng, noticed = path.read_bytes(), random.Random(1), 0
    for at in [*range(0, 100, 3), *rng.sample(range(len(data)), 60), len(data) - 1]:
        (tmp_path / f"{at}").write_bytes(spliced(data, at, bytes([data[at] ^ 4])))
        with pytest.raises(KeysieveError):
            hxt.Index(tmp_path / f"{at}").verify()
        noticed += 1
        with contextlib.suppress(KeysieveError):
            assert take_every_step(hxt.Index(tmp_path / f"{at}")) == [[LINES[0], LINES[2]]] * 2
            noticed -= 1
    assert noticed > 60
    for size, words in [(0, "not a keysieve"), (50, "truncated"), (len(data) - 1, "truncated")]:
        (tmp_path / "short").write_bytes(data[:size])
        with pytest.raises(KeysieveError, match=f"short: {words}"):
            hxt.Index(tmp_path / "short")


def test_damaged_keys_are_refused():
    for data in [*damaged(bytes(KEY)), forged(bytes(KEY), bytes(32)), forged(bytes(KEY), b"")]:
        with pytest.raises(KeysieveError, match="HXT key"):
            hxt.Key(data)
