"""keysieve bench search"""

import contextlib
import itertools
import resource
import tempfile
import time
from pathlib import Path

import click

from keysieve import archive
from keysieve._native import check, ffi, lib
from keysieve.archive.folder import FolderStore
from keysieve.archive.queries import QueryFile
from keysieve.bench._process import folder_option, run_keysieve
from keysieve.bench.report import Cell, Table, benchmark
from keysieve.device import Device
from keysieve.readers import Record
from keysieve.samples import sshd_log

SET_NAME = "peks-1024"
NEEDLE = Record(b"a needle\n")


def _fill(store: Path, key: archive.SecretKey, size: int, segments: int | None) -> int:
    """Writes about `size` bytes, with the needle in every segment. Returns how many those are."""
    writer = archive.Writer([key.public_key], store, device=Device("cpu"))
    lines, report = sshd_log(10**12), writer.report
    per_segment = 100 if segments else min(99_999, size // 5000)
    while report.segments < segments if segments else report.stored_bytes < size:
        before = report.stored_bytes
        for line in itertools.islice(lines, per_segment):
            writer.add(Record(line))
        writer.add(NEEDLE)
        writer.flush()
        # Steer towards the size: by the length of each segment, or of the last.
        wanted = (size - report.stored_bytes) / max((segments or 0) - report.segments, 1)
        per_segment = round(per_segment * wanted / (report.stored_bytes - before))
        per_segment = min(max(per_segment, 1), 99_999)
        if not segments and wanted < size / 100:
            break
    return report.segments


def _bare_scan(store: FolderStore, file: QueryFile) -> tuple[float, float]:
    """Wall and CPU seconds of ks_peks_test alone, over the ciphertexts in the store's files."""
    with contextlib.ExitStack() as stack:
        segments = [stack.enter_context(store._open(s.id)) for s in store.segments().segments]
        indexes = ((segment.descriptor, segment.facts.indexes[0]) for segment in segments)
        ranges = ffi.new(
            "ks_peks_range[]", [(ffi.NULL, d, i.offset, i.keywords) for d, i in indexes]
        )
        sink, trapdoors = ffi.callback("ks_peks_sink", lambda *_: 0), file.trapdoors[0]
        subject = (ffi.NULL, file.set_id, trapdoors, len(trapdoors), ranges, len(ranges))
        wall, cpu = time.perf_counter(), time.thread_time()
        check(lib.ks_peks_test(*subject, 0, sink, ffi.NULL, ffi.NULL))
        return time.perf_counter() - wall, time.thread_time() - cpu


def _measure(scratch: Path, size: int, segments: int | None, repeats: int) -> dict[str, Cell]:
    key = archive.SecretKey.generate(SET_NAME)
    written = _fill(scratch / "store", key, size, segments)
    store, data = FolderStore(scratch / "store"), archive.trapdoors(key, ["needle"])
    (scratch / "query").write_bytes(data)
    bare, whole = [], []
    for _ in range(repeats):
        bare.append(_bare_scan(store, QueryFile.from_bytes(data)))
        options = ("--device", "cpu", "--threads", 1)
        whole.append(run_keysieve("search", store.location, scratch / "query", *options))
    bare_wall, bare_cpu = map(min, zip(*bare, strict=True))
    wall = min(run.seconds for run in whole)
    return {
        "segments": written,
        "store_mb": sum(segment.size for segment in store.segments().segments) / 1e6,
        "hits": whole[-1].output.count(b"\n"),
        "bare_scan_s": bare_wall,
        "process_s": wall,
        "excess_s": wall - bare_wall,
        "excess_cpu_s": min(run.cpu_seconds for run in whole) - bare_cpu,
    }


@benchmark
@click.option("--megabytes", type=click.IntRange(1, 10**6), default=1000, show_default=True)
@click.option("--segments", type=click.IntRange(1, 10**4), default=1000, show_default=True)
@click.option("--repeats", type=click.IntRange(1, 1000), default=9, show_default=True)
@folder_option
def command(megabytes: int, segments: int, repeats: int, folder: str | None) -> list[Table]:
    """`keysieve search` as a whole process, beside the bare scan of the same files."""
    hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard_limit, hard_limit))  # for the bare scan
    table = Table(
        f"One word, {SET_NAME}, one core, a warm store of an sshd-like log (best of {repeats})",
        note="The word is in one record of every segment.",
    )
    for count in (None, segments):
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            table.rows.append(_measure(Path(scratch), megabytes * 10**6, count, repeats))
    return [table]
