"""Keys, an index's public facts, and what the builder and the client must agree on."""

import struct
from pathlib import Path
from typing import Any, NamedTuple, Self

from _keysieve.spec.hxt import Protocol
from keysieve._buffers import produced, sized
from keysieve._files import StrPath, atomic_file
from keysieve._native import ffi, lib, new_handle, seed_pointer
from keysieve.errors import KeysieveError

PROTOCOLS = tuple(protocol.name.lower() for protocol in Protocol)

LENGTH = struct.Struct("<I")  # a stored record is its context's length, its context and its data


def protocol_number(name: str) -> int:
    if name not in PROTOCOLS:
        raise KeysieveError(f"unknown protocol {name!r}: choose {' or '.join(PROTOCOLS)}")
    return Protocol[name.upper()]


class Key:
    """The owner's key. `data` is what bytes(key) gives, and errors about it start with `name`."""

    def __init__(self, data: bytes, *, name: str = "HXT key") -> None:
        self._handle = new_handle(
            "ks_hxt_key", lib.ks_hxt_key_load, lib.ks_hxt_key_free, *sized(data), subject=name
        )

    @classmethod
    def generate(cls, *, seed: bytes | None = None) -> Self:
        key = cls.__new__(cls)
        key._handle = new_handle(
            "ks_hxt_key", lib.ks_hxt_key_generate, lib.ks_hxt_key_free, seed_pointer(seed)
        )
        return key

    def __bytes__(self) -> bytes:
        return produced(lib.ks_hxt_key_save, self._handle)


class Info(NamedTuple):
    """What an index shows of itself. A pair is a keyword and a record that has it."""

    id: str
    key_id: str
    protocols: tuple[str, ...]
    records: int
    pairs: int
    size: int


def describe(info: Any) -> Info:
    """From a ks_hxt_info."""
    served = tuple(name for name in PROTOCOLS if protocol_number(name) & info.protocols)
    ids = ffi.buffer(info.id)[:].hex(), ffi.buffer(info.key_id)[:].hex()
    return Info(*ids, served, info.records, info.pairs, info.bytes)


def keep_counts(folder: StrPath | None, info: Info, counts: bytes) -> str | None:
    """Says why, if it could not. Nothing is lost then: the index has a copy."""
    if folder is not None:
        try:
            Path(folder).mkdir(mode=0o700, exist_ok=True)
            with atomic_file(Path(folder) / info.id, secret=True) as file:
                file.write(counts)
        except OSError as error:
            return f"{folder}: {error.strerror}; each search will download the word counts"
    return None
