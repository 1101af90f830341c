"""Where the work runs."""

from typing import Any, Self

from keysieve._native import ffi, lib, new_handle, text
from keysieve.errors import KeysieveError

__all__ = ["Device"]

NAMES = ("cpu", "sim", "usb", "pcie", "auto")


class Device:
    """The CPU or a card. A named device never falls back, and "auto" never picks "sim".

    `threads` is for work on the CPU; 0 means one for each processor. Wherever a function takes a
    device, None means one CPU thread.
    """

    def __init__(self, name: str = "auto", threads: int = 0) -> None:
        if not 0 <= threads <= lib.KS_MAX_THREADS:
            raise KeysieveError(f"threads must be from 0 to {lib.KS_MAX_THREADS}")
        self._handle: Any = new_handle(
            "ks_device",
            lib.ks_device_open,
            lib.ks_device_close,
            name.encode(),
            threads,
            subject=f"device {name}",
        )
        self.name = text(lib.ks_device_name(self._handle))
        self.threads: int = lib.ks_device_threads(self._handle)

    def close(self) -> None:
        """A call still running on another thread keeps the device until it returns."""
        self._handle = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def device_pointer(device: Device | None) -> Any:
    """The ks_device for a C call."""
    if device is None:
        return ffi.NULL
    if device._handle is None:
        raise KeysieveError("the device is closed")
    return device._handle
