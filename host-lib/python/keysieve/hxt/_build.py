"""Building an index."""

import os
import warnings
from collections.abc import Callable, Collection, Iterable

from keysieve._buffers import produced, sized
from keysieve._files import StrPath, atomic_file, refuse_existing
from keysieve._native import byte_strings, check, ffi, lib, new_handle, seed_pointer
from keysieve.device import Device, device_pointer
from keysieve.errors import KeysieveError, LibraryError
from keysieve.hxt._common import (
    LENGTH,
    PROTOCOLS,
    Info,
    Key,
    describe,
    keep_counts,
    protocol_number,
)
from keysieve.hxt._index import Index
from keysieve.keywords import Policy
from keysieve.readers import Record


def _require_an_index(path: StrPath) -> None:
    """A forgotten argument must not cost a log or a key. A damaged index may go."""
    try:
        Index(path)
    except LibraryError as error:
        if error.name in ("KS_ERR_FORMAT", "KS_ERR_KIND"):
            raise KeysieveError(f"{path}: not an HXT index, and so is never replaced") from None


def build(
    key: Key,
    path: StrPath,
    records: Iterable[Record],
    *,
    policy: Policy | None = None,
    protocols: Collection[str] = PROTOCOLS,
    counts: StrPath | None = None,
    replace: bool = False,
    device: Device | None = None,
    progress: Callable[[int, int], object] | None = None,
    notify: Callable[[str], object] = warnings.warn,
    seed: bytes | None = None,
) -> Info:
    """Writes an index of the records, whole or not at all. With `replace`, over an old index.

    `counts` is the folder in which the client keeps its word counts, a file for each index.
    `progress` is told how many pairs are encrypted, and how many there are.
    """
    policy = policy or Policy()
    if not (served := sum(set(map(protocol_number, protocols)))):
        raise KeysieveError("an index needs at least one protocol")
    if not replace:
        refuse_existing(path)
    elif os.path.exists(path):
        _require_an_index(path)
    with atomic_file(path, replace=replace) as file:
        arguments = key._handle, served, *sized(policy.to_bytes()), seed_pointer(seed)
        builder = new_handle(
            "ks_hxt_builder",
            lib.ks_hxt_builder_new,
            lib.ks_hxt_builder_free,
            *arguments,
            file.fileno(),
        )
        info, done, total = (
            ffi.new("ks_hxt_info *"),
            ffi.new("uint64_t *"),
            ffi.new("uint64_t *", 1),
        )
        try:
            for record in records:
                stored = LENGTH.pack(len(record.context)) + record.context + record.data
                keywords = list(policy.keywords(record))
                words = byte_strings(keywords), len(keywords)
                check(lib.ks_hxt_builder_add(builder, stored, len(stored), *words))
            while done[0] < total[0]:
                check(lib.ks_hxt_builder_advance(builder, device_pointer(device), done, total))
                if progress:
                    progress(done[0], total[0])
            sealed = produced(lib.ks_hxt_builder_finish, builder, device_pointer(device), info)
        except LibraryError as error:
            if error.name == "KS_ERR_IO":
                raise OSError(ffi.errno, os.strerror(ffi.errno)) from None
            raise
        finally:
            ffi.release(builder)
    if trouble := keep_counts(counts, describe(info), sealed):
        notify(trouble)
    return describe(info)
