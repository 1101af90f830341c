"""keysieve bench ibe"""

import click

from _keysieve.spec.peks import SETS
from keysieve import ibe
from keysieve.bench._calls import PYTHON_NOTE, mean_microseconds
from keysieve.bench.report import Cell, Table, benchmark

IDENTITY = b"alice@example.org"


def _measure(set_name: str, calls: int) -> tuple[dict[str, Cell], dict[str, Cell]]:
    master = ibe.MasterKey.generate(set_name)
    public_key, key = master.public_key, master.extract(IDENTITY)
    ciphertext, _ = public_key.encapsulate(IDENTITY)
    setup = mean_microseconds(lambda: ibe.MasterKey.generate(set_name), 1 + calls // 500, 1)
    times: dict[str, Cell] = {
        "set": set_name,
        "setup_ms": setup / 1000,
        "extract_us": mean_microseconds(lambda: master.extract(IDENTITY), 1 + calls // 20),
        "encaps_us": mean_microseconds(lambda: public_key.encapsulate(IDENTITY), calls),
        "decaps_us": mean_microseconds(lambda: key.decapsulate(ciphertext), calls),
    }
    sizes: dict[str, Cell] = {
        "set": set_name,
        "public_key_bytes": len(public_key.to_bytes()),
        "master_key_bytes": len(master.to_bytes()),
        "identity_key_bytes": len(key.to_bytes()),
        "ciphertext_bytes": len(ciphertext),
    }
    return times, sizes


@benchmark
@click.option("--calls", type=click.IntRange(1, 10**6), default=2000, help="Calls to time.")
def command(calls: int) -> list[Table]:
    """NTRU-IBE: times and sizes for every set, on one core."""
    times, sizes = zip(*(_measure(row.name, calls) for row in SETS), strict=True)
    return [
        Table("NTRU-IBE, one core", list(times), PYTHON_NOTE),
        Table(
            "Sizes", list(sizes), f"Keys are whole files. The identity is {len(IDENTITY)} bytes."
        ),
    ]
