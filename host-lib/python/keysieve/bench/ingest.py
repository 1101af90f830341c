"""keysieve bench ingest"""

import json
import shutil
import tempfile
from pathlib import Path

import click

from keysieve.archive.keys import SecretKey
from keysieve.bench._process import folder_option, run_keysieve
from keysieve.bench.report import Cell, Table, benchmark
from keysieve.cli.options import peks_set_option
from keysieve.keywords import Policy
from keysieve.readers import Record
from keysieve.samples import sshd_log


def _ingest(scratch: Path, lines: int) -> dict[str, Cell]:
    log, store, policy = scratch / "sshd.log", scratch / "store", Policy()
    distinct: set[bytes] = set()
    with log.open("wb") as file:
        for line in sshd_log(lines):
            file.write(line)
            distinct |= policy.keywords(Record(line))
    options = ("--journal", scratch / "journal", "--device", "cpu", "--stats")
    run = run_keysieve("ingest", scratch / "owner.pub", store, log, *options)
    report = json.loads(run.last_message)
    shutil.rmtree(store)
    return {
        "lines": report["records"],
        "distinct_keywords": len(distinct),
        "segments": report["segments"],
        "ciphertexts": report["keywords"],
        "wall_s": run.seconds,
        "cpu_s": run.cpu_seconds,
        "peak_memory_mb": run.peak_bytes / 1e6,
        "log_mb": report["record_bytes"] / 1e6,
        "store_mb": report["stored_bytes"] / 1e6,
    }


@benchmark
@click.option("--lines", type=click.IntRange(10, 10**9), default=10**6, show_default=True)
@peks_set_option
@folder_option
def command(lines: int, set_name: str, folder: str | None) -> list[Table]:
    """`keysieve ingest` of an sshd-like log, and of a tenth of it."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        SecretKey.generate(set_name).save(Path(scratch, "owner"))
        rows = [_ingest(Path(scratch), count) for count in (lines // 10, lines)]
    return [Table(f"The whole process, {set_name}, all cores, synced to disk", rows)]
