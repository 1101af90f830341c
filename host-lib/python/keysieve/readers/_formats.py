"""From a stream of bytes to records: tell the encoding and the format, and hand over."""

import itertools
import re
from collections.abc import Generator, Iterator, Sequence
from pathlib import PurePath

from keysieve.readers import _csv, _encoding, _json, _mail
from keysieve.readers._base import InputError, Notify, ReadOptions
from keysieve.readers._lines import Lines, line_ending, numbered, split_lines
from keysieve.readers._record import Context, Record

_SAMPLE_BYTES = 1 << 16
_SAMPLE_LINES = 400
_BY_SUFFIX = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".csv": "csv", ".tsv": "csv"}
_BY_SUFFIX |= {".mbox": "mbox", ".eml": "eml", ".log": "text", ".txt": "text"}
_ROTATION_OR_COMPRESSION = re.compile(r"([.-][0-9]+|\.gz|\.bz2|\.xz)+$")
_NOT_TEXT = {
    rb"PK\x03\x04": "a zip archive or a workbook: unpack it, or save it as CSV",
    rb"\xd0\xcf\x11\xe0": "an Office or Outlook file: save it as CSV or .eml",
    rb"!BDN": "an Outlook mailbox: convert it to mbox with readpst",
    rb"\x28\xb5\x2f\xfd": "compressed with zstd: pipe it through zstdcat",
    rb"(?s).{257}ustar[\0 ]": "a tar archive: unpack it",
    rb"LPKSHHRH": "a systemd journal: pipe in `journalctl -o json`",
    rb"ElfFile\0": "a Windows event log: export it as CSV",
    rb"%PDF-|\x7fELF|\x89PNG|\xff\xd8\xff|SQLite format 3\0|KSV.{1,8}\0": "not a log or mail",
}


def _sample(chunks: Iterator[bytes]) -> Generator[None, None, tuple[bytes, bool]]:
    """Enough of the start to tell the format by, and whether there may be more."""
    head = b""
    for chunk in chunks:
        head += chunk
        if len(head) >= _SAMPLE_BYTES or (not chunk and b"\n" in head.lstrip()):
            return head, True
        if not chunk:
            yield None
    return head, False


def _refuse_binary(head: bytes, encoding: str) -> None:
    for signature, what in _NOT_TEXT.items():
        if re.match(signature, head):
            raise InputError(f"this is {what} (--format text reads it regardless)")
    # A crash leaves runs of NULs in real logs, so those do not count.
    if not encoding and len(re.findall(rb"[\x01-\x06\x0e-\x1a]", head)) > max(len(head) // 20, 8):
        raise InputError("this is binary data (--format text reads it regardless)")


def _detect(name: str, sample: Sequence[bytes], encoding: str, notify: Notify) -> str:
    suffix = PurePath(_ROTATION_OR_COMPRESSION.sub("", name.lower())).suffix
    named = _BY_SUFFIX.get(suffix)
    if named in ("csv", "jsonl", "eml"):
        return named
    decoded = (_encoding.decode(line, encoding) for line in sample)
    lines = list(itertools.dropwhile(lambda line: not line.strip(), decoded))
    if _mail.looks_like_mbox(lines):
        return "mbox"
    if _mail.looks_like_message(lines):
        if named != "text":
            return "eml"
        notify("read as lines of text; if it is one mail, use --format eml")
    first = [line for line in lines if line.strip()][:20]
    if 2 * sum(_json.parse(line) is not None for line in first) >= max(len(first), 1):
        return "jsonl"
    if named != "mbox" and _csv.looks_like_table(sample, encoding):
        if named is None:
            notify("read as CSV with a header; if it is not, use --format text")
            return "csv"
        notify("read as lines of text; to search by column, use --format csv")
    return named or "text"


def _read_json(
    lines: Lines, sample: Sequence[bytes], encoding: str, notify: Notify
) -> Iterator[Record | None]:
    """Each line that is not blank. One that is not a JSON object is kept as text."""
    first = [text for line in sample if (text := _encoding.decode(line, encoding).strip())][:20]
    if first and first[0].startswith(("{", "[")) and not any(map(_json.parse, first)):
        raise InputError(
            "this is not one JSON object a line: convert it with `jq -c .` "
            "(`jq -c '.[]'` for an array), or use --format text"
        )
    context = Context("json", encoding).to_bytes()
    others = first_other = 0
    for item in numbered(lines):
        if item is None:
            yield None
        elif (text := _encoding.decode(item[1], encoding)).strip():
            if _json.parse(text) is None:
                others, first_other = others + 1, first_other or item[0]
            yield Record(item[1], context)
    if others:
        notify(f"lines kept as text, not being JSON objects: {others}, from line {first_other}")


def records(
    chunks: Iterator[bytes], name: str, options: ReadOptions, notify: Notify
) -> Iterator[Record | None]:
    """The records of the file called `name`, and None for each empty chunk."""
    head, more = yield from _sample(chunks)
    if not head:
        return
    encoding, mark_length = _encoding.detect(head, options.encoding)
    if options.format != "text":
        _refuse_binary(head, encoding)
    head = head[mark_length:]
    ending = line_ending(head, encoding)
    sample = list(itertools.islice(filter(None, split_lines([head], ending)), _SAMPLE_LINES))
    if more and len(sample) > 1 and not sample[-1].endswith(ending):
        sample.pop()
    lines = split_lines(itertools.chain([head] if head else [], chunks), ending)
    match _detect(name, sample, encoding, notify) if options.format == "auto" else options.format:
        case "jsonl":
            yield from _read_json(lines, sample, encoding, notify)
        case "csv":
            yield from _csv.read(lines, sample, encoding, options, notify)
        case "mbox":
            yield from _mail.read_mbox(lines, encoding)
        case "eml":
            yield from _mail.read_message(lines, encoding)
        case _:
            context = Context("text", encoding).to_bytes()
            for line in lines:
                yield None if line is None else Record(line, context)
