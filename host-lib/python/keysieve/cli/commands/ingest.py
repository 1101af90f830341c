"""keysieve ingest"""

import datetime
import signal
import threading
from typing import Literal

import click

from keysieve.archive import SEAL_SECONDS, IngestReport, ingest
from keysieve.archive.keys import PublicKey
from keysieve.cli._times import clock_options
from keysieve.cli.archive import Date, counted, progress_bar, say, size_text, store_argument
from keysieve.cli.options import compute_options
from keysieve.cli.reading import (
    index_options,
    read_options,
    segment_format_option,
    segment_records_option,
)
from keysieve.device import Device
from keysieve.keywords import Policy
from keysieve.readers import Clock, ReadOptions, is_pipe

_IS_MONTH = "keysieve.date_is_a_month"


def _cost(report: IngestReport) -> str:
    text = (
        f"{counted(report.records, 'record')} ({size_text(report.record_bytes)}) as "
        f"{counted(report.segments, 'segment')} with {counted(report.keywords, 'keyword')}: "
        f"{size_text(report.stored_bytes)}"
    )
    if report.record_bytes:
        text += f", {report.stored_bytes / report.record_bytes:,.1f} times the input"
    return text


class _Signalled(threading.Event):
    """Set by the signals that ask a program to end."""

    def __init__(self) -> None:
        super().__init__()
        self._number = 0
        self._before = {
            number: signal.signal(number, self._handle)
            for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
            if signal.getsignal(number) != signal.SIG_IGN
        }

    def _handle(self, number: int, _frame: object) -> None:
        self._number = number
        self.set()

    def obey(self) -> None:
        """End as the signal would have ended the program."""
        signal.signal(self._number, self._before[signal.Signals(self._number)])
        signal.raise_signal(self._number)


def _date(context: click.Context, option: click.Parameter, given: str | None) -> object:
    context.meta[_IS_MONTH] = (given or "").count("-") == 1
    return given if given in (None, "record") else Date().convert(given, option, context)


def _tags(_context: object, _option: object, given: tuple[str, ...]) -> dict[str, str]:
    tags: dict[str, str] = {}
    for name, equals, value in (tag.partition("=") for tag in given):
        if not equals or tags.setdefault(name, value) != value:
            raise click.BadParameter(f"give each name once, as NAME=VALUE: {name!r}")
    return tags


@click.command()
@click.argument("key_file", metavar="NAME.pub", type=click.Path())
@store_argument
@click.argument(
    "files", metavar="FILE...", nargs=-1, required=True, type=click.Path(readable=False)
)
@click.option(
    "-r",
    "--recipient",
    "others",
    metavar="NAME.pub",
    multiple=True,
    type=click.Path(),
    help="Index and seal for this key too.",
)
@read_options
@index_options
@click.option(
    "--date",
    metavar="DATE",
    callback=_date,
    help="The epoch, or `record` for each record's own.  [default: a mail's date, or today in UTC]",
)
@clock_options
@click.option(
    "--tag",
    "tags",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_tags,
    help="Label every record, to be found as NAME:VALUE.",
)
@segment_records_option
@segment_format_option
@click.option("-n", "--dry-run", is_flag=True, help="Say what it would cost, and write nothing.")
@click.option("-f", "--follow", is_flag=True, help="Go on reading as the files grow or rotate.")
@click.option(
    "--seal-after",
    type=click.FloatRange(0, 86_400),
    default=SEAL_SECONDS,
    show_default=True,
    metavar="SECONDS",
    help="The longest that a record of a pipe or a followed file waits.",
)
@click.option("--again", is_flag=True, help="Add even what an earlier run has stored.")
@click.option(
    "--journal",
    metavar="DIR",
    type=click.Path(),
    help="Where earlier runs are remembered.  [default: ~/.local/state/keysieve/journal]",
)
@compute_options
def command(
    key_file: str,
    store: str,
    files: tuple[str, ...],
    others: tuple[str, ...],
    reading: ReadOptions,
    policy: Policy,
    date: datetime.date | Literal["record"] | None,
    clock: Clock | None,
    tags: dict[str, str],
    segment_records: int,
    segment_format: int,
    dry_run: bool,
    follow: bool,
    seal_after: float,
    again: bool,
    journal: str | None,
    device: Device,
    stats: dict[str, object],
) -> None:
    """Index, seal and store the records of logs or mail.

    A FILE is text, JSON Lines, CSV, an mbox or a message, perhaps compressed; or a Maildir or other
    folder of those; or - for standard input. It is safe to run again: only new records are added.

    With --follow, a FILE may also be a quoted pattern, such as '/var/log/*.log'. New files in a
    folder or under a pattern are taken up as they appear.
    """
    recipients = [PublicKey.load(path) for path in (key_file, *others)]
    if click.get_current_context().meta[_IS_MONTH] and any(k.epochs == "day" for k in recipients):
        say(f"warning: the key's epochs are days, so all records get {date}: see --date record")
    # What has come down a pipe is nowhere else, so a signal must wait until it is sealed.
    signalled = _Signalled() if follow or any(map(is_pipe, files)) else None
    with progress_bar("ingesting") as progress:
        report = ingest(
            recipients,
            store,
            files,
            reading=reading,
            policy=policy,
            date=date,
            clock=clock,
            tags=tags,
            segment_records=segment_records,
            segment_format=segment_format,
            dry_run=dry_run,
            again=again,
            journal=journal,
            follow_until=signalled if follow else None,
            stop=signalled,
            seal_after=seal_after,
            device=device,
            progress=progress,
            notify=say,
        )
    if report.skipped:
        say(f"skipped {counted(report.skipped, 'record')} stored before (--again adds them anew)")
    if report.unsearchable:
        say(f"warning: no word is indexed for {counted(report.unsearchable, 'record')}")
    if report.untimed:
        say(
            f"warning: no time could be read in {counted(report.untimed, 'record')}"
            f"{', which got the epoch of today' * (date == 'record')}: see --time-format"
        )
    if dry_run:
        click.echo(f"would store {_cost(report)}")
    else:
        say(f"stored {_cost(report)}")
    stats.update(vars(report))
    if signalled and signalled.is_set() and not follow:
        say("stopped by a signal before the end of the input")
        signalled.obey()
