"""keysieve bench kem"""

import click

from _keysieve.spec.rlizard import SETS
from keysieve._native import check, ffi, lib
from keysieve.bench.report import Table, benchmark
from keysieve.rlizard import sizes

BATCH = 64


def _microseconds(set_id: int, calls: int, count: int) -> tuple[float, float, float]:
    median = ffi.new("ks_bench_kem_seconds *")
    check(lib.ks_bench_kem(set_id, calls, count, median))
    return 1e6 * median.keygen, 1e6 * median.encaps / count, 1e6 * median.decaps / count


@benchmark
@click.option("--calls", type=click.IntRange(1, 10**7), default=2000, help="Calls to time.")
def command(calls: int) -> list[Table]:
    """RLizard: times and sizes for every set, on one core."""
    times = Table(
        "RLizard KEM, constant-time, one core (medians)",
        note="A single call starts from the key's bytes. "
        f"A batch of {BATCH} expands the key once; its times are per item.",
    )
    lengths = Table("Sizes")
    for row in SETS:
        keygen, encaps, decaps = _microseconds(row.id, calls, 1)
        _, batch_encaps, batch_decaps = _microseconds(row.id, 1 + calls // BATCH, BATCH)
        times.rows.append(
            {
                "set": row.name,
                "keygen_us": keygen,
                "encaps_us": encaps,
                "decaps_us": decaps,
                "batch_encaps_us": batch_encaps,
                "batch_decaps_us": batch_decaps,
            }
        )
        size = sizes(row.name)
        lengths.rows.append(
            {
                "set": row.name,
                "public_key_bytes": size.public_key,
                "secret_key_bytes": size.secret_key,
                "ciphertext_bytes": size.ciphertext,
                "shared_secret_bytes": size.shared_secret,
            }
        )
    return [times, lengths]
