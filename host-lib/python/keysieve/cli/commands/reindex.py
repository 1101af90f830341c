"""keysieve reindex"""

import sys

import click

from keysieve.archive import reindex
from keysieve.archive.keys import PublicKey
from keysieve.cli import archive
from keysieve.cli.archive import counted, size_text
from keysieve.cli.options import compute_options
from keysieve.cli.reading import index_options, segment_format_option, segment_records_option
from keysieve.device import Device
from keysieve.keywords import Policy, Rules


@click.command()
@archive.secret_key_argument
@archive.store_argument
@click.option(
    "--to",
    "targets",
    metavar="NEW.pub",
    multiple=True,
    type=click.Path(),
    help="Move the records to this key. Repeat it to name all who shall hold them.",
)
@index_options
@click.option("--everything", is_flag=True, help="Lift the limits that indexing had.")
@click.option("--standard", is_flag=True, help="Undo --literal or --fold-accents.")
@segment_records_option
@segment_format_option
@archive.passphrase_option
@compute_options
def command(
    key_file: str,
    store: str,
    targets: tuple[str, ...],
    policy: Policy,
    everything: bool,
    standard: bool,
    segment_records: int,
    segment_format: int,
    passphrase_file: str | None,
    device: Device,
    stats: dict[str, object],
) -> None:
    """Upgrade old segments, merge small ones, drop deleted records, and repair damaged indexes.

    The records of a rewritten segment get new ids. It is safe to interrupt and run again.
    """
    if everything and policy.restricted:
        raise click.UsageError("--everything does not go with options that limit indexing")
    if standard and policy.rules is not Rules.STANDARD:
        raise click.UsageError("--standard does not go with --literal or --fold-accents")
    key = archive.load_secret_key(key_file, passphrase_file)
    with archive.progress_bar("reindexing") as progress:
        report = reindex(
            key,
            store,
            recipients=[PublicKey.load(path) for path in targets] or None,
            policy=policy if everything or policy.restricted else None,
            rules=policy.rules if standard or policy.rules is not Rules.STANDARD else None,
            segment_records=segment_records,
            segment_format=segment_format,
            device=device,
            progress=progress,
        )
    if report.tidied:
        archive.say(f"removed {counted(report.tidied, 'segment')} that an earlier run had replaced")
    if report.other_keys:
        archive.say(f"warning: left alone: {counted(report.other_keys, 'segment')} of other keys")
    for segment, reason in report.failed:
        archive.say(f"not reindexed: segment {segment}: {reason}")
    archive.say(
        f"rewrote {counted(report.read, 'segment')} ({size_text(report.bytes_before)}) as "
        f"{report.written:,} ({size_text(report.bytes_after)}), without "
        f"{counted(report.dropped, 'deleted record')}"
    )
    if report.downgraded:
        archive.say(
            f"warning: format {segment_format} keeps no source, line, tag or sealed time, so "
            f"those of {counted(report.downgraded, 'segment')} are gone"
        )
    if report.upgraded:
        archive.say(f"upgraded {counted(report.upgraded, 'segment')} to format {segment_format}")
    if (saved := report.bytes_before - report.bytes_after) > 0:
        archive.say(f"saved {size_text(saved)} ({saved * 100 // report.bytes_before}%)")
    stats.update(vars(report), failed=len(report.failed))
    if report.failed:
        sys.exit(2)
