"""keysieve trapdoor"""

import datetime
from collections.abc import Iterable, Iterator
from typing import Any

import click

from keysieve._files import write_output
from keysieve.archive import list_trapdoors, trapdoors
from keysieve.archive.queries import QueryFile
from keysieve.cli import archive
from keysieve.cli._queries import list_options, standard_input_queries
from keysieve.cli.options import compute_options, output_option, warn
from keysieve.device import Device
from keysieve.query import Indicators, Query, hints

# Only the maker of a query file can say so: `search` cannot see that a query has a network.
_NETWORK_REMARK = (
    "`search` takes a network such as 192.0.2.0/24 for mere text in segments that were ingested "
    "with --literal or in format 1, if the store has any: `reindex --standard` indexes networks"
)


def _remarks(text: str) -> Iterator[str]:
    yield from hints(text, None)
    query = Query(text)
    if query.has_network:
        yield _NETWORK_REMARK
    if query.uses_time:
        yield "`search` cannot see records' times: only `grep` and `watch --key` apply date:A..B"
    if all(query.plan.evaluate([has] * len(query.keywords), 1) for has in (0, 1)):
        yield f"for {text[:80]!r}, `search` may give every record: only the plaintext can tell"


@click.command()
@archive.secret_key_argument
@click.argument("queries", metavar="[QUERY]...", nargs=-1)
@list_options
@output_option
@archive.since_option
@archive.until_option
@click.option(
    "--pattern",
    "patterns",
    metavar="REGEX",
    multiple=True,
    help="Cover segments that were ingested with this --pattern.",
)
@click.option(
    "--no-memo",
    is_flag=True,
    help="Leave out the sealed text that `watch --key` needs, so that an older `search` can read "
    "the file.",
)
@archive.passphrase_option
@compute_options
def command(
    key_file: str,
    queries: tuple[str, ...],
    indicators: Indicators | None,
    output: str,
    since: datetime.date | None,
    until: datetime.date | None,
    patterns: tuple[str, ...],
    no_memo: bool,
    passphrase_file: str | None,
    device: Device,
    stats: dict[str, object],
) -> None:
    """Turn queries into a file that `search` can run without learning their words.

    Each argument is one query, of words, FIELD:VALUE, "phrases", AND, OR, NOT and parentheses.
    A QUERY of - reads queries from standard input, one a line.
    """
    if bool(queries) == bool(indicators):
        raise click.UsageError("give either QUERY... or -f FILE")
    texts = [text for q in queries for text in (standard_input_queries() if q == "-" else [q])]
    key, counts = archive.load_secret_key(key_file, passphrase_file), []
    options: dict[str, Any] = {"since": since, "until": until, "patterns": patterns}
    options |= {"memo": not no_memo, "device": device}

    def counted(parts: Iterable[QueryFile]) -> Iterator[bytes]:
        for part in parts:
            counts.append(part.trapdoor_count)
            yield part.to_bytes()

    with archive.progress_bar("making trapdoors") as progress:
        parts: Iterable[QueryFile]
        if indicators:
            parts = list_trapdoors(key, indicators, progress=progress, **options)
        else:
            parts = [QueryFile.from_bytes(trapdoors(key, texts, **options))]
        write_output(output, counted(parts), secret=True)
    for remark in dict.fromkeys(remark for text in texts for remark in _remarks(text)):
        warn(remark)
    if indicators and indicators._has_network:
        warn(_NETWORK_REMARK)
    stats.update(device="cpu", trapdoors=sum(counts))
