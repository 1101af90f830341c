"""keysieve bench hxt"""

import functools
import random
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import click

from keysieve import hxt, shve
from keysieve.bench.report import Cell, Table, benchmark, best_seconds
from keysieve.errors import KeysieveError
from keysieve.readers import Record

# Lai et al., Table 6, in Java on a 2.2 GHz Xeon E5-2660: seconds for KeyGen, Enc and Query.
PAPER = {
    5: (0.715, 0.676, 0.02),
    6: (6.402, 6.125, 0.052),
    7: (58.292, 56.417, 0.403),
    8: (581.933, 560.636, 3.683),
}
COMMON = (b"alpha", b"beta", b"gamma", b"delta")  # in every record


def _shve(exponent: int) -> dict[str, Cell]:
    vector, repeats = random.randbytes(10**exponent), 1 if exponent == max(PAPER) else 3
    encrypt = best_seconds(lambda: shve.encrypt(vector), repeats)
    key, ciphertext = shve.encrypt(vector)
    token, wrong = key.token(vector), key.token(vector[:-1] + bytes([vector[-1] ^ 1]))
    if not shve.matches(token, ciphertext) or shve.matches(wrong, ciphertext):
        raise KeysieveError("SHVE gave a wrong result")
    times = {
        "keygen": best_seconds(lambda: key.token(vector), repeats),
        "enc": encrypt,
        "query": best_seconds(lambda: shve.matches(token, ciphertext), repeats),
    }
    row: dict[str, Cell] = {"m": 10**exponent}
    for (name, seconds), published in zip(times.items(), PAPER[exponent], strict=True):
        row |= {
            f"{name}_s": seconds,
            f"paper_{name}_s": published,
            f"{name}_speed_up": published / seconds,
        }
    return row


class _Meter:
    """Stands between a client and an index."""

    def __init__(self, index: hxt.Index) -> None:
        self._index = index
        self.reset()

    def reset(self) -> None:
        self.seconds, self.bytes, self.exchanges = 0.0, 0, 0

    def exchange(self, message: bytes) -> bytes:
        started = time.perf_counter()
        reply = self._index.exchange(message)
        self.seconds += time.perf_counter() - started
        self.bytes += len(message) + len(reply)
        self.exchanges += 1
        return reply


def _search(
    key: hxt.Key, path: Path, protocol: str, candidates: int, words: int
) -> dict[str, Cell]:
    meter = _Meter(hxt.Index(path))
    client = hxt.Client(key, meter)
    keywords = [b"first%d" % candidates, *COMMON[: words - 1]]

    def once() -> tuple[float, float]:
        meter.reset()
        started = time.perf_counter()
        found = client.intersect(keywords, protocol=protocol)
        seconds = time.perf_counter() - started
        if found != list(range(candidates)):
            raise KeysieveError(f"{protocol} gave a wrong result")
        return seconds, meter.seconds

    total, server = min(once() for _ in range(3))
    return {
        "protocol": protocol,
        "records": client.info.records,
        "candidates": candidates,
        "words": words,
        "client_ms": 1e3 * (total - server),
        "server_ms": 1e3 * server,
        "exchanges": meter.exchanges,
        "traffic_bytes": meter.bytes,
    }


def _records(count: int) -> Iterator[Record]:
    for number in range(count):
        rare = [b"first%d" % size for size in (10, 100, 1000) if number < size]
        yield Record(b" ".join([*COMMON, *rare, b"%d" % number]))


def _protocols(most: int) -> Iterator[Table]:
    builds = Table("Building an index for one protocol")
    searches = Table(
        "HXT beside OXT",
        note="One core; no network. Every candidate has every word, which is OXT's worst case. "
        "A search's time follows the rarest word, not the index.",
    )
    key = hxt.Key.generate()
    with tempfile.TemporaryDirectory() as folder:
        paths = {}
        for records in (most // 10, most):
            for protocol in ("oxt", "hxt"):
                path = paths[records, protocol] = Path(folder) / f"{protocol}-{records}"
                work = functools.partial(hxt.build, key, path, _records(records))
                seconds = best_seconds(functools.partial(work, protocols=[protocol]), 1)
                info = hxt.Index(path).info
                builds.rows.append(
                    {
                        "protocol": protocol,
                        "records": records,
                        "pairs": info.pairs,
                        "per_pair_us": 1e6 * seconds / info.pairs,
                        "per_pair_bytes": info.size // info.pairs,
                    }
                )
        cases = [(most // 10, 100, 2), *((most, size, 2) for size in (10, 100, 1000))]
        for records, candidates, words in [*cases, (most, 1000, 3), (most, 1000, 5)]:
            for protocol in ("oxt", "hxt"):
                path = paths[records, protocol]
                searches.rows.append(_search(key, path, protocol, candidates, words))
    yield from (builds, searches)


@benchmark
@click.option(
    "--exponent",
    type=click.IntRange(min(PAPER), max(PAPER)),
    default=max(PAPER),
    show_default=True,
    help="The widest SHVE vector has 10^this positions. 10^8 takes 2 GB of memory.",
)
@click.option(
    "--records",
    type=click.IntRange(1000),
    default=20_000,
    show_default=True,
    help="In the larger index.",
)
def command(exponent: int, records: int) -> Iterator[Table]:
    """SHVE as in the paper's Table 6, and HXT beside OXT."""
    yield Table(
        "Table 6: SHVE without wildcards, one core",
        [_shve(power) for power in PAPER if power <= exponent],
        "Enc includes getting the ciphertext's memory from the system.",
    )
    yield from _protocols(records)
