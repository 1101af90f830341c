"""keysieve bench pir"""

import functools
import random
import statistics
from collections.abc import Iterator
from importlib import import_module

import click

from keysieve import pir
from keysieve._native import lib
from keysieve.bench.report import Cell, Table, benchmark, best_seconds
from keysieve.errors import KeysieveError

ROW_BYTES = 720 // 8
KS = (10, 20, 50, 100)
BACK_ENDS = (("rlwe", None), ("gm", 2048), ("gm", 3072), ("paillier", 2048), ("paillier", 3072))
BLOCK_ROWS = 512
MB = 1 << 20

# Ji and Wan's Tables 1 to 4, on a 2.4 GHz FX-8320: seconds, seconds, seconds and bytes.
PAPER = {
    "libgm": (
        0.84,
        (0.02, 0.03, 0.07, 0.15),
        (0.172, 0.175, 0.185, 0.214),
        (11680, 11840, 12320, 13120),
    ),
    "Paillier": (
        0.024,
        (0.93, 1.86, 4.59, 19.90),
        (0.307, 0.316, 0.361, 0.440),
        (6440, 6512, 6776, 7160),
    ),
}


def _require(correct: bool, what: str) -> None:
    if not correct:
        raise KeysieveError(f"{what} gave a wrong result")


def _by_k(name: str, unit: str, values: tuple[float, ...] | list[float]) -> dict[str, Cell]:
    return {"scheme": name} | {f"k{k}_{unit}": value for k, value in zip(KS, values, strict=True)}


def _retrieval(key: pir.SecretKey, k: int, repeats: int) -> tuple[float, float, int]:
    """Milliseconds to query, and to answer and decode; and the bytes sent both ways."""
    rows = [random.randbytes(ROW_BYTES) for _ in range(k)]
    query = key.query(k, k // 2)
    answer = pir.answer(rows, query)
    _require(key.decode(answer, k // 2) == rows[k // 2], key.scheme)
    asking = best_seconds(lambda: key.query(k, k // 2), repeats)
    executing = best_seconds(lambda: key.decode(pir.answer(rows, query), k // 2), repeats)
    return 1e3 * asking, 1e3 * executing, len(query) + len(answer)


def _paper_tables(repeats: int) -> list[Table]:
    tables = [
        Table("Table 1: key generation (median)"),
        Table("Table 2: query encryption"),
        Table("Table 3: query execution, which is answering plus decoding"),
        Table(
            "Table 4: communication, query plus answer",
            note="One core, 720-bit rows. The paper's rows are its own figures; its byte counts "
            "are smaller than the ciphertexts that its protocol sends.",
        ),
    ]

    def add(name: str, keygen_ms: float, *series: list[float]) -> None:
        tables[0].rows.append({"scheme": name, "keygen_ms": keygen_ms})
        for table, unit, values in zip(tables[1:], ("ms", "ms", "bytes"), series, strict=True):
            table.rows.append(_by_k(name, unit, values))

    for scheme, bits in BACK_ENDS:
        generate = functools.partial(pir.SecretKey.generate, scheme, bits)
        keygen = statistics.median(best_seconds(generate, 1) for _ in range(3 * repeats))
        key = generate()
        measured = zip(*(_retrieval(key, k, repeats) for k in KS), strict=True)
        add(f"{scheme}-{bits}" if bits else scheme, 1e3 * keygen, *map(list, measured))
    for name, (keygen, asking, executing, sizes) in PAPER.items():
        times = ([1e3 * seconds for seconds in series] for series in (asking, executing))
        add(f"paper: {name}", 1e3 * keygen, *times, list(sizes))
    return tables


def _against_phe(bits: int, repeats: int) -> Iterator[dict[str, Cell]]:
    phe = import_module("phe")
    ours = pir.Paillier(pir.SecretKey.generate("paillier", bits))
    public = phe.PaillierPublicKey(ours.n)
    private = phe.PaillierPrivateKey(public, *ours.primes())
    message = random.getrandbits(8 * ROW_BYTES)
    ciphertext = public.raw_encrypt(message)
    _require(ours.decrypt(ciphertext) == message, "decrypting python-paillier's ciphertext")
    _require(private.raw_decrypt(ours.encrypt(message)) == message, "encrypting for it")
    for name, argument, *calls in (
        ("encrypt", message, ours.encrypt, public.raw_encrypt),
        ("decrypt", ciphertext, ours.decrypt, private.raw_decrypt),
    ):
        works = [functools.partial(call, argument) for call in calls]
        turns = [[best_seconds(work, 1) for work in works] for _ in range(5 * repeats)]
        mine, theirs = map(min, zip(*turns, strict=True))
        yield {
            "operation": f"{name}-{bits}",
            "keysieve_ms": 1e3 * mine,
            "python_paillier_ms": 1e3 * theirs,
            "speed_up": theirs / mine,
        }


def _paillier_table(repeats: int) -> Table:
    table = Table("Paillier beside python-paillier, each decrypting the other's ciphertext")
    try:
        table.rows += [row for bits in (2048, 3072) for row in _against_phe(bits, repeats)]
        arithmetic = "gmpy2" if import_module("phe.util").HAVE_GMP else "Python's integers"
        table.note = f"Encryption uses the public key alone. python-paillier ran on {arithmetic}."
    except ModuleNotFoundError:
        table.note = "Not measured: install phe and gmpy2."
    return table


def _throughput(row_megabytes: float, repeats: int) -> dict[str, Cell]:
    width = int(row_megabytes * MB) // BLOCK_ROWS
    rows = [random.randbytes(width) for _ in range(BLOCK_ROWS)]
    block = pir.PreparedBlock(rows)
    key = pir.SecretKey.generate("rlwe")
    query = key.query(BLOCK_ROWS, 77)
    _require(key.decode(block.answer(query), 77) == rows[77], "the prepared block")
    memory = lib.ks_bench_pir_memory(block._handle)
    works = (lambda: block.answer(query), lambda: lib.ks_bench_read(memory.data, memory.size))
    turns = [[best_seconds(work, 1) for work in works] for _ in range(3 * repeats)]
    answering, reading = map(min, zip(*turns, strict=True))
    return {
        "rows_mib": width * BLOCK_ROWS / MB,
        "prepared_mib": memory.size / MB,
        "answer_ms": 1e3 * answering,
        "rows_gb_per_s": width * BLOCK_ROWS / answering / 1e9,
        "prepared_gb_per_s": memory.size / answering / 1e9,
        "memory_read_gb_per_s": memory.size / reading / 1e9,
        "share_of_read_rate": reading / answering,
    }


@benchmark
@click.option("--repeats", type=click.IntRange(1, 1000), default=3, help="Runs of each timing.")
@click.option(
    "--megabytes",
    type=click.IntRange(1, 1024),
    default=256,
    show_default=True,
    help="Rows for the ring-LWE server. Preparing them takes eight times that memory.",
)
def command(repeats: int, megabytes: int) -> Iterator[Table]:
    """Private retrieval: the paper's tables, python-paillier, and the ring-LWE server's rate."""
    yield from _paper_tables(repeats)
    yield _paillier_table(repeats)
    yield Table(
        f"Ring-LWE answers over a prepared block of {BLOCK_ROWS} rows, one core",
        [_throughput(size, repeats) for size in (megabytes / 8, megabytes)],
        "From the query's bytes to the answer's. The plain read is of the same pages.",
    )
