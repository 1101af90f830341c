"""keysieve bench peks"""

from functools import partial
from typing import NamedTuple

import click

from _keysieve.spec.peks import SETS
from keysieve import peks
from keysieve._native import byte_strings, check, ffi, lib
from keysieve.bench._scanner import Scanner, random_memory
from keysieve.bench._timing import best_in_turns
from keysieve.bench.report import Cell, Table, benchmark

SCAN_BYTES = 128 * 10**6
TRANSFORMS = 10_000


class Times(NamedTuple):
    """In microseconds."""

    test: float
    encrypt: float
    trapdoor: float


# Behnia, Yavuz and Ozmen, "High-Speed High-Security Public Key Encryption with Keyword Search".
# Table 1: the scheme, the bits of security that it claims, our set for it, and its times.
TABLE_1 = (
    ("BCO", 80, None, Times(3380, 2530, 360)),
    ("BCO", 192, None, Times(43390, 46020, 2690)),
    ("ZI", 80, None, Times(8120, 16370, 1050)),
    ("ZI", 192, None, Times(118650, 194420, 5610)),
    ("NTRU-PEKS", 80, "paper-512", Times(340, 690, 5150)),
    ("NTRU-PEKS", 192, "paper-1024", Times(1230, 2500, 17350)),
)
SIZE_COLUMNS = ("public_key", "secret_key", "ciphertext", "trapdoor")
TABLE_3_KBIT = {
    "BCO": (0.38, 0.19, 0.57, 0.38),
    "ZI": (0.76, 0.19, 0.89, 0.57),
    "NTRU-PEKS": (27.2, 32.0, 52.0, 27.0),
}


def _times(set_name: str, scanner: Scanner, count: int) -> Times:
    key = peks.SecretKey.generate(set_name)
    public_key, words = key.public_key, [b"word %d" % i for i in range(count)]
    few = words[: 1 + count // 20]
    out = ffi.new("uint8_t[]", count * scanner.ciphertext_bytes)
    arguments = (public_key._handle, byte_strings(words), count, ffi.NULL, out, len(out))
    test, encrypt, trapdoor = best_in_turns(
        partial(scanner.run, 1, scanner.capacity),
        lambda: check(lib.ks_peks_encrypt(ffi.NULL, *arguments, ffi.NULL, 0)),
        partial(key.trapdoors, few),
    )
    return Times(1e6 * test / scanner.capacity, 1e6 * encrypt / count, 1e6 * trapdoor / len(few))


def _table_1(ours: dict[str, Times]) -> Table:
    table = Table(
        "The paper's Table 1, and keysieve on one core",
        note="The paper's times are from an Intel Core i7-6700HQ at 2.6 GHz. Ours are per item "
        "of a batch, and Test has one trapdoor.\nBCO and ZI are the pairing-based schemes of "
        "Boneh et al. and of Zhang and Imai.",
    )

    def add(source: str, scheme: str, times: Times) -> None:
        cells = {f"{name}_us": value for name, value in times._asdict().items()}
        table.rows.append({"source": source, "scheme": scheme, **cells})

    for scheme, bits, set_name, times in TABLE_1:
        add("paper", f"{scheme}, {bits} bits claimed", times)
        if set_name:
            add("measured", set_name, ours[set_name])
    for row in SETS:
        if row.probes:
            add("measured", row.name, ours[row.name])
    return table


def _table_3() -> Table:
    table = Table(
        "The paper's Table 3 (192 bits claimed), and keysieve's sizes",
        note="A kbit is 1,024 bits. Our secret key also holds F, G and the sampler's seed.",
    )
    rows = [("paper", scheme, sizes) for scheme, sizes in TABLE_3_KBIT.items()]
    size_functions = [getattr(lib, f"ks_peks_{name}_bytes") for name in SIZE_COLUMNS]
    for row in sorted(SETS, key=lambda row: (row.probes, -row.n)):
        ours = (size_of(row.id) * 8 / 1024 for size_of in size_functions)
        rows.append(("keysieve", row.name, tuple(ours)))
    for source, scheme, sizes in rows:
        cells = {f"{name}_kbit": size for name, size in zip(SIZE_COLUMNS, sizes, strict=True)}
        table.rows.append({"source": source, "scheme": scheme, **cells})
    return table


def _transforms(set_name: str, n: int, q: int) -> dict[str, Cell]:
    def run(inverse: bool) -> None:
        check(lib.ks_bench_ntt(n, q, inverse, TRANSFORMS))

    forward, inverse = best_in_turns(partial(run, False), partial(run, True))
    scale = 1e6 / TRANSFORMS
    return {"set": set_name, "forward_us": scale * forward, "inverse_us": scale * inverse}


@benchmark
@click.option("--words", type=click.IntRange(1, 10**5), default=2000, help="Words to encrypt.")
def command(words: int) -> list[Table]:
    """NTRU-PEKS: the paper's times and sizes beside ours."""
    memory = random_memory(min(SCAN_BYTES, words * 64_000))
    ours = {row.name: _times(row.name, Scanner(row.name, memory, 1), words) for row in SETS}
    ntt = Table("NTT", [_transforms(row.name, row.n, row.q) for row in SETS])
    return [_table_1(ours), _table_3(), ntt]
