"""More idioms for calling the C library: buffers that it allocates, and its errors in context."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from keysieve._native import check, ffi, lib
from keysieve.errors import KeysieveError, LibraryError


def produced(call: Callable[..., int], *arguments: object, subject: object = None) -> bytes:
    """The contents of the ks_buffer that call(*arguments, &buffer) fills."""
    buffer = ffi.new("ks_buffer *")
    try:
        check(call(*arguments, buffer), subject)
        return bytes(ffi.buffer(buffer.data, buffer.size))
    finally:
        lib.ks_buffer_free(buffer)


@contextlib.contextmanager
def explaining(subject: str, **reasons: str) -> Iterator[None]:
    """Puts what a status means here, by its name, in place of the library's general words."""
    try:
        yield
    except LibraryError as error:
        raise LibraryError(f"{subject}: {reasons.get(error.name, error)}", error.name) from None


def sized(data: bytes | bytearray) -> tuple[Any, int]:
    """A pointer and a length, without a copy."""
    pointer = ffi.from_buffer("uint8_t[]", data)
    return pointer, len(pointer)


def in_range(name: str, value: int, least: int, most: int = 2**64 - 1) -> int:
    if not least <= value <= most:
        raise KeysieveError(f"{name} must be from {least} to {most:,}, not {value:,}")
    return value
