"""keysieve bench ggh"""

import statistics

import click

from keysieve.bench._calls import mean_microseconds
from keysieve.bench.report import Cell, Table, benchmark
from keysieve.research import ggh

# Barguil, Lino and Barreto, by n. Table 1: milliseconds to make a key, to encrypt and to decrypt.
TABLE_1_MS = {
    353: (480.0, 0.7, 88.5),
    401: (650.0, 0.8, 132.3),
    509: (1300.0, 1.2, 448.0),
    512: (4300.0, 1.3, 278.8),
}
TABLE_2_BITS = {353: 6682, 401: 7738, 512: 10240}


def _measure(n: int, ring: str, count: int) -> tuple[dict[str, Cell], dict[str, Cell]]:
    keys: list[ggh.SecretKey] = []
    parameters = ggh.PAPER_ROWS[n]
    keygen = mean_microseconds(
        lambda: keys.append(ggh.SecretKey.generate(parameters, ring)), count, 1
    )
    key = keys[0]
    message = bytes(key.message_size)
    ciphertext = key.public_key.encrypt(message)
    encrypt = mean_microseconds(lambda: key.public_key.encrypt(message), count)
    decrypt = mean_microseconds(lambda: key.decrypt(ciphertext), count)

    times: dict[str, Cell] = {"n": n, "ring": ring}
    ours = {"keygen": keygen / 1000, "encrypt": encrypt / 1000, "decrypt": decrypt / 1000}
    for (step, measured), printed in zip(ours.items(), TABLE_1_MS[n], strict=True):
        times[f"{step}_ms"] = measured
        times[f"paper_{step}_ms"] = printed
        times[f"{step}_speedup"] = printed / measured

    public_keys = (key.public_key for key in keys)
    bits = statistics.fmean(key.u.bit_length() + key.d.bit_length() for key in public_keys)
    paper = TABLE_2_BITS.get(n)
    sizes: dict[str, Cell] = {"n": n, "ring": ring, "u_and_d_bits": bits, "paper_bits": paper}
    sizes["difference_percent"] = 100 * (bits / paper - 1) if paper else None
    return times, sizes


@benchmark
@click.option("--keys", type=click.IntRange(1, 1000), default=20, help="Keys for each row.")
def command(keys: int) -> list[Table]:
    """GGH-YK-M, which is for study only: the paper's Tables 1 and 2 beside ours."""
    cases = [(n, ring) for n in ggh.PAPER_ROWS for ring in ggh.RINGS]
    times, sizes = zip(*(_measure(n, ring, keys) for n, ring in cases), strict=True)
    return [
        Table(
            "The paper's Table 1, and keysieve on one core (means of processor time)",
            list(times),
            "The paper's times are for the circulant ring, in Java, scaled to 1.6 GHz.\n"
            "Our key generation includes rejected keys and the search for primes.",
        ),
        Table("The paper's Table 2, and keysieve's public keys (means)", list(sizes)),
    ]
