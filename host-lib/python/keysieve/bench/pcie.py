"""keysieve bench pcie"""

from functools import partial

from _keysieve.spec import pcie, speed
from keysieve._native import ffi, lib, text
from keysieve.bench._scanner import Scanner, random_memory
from keysieve.bench._timing import best_in_turns
from keysieve.bench.report import Cell, Table, benchmark

KERNELS = ("portable", "avx2", "avx512")
TRAPDOORS = (1, 16, 64, 256, 1024)
THREADS = (1, 2, 4, 8, 16)
MANY = 256
SCANNED_BYTES = 400 * 10**6
RING_BYTES = 1 << 20


def wins_from(set_id: int, board_id: int, level: int, threads: int) -> int | None:
    """The fewest trapdoors with which the model prefers the card."""
    for count in range(1, 4097):
        card = lib.ks_bench_model_card(set_id, count, board_id)
        if card > lib.ks_bench_model_cpu(set_id, count, level, threads):
            return count
    return None


def model(level: int) -> list[Table]:
    rates = Table("Million tests a second, by trapdoors", note="The cards' rows are projections.")
    wins = Table("Trapdoors from which a card is projected to win, by CPU threads")
    for row in speed.SETS:
        on_cpu = {str(n): lib.ks_bench_model_cpu(row.id, n, level, 1) / 1e6 for n in TRAPDOORS}
        rates.rows.append({"set": row.name, "device": "one thread", **on_cpu})
        for board in pcie.BOARDS:
            name: dict[str, Cell] = {"set": row.name, "device": board.name}
            on_card = {
                str(n): lib.ks_bench_model_card(row.id, n, board.id) / 1e6 for n in TRAPDOORS
            }
            rates.rows.append(name | on_card)
            wins.rows.append(
                name | {str(n): wins_from(row.id, board.id, level, n) for n in THREADS}
            )
    return [rates, wins]


def inputs(level: int) -> Table:
    table = Table("The model's figures for the host, and this machine's")
    memory, ring = random_memory(SCANNED_BYTES), ffi.new("uint8_t[]", RING_BYTES)

    def compare(figure: str, modelled: int, measured: float) -> None:
        table.rows.append({"figure": figure, "model": modelled, "measured": round(measured)})

    (seconds,) = best_in_turns(partial(lib.ks_bench_feed, memory, len(memory), ring, len(ring)))
    compare("feeding a card, MB/s", speed.FEED_MEGABYTES, len(memory) / seconds / 1e6)
    for row in speed.SETS:
        scanner = Scanner(row.name, memory, MANY)
        for count, modelled in [(1, row.cpu_one), (MANY, row.cpu_many)]:
            ciphertexts = scanner.capacity // (1 if count == 1 else 32)
            (seconds,) = best_in_turns(partial(scanner.run, count, ciphertexts), repeats=3)
            figure = f"{row.name} with {count}, thousand tests/s"
            compare(figure, modelled[level], count * ciphertexts / seconds / 1e3)
    return table


@benchmark
def command() -> list[Table]:
    """What --device auto expects of the PCIe cards and of this CPU. It needs no card."""
    level = KERNELS.index(text(lib.ks_cpu_kernels()))
    return [*model(level), inputs(level)]
