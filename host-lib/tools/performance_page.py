"""Measures this machine, and rewrites the CPU's tables and the chart of docs/performance.md.

`make performance` runs it. The page marks each table with <!-- measured NAME --> and
<!-- end measured -->.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from _keysieve.spec import pcie
from _keysieve.spec.peks import SETS
from keysieve._native import lib

Row = dict[str, Any]
Curve = dict[int, float]  # millions of tests a second, by trapdoors

CHARTED = next(row for row in SETS if row.name == "peks-1024")
KERNEL_NAMES = {"avx512": "AVX-512", "avx2": "AVX2", "portable": "portable"}

# The ECPIX-5 at peks-1024: its default clock, the core's simulated cycles, an assumed rate for
# USB 2, and the trapdoors that the core holds.
ECPIX5_HERTZ = 100e6
ECPIX5_CYCLES_PER_TEST = 12.0
ECPIX5_BYTES_PER_SECOND = 40e6
ECPIX5_TRAPDOORS = 64

# The NTRU-PEKS authors' code at N = 1024, in microseconds: its best on the machine that the page
# names. They are recorded, so on another machine the ratios mean little.
AUTHORS_TEST = 636
AUTHORS_ENCRYPT = 1319


def bench(*arguments: str, kernels: str = "") -> Row:
    command = [sys.executable, "-m", "keysieve", "bench", *arguments, "--json"]
    report: Row = json.loads(
        subprocess.check_output(command, env={**os.environ, "KEYSIEVE_CPU": kernels})
    )
    return report


def table(columns: list[str], rows: list[list[object]]) -> str:
    def cell(value: object) -> str:
        return (
            f"{value:,.3g}"
            if isinstance(value, float) and value < 100
            else (f"{value:,.0f}" if isinstance(value, float) else str(value))
        )

    lines = [columns, ["---"] * len(columns), *([cell(value) for value in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def scan_table(scans: list[Row], number: int, columns: dict[str, str]) -> str:
    """One table of `bench scan`, with these headings for these keys."""
    rows: list[list[object]] = [
        [f"`{row['set']}`", KERNEL_NAMES[scan["kernels"]], *(row[key] for key in columns)]
        for scan in scans
        for row in scan["tables"][number]["rows"]
    ]
    return table(["set", "kernels", *columns.values()], rows)


def tables(scans: list[Row], peks: Row) -> dict[str, str]:
    rate = {"million_tests_per_s": "million tests a second"}
    times = {row["scheme"]: row for row in peks["tables"][0]["rows"]}
    one = {
        "scan_gb_per_s": "scan, GB/s",
        "read_gb_per_s": "plain read, GB/s",
        "share_of_read_rate": "share",
    }
    many = {
        "times_one_trapdoor": "times one trapdoor",
        "peak_million_probes_per_s": "peak, million probes a second",
        "share_of_peak": "share",
    }
    threads = {"threads": "threads", **rate, "times_one_thread": "times one thread"}
    operations: list[list[object]] = []
    for name in (row.name for row in SETS):
        test, encrypt = times[name]["test_us"], times[name]["encrypt_us"]
        gains = (AUTHORS_TEST / test, AUTHORS_ENCRYPT / encrypt) if "1024" in name else ("-", "-")
        operations.append([f"`{name}`", test, gains[0], encrypt, gains[1]])
    title = scans[0]["tables"][0]["title"]
    gain = "times the authors' code"
    return {
        "one": f"{title}:\n\n{scan_table(scans, 0, rate | one)}",
        "many": scan_table(scans, 1, rate | many),
        "threads": scan_table(scans[:1], 2, threads),
        "operations": table(["set", "Test, µs", gain, "encrypt, µs", gain], operations),
    }


def ecpix5(trapdoors: int) -> float:
    ciphertexts = ECPIX5_BYTES_PER_SECOND / int(lib.ks_peks_ciphertext_bytes(CHARTED.id))
    passes = -(-trapdoors // ECPIX5_TRAPDOORS)
    return min(ECPIX5_HERTZ / ECPIX5_CYCLES_PER_TEST, ciphertexts * trapdoors / passes)


def curves(scans: list[Row]) -> dict[str, Curve]:
    measured = {
        f"one core, {KERNEL_NAMES[scan['kernels']]}: measured": {
            row["trapdoors"]: row["million_tests_per_s"]
            for row in scan["tables"][-1]["rows"]
            if row["set"] == CHARTED.name
        }
        for scan in scans
    }
    counts = list(next(iter(measured.values())))
    cards = {
        f"{board.name}: projected": {
            count: lib.ks_bench_model_card(CHARTED.id, count, board.id) / 1e6 for count in counts
        }
        for board in reversed(pcie.BOARDS)
    }
    return {**cards, **measured, "ecpix5: projected": {n: ecpix5(n) / 1e6 for n in counts}}


def draw(lines: dict[str, Curve], path: Path) -> None:
    figure = Figure(figsize=(8, 4.2), layout="constrained")
    axes = figure.subplots()
    for label, curve in lines.items():
        style = "o-" if label.endswith("measured") else "--"
        axes.plot(list(curve), list(curve.values()), style, label=label, markersize=4)
    axes.set_xscale("log", base=2)
    axes.set_yscale("log")
    axes.set_xticks(list(next(iter(lines.values()))))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    axes.set(xlabel="trapdoors", ylabel="million tests a second", title=CHARTED.name)
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "keysieve"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def main(page: Path, *scan_options: str) -> None:
    scans = [bench("scan", "--curve", *scan_options)]
    if scans[0]["kernels"] == "avx512":
        scans.append(bench("scan", "--curve", *scan_options, kernels="avx2"))
    fresh = tables(scans, bench("peks"))
    marked = re.compile(r"(<!-- measured (\w+) -->\n).*?(<!-- end measured -->)", re.DOTALL)
    text = marked.sub(lambda m: f"{m[1]}{fresh[m[2]]}\n{m[3]}", page.read_text(encoding="utf-8"))
    page.write_text(text, encoding="utf-8")
    draw(curves(scans), page.with_suffix(".svg"))
    print(f"Measured on {scans[0]['processor']}: check that {page} names this machine.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
