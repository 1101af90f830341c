"""keysieve open"""

import click

from keysieve.archive._unseal import open_records
from keysieve.cli import archive
from keysieve.cli.options import compute_options
from keysieve.device import Device


@click.command()
@archive.secret_key_argument
@archive.store_argument
@archive.ids_argument
@archive.passphrase_option
@compute_options
def command(
    key_file: str,
    store: str,
    ids: tuple[str, ...],
    passphrase_file: str | None,
    device: Device,
    stats: dict[str, object],
) -> None:
    """Print records, byte for byte as they were read. An ID of - reads ids from standard input."""
    wanted = archive.record_ids(ids)
    key = archive.load_secret_key(key_file, passphrase_file)
    for number, record in enumerate(open_records(key, store, wanted), 1):
        runs_on = number < len(wanted) and not record.text().endswith(("\n", "\r"))
        archive.show_record(record, record.data + b"\n" if runs_on else record.data)
    stats.update(device="cpu", records=len(wanted))
