"""keysieve bench scan, which is also plain keysieve bench"""

import statistics
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import click

from _keysieve.spec.peks import SETS
from keysieve import peks
from keysieve._native import lib
from keysieve.bench._scanner import Scanner, random_memory
from keysieve.bench._timing import best_in_turns
from keysieve.bench.report import Cell, Table, benchmark
from keysieve.device import Device

SIEVED = sorted((row for row in SETS if row.probes), key=lambda row: row.n)
BATCH = 64
CURVE = (1, 2, 4, 8, 16, 32, 64, 128, 256, 512)
DEFAULT_MEGABYTES = 1000
PEAK_ROUNDS = 20_000_000
BATCH_REPEATS = 9  # on a shared host, a slow spell can outlast a few scans


def _one_trapdoor(scanner: Scanner, memory: Any) -> dict[str, Cell]:
    size = scanner.capacity * scanner.ciphertext_bytes
    *reads, scan = best_in_turns(
        partial(lib.ks_bench_read, memory, size),
        partial(lib.ks_bench_read_densely, memory, size),
        partial(scanner.run, 1, scanner.capacity),
    )
    read = min(reads)
    return {
        "million_tests_per_s": scanner.capacity / scan / 1e6,
        "scan_gb_per_s": size / scan / 1e9,
        "read_gb_per_s": size / read / 1e9,
        "share_of_read_rate": read / scan,
    }


def _batch(scanner: Scanner, n: int) -> dict[str, Cell]:
    count = scanner.capacity
    stats, products = scanner.run(BATCH, count), lib.ks_bench_multiply_add(PEAK_ROUNDS)
    peak, one, many = best_in_turns(
        partial(lib.ks_bench_multiply_add, PEAK_ROUNDS),
        partial(scanner.run, 1, count),
        partial(scanner.run, BATCH, count),
        repeats=BATCH_REPEATS,
    )
    probes_at_peak = products / peak / lib.ks_bench_probe_products(n)
    return {
        "million_tests_per_s": stats.tests / many / 1e6,
        "times_one_trapdoor": BATCH * one / many,
        "probes_per_test": stats.probes / stats.tests,
        "peak_million_probes_per_s": probes_at_peak / 1e6 or None,
        "share_of_peak": stats.probes / many / probes_at_peak if products else None,
    }


def _threads(scanner: Scanner) -> Iterator[dict[str, Cell]]:
    counts = sorted({1, 2, Device("cpu").threads})
    works = [partial(scanner.run, BATCH, scanner.capacity, Device("cpu", n)) for n in counts]
    times = best_in_turns(*works, repeats=BATCH_REPEATS, clock=time.perf_counter)
    for threads, seconds in zip(counts, times, strict=True):
        yield {
            "threads": threads,
            "million_tests_per_s": BATCH * scanner.capacity / seconds / 1e6,
            "times_one_thread": times[0] / seconds,
        }


def _curve(scanner: Scanner) -> Iterator[dict[str, Cell]]:
    for trapdoors in CURVE:
        count = max(1, scanner.capacity * min(trapdoors, BATCH) // trapdoors)
        (seconds,) = best_in_turns(partial(scanner.run, trapdoors, count), repeats=3)
        yield {"trapdoors": trapdoors, "million_tests_per_s": trapdoors * count / seconds / 1e6}


def _key_generation(set_name: str) -> dict[str, Cell]:
    times = best_in_turns(*[partial(peks.SecretKey.generate, set_name)] * 9, repeats=1)
    return {"median_s": statistics.median(times), "slowest_s": max(times)}


def measure(megabytes: int = DEFAULT_MEGABYTES, curve: bool = False) -> list[Table]:
    memory = random_memory(megabytes * 10**6)
    single = Table(f"One trapdoor, one core, {megabytes:,} MB in memory")
    batch = Table(
        f"{BATCH} trapdoors, one core",
        note="The peak is the rate of the kernel's multiply-adds alone, from registers.",
    )
    threads = Table(f"{BATCH} trapdoors, by threads")
    keys = Table("Key generation, 9 keys")
    by_trapdoors = Table("One core, by trapdoors")
    for row in SIEVED:
        name: dict[str, Cell] = {"set": row.name}
        scanner = Scanner(row.name, memory, max(CURVE) if curve else BATCH)
        single.rows.append(name | _one_trapdoor(scanner, memory))
        batch.rows.append(name | _batch(scanner, row.n))
        threads.rows += (name | cells for cells in _threads(scanner))
        keys.rows.append(name | _key_generation(row.name))
        if curve:
            by_trapdoors.rows += (name | cells for cells in _curve(scanner))
    return [single, batch, threads, keys, *([by_trapdoors] if curve else [])]


@benchmark
@click.option(
    "--megabytes",
    type=click.IntRange(1, 10**6),
    default=DEFAULT_MEGABYTES,
    show_default=True,
    help="How much to scan. Keep it far above the size of the caches.",
)
@click.option("--curve", is_flag=True, help=f"Also scan with 1 to {max(CURVE)} trapdoors.")
def command(megabytes: int, curve: bool) -> list[Table]:
    """The PEKS scan beside this machine's limits, and key generation."""
    return measure(megabytes, curve)
