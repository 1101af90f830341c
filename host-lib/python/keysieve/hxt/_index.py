"""The server's half."""

import os

from keysieve._buffers import explaining, produced, sized
from keysieve._files import StrPath
from keysieve._native import check, ffi, lib, new_handle
from keysieve.device import Device, device_pointer
from keysieve.errors import LibraryError
from keysieve.hxt._common import describe


class Index:
    """A memory-mapped index. It holds no key and no state, and threads may share it."""

    def __init__(self, path: StrPath, *, device: Device | None = None) -> None:
        self._name, self._device = os.fspath(path), device
        info = ffi.new("ks_hxt_info *")
        with open(path, "rb") as file, explaining(self._name, KS_ERR_KIND="not an HXT index"):
            self._handle = new_handle(
                "ks_hxt_index", lib.ks_hxt_index_open, lib.ks_hxt_index_close, file.fileno(), info
            )
        self.info = describe(info)

    def verify(self) -> None:
        """Reads every byte. A search checks only those that it uses."""
        check(lib.ks_hxt_index_verify(self._handle), self._name)

    def exchange(self, message: bytes) -> bytes:
        """The reply to one of a client's requests."""
        arguments = self._handle, device_pointer(self._device), *sized(message)
        try:
            return produced(lib.ks_hxt_index_exchange, *arguments)
        except LibraryError as error:
            reason = {
                "KS_ERR_CHECKSUM": f"{self._name}: {error}",
                "KS_ERR_KEY_MISMATCH": "request: made for a different index",
                "KS_ERR_MISMATCH": "request: names a candidate that the index does not have",
                "KS_ERR_NOT_FOUND": "request: names a record that the index does not have",
                "KS_ERR_SET": "request: the index was not built for that protocol",
            }.get(error.name, f"request: {error}")
            raise LibraryError(reason, error.name) from None
