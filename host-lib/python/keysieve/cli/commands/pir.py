"""keysieve pir"""

import itertools
import sys
from pathlib import Path

import click

from _keysieve.spec.files import Kind
from keysieve import pir, readers
from keysieve._files import atomic_file, read_whole, refuse_existing, write_output
from keysieve.cli.options import compute_options, name_argument, output_option, warn
from keysieve.cli.reading import notify
from keysieve.device import Device
from keysieve.errors import KeysieveError

key_argument = click.argument("key_path", metavar="NAME.key", type=click.Path())
index_option = click.option(
    "--index", required=True, type=click.IntRange(0), metavar="I", help="The row, counted from 0."
)


def _load_key(path: str) -> pir.SecretKey:
    return pir.SecretKey(read_whole(path, Kind.PIR_SECRET_KEY), name=path)


def _read_block(path: str, block: pir.Block) -> list[bytes]:
    """A row is a line without its line feed. Only the block is held in memory."""
    lines = readers.read(path, readers.ReadOptions(format="text"), notify)
    skipped = sum(1 for _ in itertools.islice(lines, min(block.first, sys.maxsize)))
    rows = [line.output()[:-1] for line in itertools.islice(lines, block.k)]
    if not rows:
        raise KeysieveError(
            f"{path}: has {skipped:,} rows, but the query's block begins at row {block.first:,} "
            "(counted from 0)"
        )
    return rows


@click.group()
def command() -> None:
    """Fetch a row, showing the server only its block of K rows."""


@command.command()
@click.option(
    "--scheme",
    type=click.Choice(pir.SCHEMES),
    default="rlwe",
    show_default=True,
    help="Ring-LWE, Goldwasser-Micali or Paillier. Only the first is post-quantum.",
)
@click.option("--bits", type=int, help="The modulus of gm or paillier: 2048, or by default 3072.")
@name_argument
@compute_options
def keygen(
    scheme: str, bits: int | None, name: str, device: Device, stats: dict[str, object]
) -> None:
    """Write NAME.key with mode 0600. Never overwrites."""
    refuse_existing(f"{name}.key")
    key = pir.SecretKey.generate(scheme, bits)
    with atomic_file(f"{name}.key", secret=True, replace=False) as file:
        file.write(bytes(key))
    stats.update(device="cpu", scheme=scheme)


@command.command()
@key_argument
@click.option(
    "--k", required=True, type=click.IntRange(1), metavar="K", help="How many rows to hide among."
)
@index_option
@click.option(
    "--rows",
    "total_rows",
    type=click.IntRange(1),
    metavar="N",
    help="How many rows the server has. A short last block then joins the one before it.",
)
@output_option
@compute_options
def query(
    key_path: str,
    k: int,
    index: int,
    total_rows: int | None,
    output: str,
    device: Device,
    stats: dict[str, object],
) -> None:
    """Client: ask for row I."""
    key = _load_key(key_path)
    message = key.query(k, index, total_rows=total_rows, device=device)
    write_output(output, message)
    stats.update(device="cpu", scheme=key.scheme, bytes=len(message))


@command.command()
@click.argument("rows_path", metavar="ROWS", type=click.Path(allow_dash=True))
@click.argument("path", metavar="FILE", type=click.Path())
@output_option
@compute_options
def answer(
    rows_path: str, path: str, output: str, device: Device, stats: dict[str, object]
) -> None:
    """Server: answer the query in FILE from ROWS, a text file of one row a line."""
    message = read_whole(path, Kind.PIR_QUERY)
    block = pir.block_of(message, name=path)
    rows = _read_block(rows_path, block)
    if Path(rows_path).is_file() and Path(output).exists() and Path(output).samefile(rows_path):
        raise KeysieveError(f"{output}: holds the rows, and is never overwritten")
    if len(rows) < block.k and block.first:
        warn(f"the last block has only {len(rows)} of {block.k} rows; see `pir query --rows`")
    reply = pir.answer_block(rows, message, device=device, name=path)
    write_output(output, reply)
    stats.update(scheme=block.scheme, first=block.first, rows=len(rows), bytes=len(reply))


@command.command()
@key_argument
@click.argument("path", metavar="FILE", type=click.Path())
@index_option
@compute_options
def decode(key_path: str, path: str, index: int, device: Device, stats: dict[str, object]) -> None:
    """Client: print row I from the answer in FILE."""
    key = _load_key(key_path)
    row = key.decode(read_whole(path, Kind.PIR_ANSWER), index, device=device, name=path)
    sys.stdout.buffer.write(readers.printable(row).encode() if sys.stdout.isatty() else row)
    sys.stdout.buffer.write(b"\n")
    stats.update(device="cpu", scheme=key.scheme)
