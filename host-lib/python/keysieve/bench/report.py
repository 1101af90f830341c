"""How a benchmark times its work and prints its tables.

A module of this package becomes `keysieve bench NAME` by defining:

    @benchmark
    @click.option("--rows", default=100)
    def command(rows: int) -> list[Table]: ...
"""

import functools
import json
import platform
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click

from keysieve._native import lib, text
from keysieve.cli.options import json_option

Cell = str | int | float | None


@dataclass
class Table:
    """Rows share their keys, which are snake_case and end in the unit, such as `encrypt_us`."""

    title: str
    rows: list[dict[str, Cell]] = field(default_factory=list)
    note: str = ""


def best_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The shortest wall time of several runs: noise only ever adds."""

    def once() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return min(once() for _ in range(repeats))


def _machine() -> dict[str, str]:
    lines = Path("/proc/cpuinfo").read_text(encoding="utf-8").splitlines()
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return {"processor": next(models, platform.machine()), "kernels": text(lib.ks_cpu_kernels())}


def _cell(value: Cell) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else value or "-"


def _print(table: Table) -> None:
    import rich.box
    import rich.console
    import rich.table

    grid = rich.table.Table(box=rich.box.SIMPLE_HEAD)
    columns = list(dict.fromkeys(key for row in table.rows for key in row))
    for key in columns:
        is_text = any(isinstance(row.get(key), str) for row in table.rows)
        grid.add_column(
            key.replace("_", " "), justify="left" if is_text else "right", overflow="fold"
        )
    for row in table.rows:
        grid.add_row(*(_cell(row.get(key)) for key in columns))
    console = rich.console.Console(markup=False, highlight=False)
    if not console.is_terminal:
        console.width = 160
    console.print(f"\n{table.title}", style="bold")
    console.print(grid)
    if table.note:
        console.print(table.note)


def show(name: str, tables: Iterable[Table], as_json: bool) -> None:
    machine = _machine()
    if as_json:
        click.echo(json.dumps({"bench": name, **machine, "tables": [vars(t) for t in tables]}))
        return
    click.echo(f"Measured on {machine['processor']}, {machine['kernels']} kernels")
    for table in tables:
        _print(table)


def benchmark(measure: Callable[..., Iterable[Table]]) -> click.Command:
    """Makes a command, with --json, of a function that returns or yields tables."""
    name = measure.__module__.rpartition(".")[2]

    @click.command(name)
    @json_option
    @functools.wraps(measure)
    def command(as_json: bool, **options: Any) -> None:
        parent = click.get_current_context().parent
        show(name, measure(**options), as_json or bool(parent and parent.params.get("as_json")))

    return command
