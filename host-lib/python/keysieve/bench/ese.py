"""keysieve bench ese"""

import itertools
import os
import time

import click

from _keysieve.spec.peks import SETS
from keysieve import ese
from keysieve.bench._calls import PYTHON_NOTE, mean_microseconds
from keysieve.bench.report import Cell, Table, benchmark

VALUE_BYTES = 32

# Behnia, Yavuz and Ozmen, section 3.2: microseconds to encrypt and to decrypt.
PAPER = {"paper: El Gamal": (2595.0, 782.0), "paper: NTRU": (11.0, 13.0)}


def _cipher(set_name: str, calls: int) -> dict[str, Cell]:
    key, value = ese.SecretKey.generate(set_name), os.urandom(VALUE_BYTES)
    ciphertext = key.public_key.encrypt(value)
    return {
        "scheme": set_name,
        "keygen_us": mean_microseconds(lambda: ese.SecretKey.generate(set_name), 1 + calls // 200),
        "encrypt_us": mean_microseconds(lambda: key.public_key.encrypt(value), calls),
        "decrypt_us": mean_microseconds(lambda: key.decrypt(ciphertext), calls),
        "tag_us": mean_microseconds(lambda: ese.Tag.of(ciphertext), calls),
        "ciphertext_bytes": len(ciphertext),
    }


def _index(count: int, calls: int) -> dict[str, Cell]:
    tags = [ese.Tag(os.urandom(ese.TAG_BITS // 8)) for _ in range(count)]
    started = time.thread_time()
    index = ese.Index(tags)
    build = time.thread_time() - started
    queries = itertools.cycle(tags)
    lookup = mean_microseconds(lambda: index.lookup(next(queries)), calls)
    return {"tags": count, "build_ms": 1e3 * build, "lookup_us": lookup}


@benchmark
@click.option("--calls", type=click.IntRange(1, 10**6), default=2000, help="Calls to time.")
@click.option("--tags", type=click.IntRange(1, 10**7), default=10**6, help="The largest index.")
def command(calls: int, tags: int) -> list[Table]:
    """Efficiently searchable encryption: the cipher beside the paper's, and lookups."""
    cipher = Table(
        f"ESE on values of {VALUE_BYTES} bytes, one core",
        [_cipher(row.name, calls) for row in SETS],
        f"{PYTHON_NOTE} Decryption includes encrypting again.\n"
        "The paper's times are from an Intel Core i7-6700HQ at 2.6 GHz; it names no parameters.",
    )
    for scheme, (encrypt, decrypt) in PAPER.items():
        cipher.rows.append({"scheme": scheme, "encrypt_us": encrypt, "decrypt_us": decrypt})
    counts = [tags // scale for scale in (1000, 100, 10, 1) if tags >= scale]
    return [cipher, Table("Index", [_index(count, calls) for count in counts])]
