"""keysieve verify"""

import sys

import click

from keysieve.archive.store import open_store
from keysieve.cli import archive


@click.command()
@archive.store_argument
def command(store: str) -> None:
    """Check every byte of a store for damage. Needs no key."""
    with archive.progress_bar("verifying") as progress:
        sound, damaged = open_store(store).verify(progress=progress)
    archive.report_damage(damaged)
    size = archive.size_text(sum(segment.size for segment in sound))
    click.echo(f"{archive.counted(len(sound), 'sound segment')} ({size}), {len(damaged):,} damaged")
    if damaged:
        sys.exit(2)
