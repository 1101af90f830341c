"""Arguments and reports that the archive's commands share."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from keysieve.archive.ids import RecordId
from keysieve.errors import KeysieveError, _spelled_out

if TYPE_CHECKING:
    from datetime import date

    from keysieve.archive.keys import SecretKey
    from keysieve.archive.store import Answer, Damage, Progress, ScanStats
    from keysieve.readers import Record

PASSPHRASE_VARIABLE = "KEYSIEVE_PASSPHRASE"
BAR_DELAY_SECONDS = 0.2


class Date(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    """YYYY-MM-DD, or YYYY-MM for the first day of that month, or with `last` for its last."""

    name = "date"

    def __init__(self, *, last: bool = False) -> None:
        self._last = last

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> date:
        import calendar
        from datetime import datetime

        with contextlib.suppress(ValueError):
            return datetime.strptime(value, "%Y-%m-%d").date()
        with contextlib.suppress(ValueError):
            day = datetime.strptime(value, "%Y-%m").date()
            return day.replace(day=calendar.monthrange(day.year, day.month)[1] if self._last else 1)
        raise click.BadParameter(f"{value!r} is not YYYY-MM-DD or YYYY-MM", ctx, param)


store_argument = click.argument("store", type=click.Path(readable=False))
secret_key_argument = click.argument("key_file", metavar="NAME.key", type=click.Path())
ids_argument = click.argument("ids", metavar="ID...", nargs=-1, required=True)
passphrase_option = click.option(
    "--passphrase-file",
    metavar="FILE",
    type=click.Path(),
    help=f"Take the passphrase from its first line, not from ${PASSPHRASE_VARIABLE} or a prompt.",
)
since_option = click.option("--since", type=Date(), help="The first epoch to cover.")
until_option = click.option("--until", type=Date(last=True), help="The last epoch to cover.")
count_option = click.option("-c", "--count", is_flag=True, help="Print only the number of hits.")


def say(message: str) -> None:
    """A line on standard error."""
    click.echo(f"keysieve: {_spelled_out(message)}", err=True)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def size_text(size: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:,.1f} TB"


def read_passphrase(file: str | None, prompt: str, *, confirm: bool = False) -> bytes:
    if file:
        with open(file, "rb") as stream:
            return stream.readline(1 << 16).removeprefix(b"\xef\xbb\xbf").rstrip(b"\r\n")
    if PASSPHRASE_VARIABLE in os.environ:
        return os.fsencode(os.environ[PASSPHRASE_VARIABLE])
    if not (sys.stdin and sys.stdin.isatty()) and not sys.stderr.isatty():
        raise KeysieveError(
            f"a passphrase is needed: give --passphrase-file or set {PASSPHRASE_VARIABLE}"
        )
    return os.fsencode(click.prompt(prompt, hide_input=True, confirmation_prompt=confirm, err=True))


def load_secret_key(path: str, passphrase_file: str | None) -> SecretKey:
    from keysieve.archive.keys import SecretKey

    return SecretKey.load(path, lambda: read_passphrase(passphrase_file, f"Passphrase for {path}"))


def _ids_in(line: str, context: bool) -> list[str]:
    """Of a line that `search` or `grep --json` printed."""
    import json

    if not line.startswith("{"):
        return line.split()[-1:]
    try:
        record = json.loads(line)
        return [str(record["id"])] if context or not record.get("context") else []
    except (ValueError, KeyError, RecursionError):
        return [line]


def record_ids(arguments: Sequence[str], *, context: bool = True) -> list[RecordId]:
    """A `-` stands for what `search` or `grep --json` has printed to standard input.

    Without `context`, that leaves out the records which only `-A`, `-B` or `-C` brought.
    """
    texts: list[str] = []
    for argument in arguments:
        if argument == "-":
            lines = sys.stdin.buffer.read().decode("utf-8-sig", "replace").splitlines()
            texts += [text for line in lines for text in _ids_in(line, context)]
        else:
            texts.append(argument)
    return list(map(RecordId.parse, texts))


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Progress | None]:
    """On a terminal only. It appears once the work has taken a moment, and leaves no trace."""
    if not sys.stderr.isatty():
        yield None
        return
    import time

    with contextlib.ExitStack() as stack:
        due, bar = time.monotonic() + BAR_DELAY_SECONDS, None

        def advance(done: int, total: int) -> None:
            nonlocal bar
            if bar is None and time.monotonic() >= due:
                import rich.console
                import rich.progress

                console = rich.console.Console(stderr=True)
                bar = rich.progress.Progress(console=console, transient=True, redirect_stdout=False)
                bar.add_task(label, total=total or None, completed=done)
                stack.enter_context(bar)
            if bar is not None:
                bar.update(bar.task_ids[0], completed=done, total=total or None)

        yield advance


def show_record(record: Record, data: bytes) -> None:
    """`data`, unless it would go to a terminal."""
    if sys.stdout.isatty():
        from keysieve.readers import printable

        text = printable(record.text()).removesuffix("\n") + "\n"
        sys.stdout.buffer.write(text.encode(sys.stdout.encoding, "backslashreplace"))
        sys.stdout.buffer.flush()
    else:
        sys.stdout.buffer.write(data)


def scan_counters(stats: ScanStats) -> dict[str, object]:
    hidden = () if stats.lanes else ("cycles", "lanes")
    return {name: value for name, value in stats._asdict().items() if name not in hidden}


def report_damage(damaged: Iterable[Damage]) -> None:
    for segment, reason in damaged:
        say(f"segment {segment}: {reason}")


def hint_at_operators(query: str) -> None:
    """notmuch takes them in any case, so its users get an empty answer here that looks true."""
    from keysieve.query import hints

    for hint in hints(query, found=True):
        say(f"warning: {hint}")


def report_gaps(answer: Answer, notice: str, unindexed: Iterable[str]) -> None:
    """Say what a search left out."""
    sys.stdout.flush()
    total = answer.searched + answer.other_keys + answer.other_epochs + len(answer.damaged)
    if notice:
        say(f"warning: {notice}")
    if not total:
        say("warning: the store holds no segments")
    for count, why in ((answer.other_keys, "other keys"), (answer.other_epochs, "other dates")):
        if count:
            say(f"warning: not searched: {counted(count, 'segment')} of {why}")
    for message in unindexed:
        say(message)
    for segment, reason in answer.damaged:
        say(f"the answer is incomplete: segment {segment}: {reason}")


def exit_status(answer: Answer, found: bool) -> int:
    return 2 if answer.damaged or answer.unindexed else 0 if found else 1


def conclude(answer: Answer, found: bool, notice: str, unindexed: Iterable[str]) -> None:
    """Say what a search left out, and exit with its status."""
    report_gaps(answer, notice, unindexed)
    sys.exit(exit_status(answer, found))
