"""The C library through cffi, and the few idioms for calling it."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import _keysieve
from _keysieve import binding
from keysieve.errors import KeysieveError, LibraryError

ffi: Any = binding.ffi
lib: Any = ffi.dlopen(
    os.environ.get("KEYSIEVE_LIBRARY") or os.path.join(_keysieve.__path__[0], "libkeysieve.so")
)


def text(pointer: Any) -> str:
    return str(ffi.string(pointer).decode())


def check(status: int, subject: object = None) -> None:
    """Raises unless `status` is KS_OK. The message starts with `subject`, such as a file name."""
    if status != lib.KS_OK:
        message = text(lib.ks_status_message(status))
        raise LibraryError(
            message if subject is None else f"{subject}: {message}",
            text(lib.ks_status_name(status)),
        )


def new_handle(
    c_type: str, create: Callable[..., int], free: Any, *arguments: object, subject: object = None
) -> Any:
    """Calls create(&handle, *arguments); the handle is freed when it is collected."""
    out = ffi.new(f"{c_type} **")
    check(create(out, *arguments), subject)
    return ffi.gc(out[0], free)


def filled(size: int, fill: Callable[[Any, int], int], subject: object = None) -> bytes:
    """The `size` bytes that fill(buffer, size) writes."""
    buffer = ffi.new("uint8_t[]", size)
    check(fill(buffer, size), subject)
    return bytes(ffi.buffer(buffer))


def seed_pointer(seed: bytes | None) -> Any:
    if seed is not None and len(seed) != lib.KS_SEED_BYTES:
        raise KeysieveError(f"a seed is {lib.KS_SEED_BYTES} bytes, not {len(seed)}")
    return ffi.NULL if seed is None else seed


def byte_strings(items: Sequence[bytes | bytearray]) -> Any:
    """A ks_bytes array that keeps its strings alive."""
    buffers = [ffi.from_buffer("uint8_t[]", item) for item in items]
    array = ffi.new("ks_bytes[]", [(buffer, len(buffer)) for buffer in buffers])
    # As a pointer: ffi.gc leaves an array's length uninitialised, so indexing it fails at random.
    return ffi.gc(array + 0, lambda _: (array, buffers))
