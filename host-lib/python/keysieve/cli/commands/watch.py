"""keysieve watch"""

import functools
import hashlib
import itertools
import json
import os
import sys
import time
from pathlib import Path

import click

from keysieve._files import atomic_file
from keysieve.archive import SecretKey
from keysieve.archive.errors import IncompleteError
from keysieve.cli import _hits, archive
from keysieve.cli.options import json_option, warn
from keysieve.client import Event, RemoteStore, UnavailableError
from keysieve.errors import FormatError, KeysieveError

_POSITION = "keysieve-watch-1"
_RETRY_SECONDS = 2
_GAPS = {
    "other_key": "is not sealed for this label's key",
    "other_epoch": "is of a date that this label's trapdoors do not cover",
    "unindexed": "may not have indexed a word of this label's queries",
    "damaged": "is damaged, and will be tested once it is mended",
}


def _default_position(url: str, labels: tuple[str, ...]) -> Path:
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    (folder := state / "keysieve/watch").mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder / hashlib.sha256(json.dumps([url, *labels]).encode()).hexdigest()[:32]


def _load(path: Path, labels: tuple[str, ...], from_start: bool) -> str | None:
    """The file is one line: the format's name, the cursor, and the labels that it holds for."""
    try:
        words = path.read_bytes().decode("utf-8-sig", "replace").split()
    except FileNotFoundError:
        words = []
    if words and (len(words) < 2 or words[0] != _POSITION):
        raise FormatError(f"{path}: not a position file of `keysieve watch`")
    if not words or from_start:
        return None
    if tuple(words[2:]) != labels:
        raise FormatError(f"{path}: kept for other labels, so matches of these would be skipped")
    return words[1]


def _prefix(event: Event, query: int) -> str:
    return event.label if len(event.hits) == 1 else f"{event.label} {query}"


def _print_ids(event: Event, as_json: bool) -> None:
    for query in range(len(event.hits)):
        prefix = _prefix(event, query)
        sys.stdout.writelines(
            json.dumps({"label": event.label, "query": query, "id": str(record)}) + "\n"
            if as_json
            else f"{prefix} {record}\n"
            for record in event.ids(query)
        )


class _Alerts:
    """Prints the records of events that truly match."""

    def __init__(self, store: RemoteStore, key: SecretKey, *, as_json: bool, **place: bool) -> None:
        self._store, self._key, self._as_json, self._place = store, key, as_json, place
        self._warn_once = functools.cache(warn)
        self.matched = self.incomplete = False

    def _print(self, event: Event) -> None:
        for query, text, hit in self._store.alerts(self._key, event):
            if text is None:
                self._warn_once(
                    f"{event.label}: its matches are not checked, and some may be false: the "
                    "server has no memo for it. Make its file again with `trapdoor`, and add that"
                )
            if self._as_json:
                matched = None if text is None else [text]
                _hits.write_json(hit, label=event.label, query=query, matched=matched)
            else:
                lead = f"{_prefix(event, query)} ".encode()
                _hits.write_record(hit.record, lead=lead, **self._place)
            self.matched = True

    def print(self, event: Event, *, patient: bool) -> None:
        for attempt in itertools.count():
            try:
                self._print(event)
            except IncompleteError as error:
                warn(f"{event.label}: {error}")
                self.incomplete = True
            except UnavailableError as error:
                if not patient:
                    raise
                if not attempt:
                    _reconnecting(error)
                time.sleep(_RETRY_SECONDS)
                continue
            except KeysieveError as error:
                raise KeysieveError(f"label {event.label}: {error}") from None
            return


def _reconnecting(error: Exception) -> None:
    warn(f"{error}; reconnecting")


@click.command()
@click.argument("url")
@click.argument("labels", metavar="[LABEL]...", nargs=-1)
@click.option(
    "--position",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Where to keep the place reached.  [default: under ~/.local/state/keysieve]",
)
@click.option("--from-start", is_flag=True, help="Print every match again.")
@click.option("--once", is_flag=True, help="Stop on catching up.")
@json_option
@click.option(
    "--key",
    "key_file",
    metavar="NAME.key",
    type=click.Path(),
    help="Check each match on the plaintext, and print the record in place of its id.",
)
@click.option("-H", "--with-filename", "source", is_flag=True, help="With --key, print its source.")
@click.option("-n", "--line-number", "line", is_flag=True, help="With --key, print its line there.")
@archive.passphrase_option
def command(
    url: str,
    labels: tuple[str, ...],
    position: Path | None,
    from_start: bool,
    once: bool,
    as_json: bool,
    key_file: str | None,
    source: bool,
    line: bool,
    passphrase_file: str | None,
) -> None:
    """Print "LABEL ID" for each match of a server's standing queries, as it is found.

    A label with several queries gives "LABEL QUERY ID". It goes on from where it last stopped,
    and reconnects by itself. Without --key, some of the records found may not truly match.
    """
    if (source or line) and not key_file:
        raise click.UsageError("-H and -n need --key")
    store, labels = RemoteStore(url), tuple(sorted(set(labels)))
    position = position or _default_position(store.location, labels)
    alerts = None
    if key_file:
        key = archive.load_secret_key(key_file, passphrase_file)
        alerts = _Alerts(store, key, as_json=as_json, source=source, line=line)
    matched, incomplete, notice = False, False, ""
    for event in store.watch(
        labels,
        after=_load(position, labels, from_start),
        follow=not once,
        on_outage=_reconnecting,
    ):
        if event.notice not in (notice, ""):
            warn(event.notice)
        if event.gap:
            warn(f"{event.label}: segment {event.segment} {_GAPS.get(event.gap, event.gap)}")
        if alerts:
            alerts.print(event, patient=not once)
        else:
            _print_ids(event, as_json)
        sys.stdout.flush()
        # Only now: a crash in between repeats these matches, and never drops them.
        with atomic_file(position) as file:
            file.write(" ".join([_POSITION, event.cursor, *labels]).encode() + b"\n")
        notice = event.notice
        matched |= bool(event.hits)
        incomplete |= event.gap in ("damaged", "unindexed")
    if alerts:
        matched, incomplete = alerts.matched, incomplete or alerts.incomplete
    sys.exit(2 if incomplete else 0 if matched else 1)
