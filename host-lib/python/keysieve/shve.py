"""Symmetric hidden vector encryption: test an encrypted vector of bytes against a hidden pattern.

key, ciphertext = encrypt(b"abcd")
assert matches(key.token([97, None, 99, None]), ciphertext)     # None is a wildcard
"""

from collections.abc import Sequence

from keysieve._buffers import produced, sized
from keysieve._native import check, ffi, lib, seed_pointer
from keysieve.device import Device, device_pointer
from keysieve.errors import FormatError, KeysieveError

__all__ = ["Key", "encrypt", "matches"]


class Key:
    """The key of one vector. `data` is what bytes(key) gives."""

    def __init__(self, data: bytes) -> None:
        if len(data) != lib.KS_SHVE_KEY_BYTES:
            raise FormatError(f"an SHVE key is {lib.KS_SHVE_KEY_BYTES} bytes, not {len(data)}")
        self._data = bytes(data)

    def __bytes__(self) -> bytes:
        return self._data

    def token(self, pattern: bytes | Sequence[int | None], *, seed: bytes | None = None) -> bytes:
        """The paper's KeyGen. A token shows where the wildcards are, and hides the values."""
        if not pattern:
            raise KeysieveError("the pattern is empty")
        fixed = ffi.NULL, 0
        if not isinstance(pattern, bytes):
            bitmap = bytearray((len(pattern) + 7) // 8)
            for position, value in enumerate(pattern):
                if value is not None and not 0 <= value < 256:
                    raise KeysieveError(f"position {position}: {value} is not a byte, or None")
                bitmap[position // 8] |= (value is not None) << position % 8
            fixed, pattern = sized(bitmap), bytes(value or 0 for value in pattern)
        arguments = *sized(self._data), *sized(pattern), *fixed, seed_pointer(seed)
        return produced(lib.ks_shve_token, *arguments)


def encrypt(
    vector: bytes, *, device: Device | None = None, seed: bytes | None = None
) -> tuple[Key, bytearray]:
    """A new key, and 16 bytes for each position. No key serves two vectors."""
    if not vector:
        raise KeysieveError("the vector is empty")
    key = bytearray(lib.KS_SHVE_KEY_BYTES)
    ciphertext = bytearray(lib.ks_shve_ciphertext_bytes(len(vector)))
    inputs = device_pointer(device), *sized(vector), seed_pointer(seed)
    check(lib.ks_shve_encrypt(*inputs, *sized(key), *sized(ciphertext)))
    return Key(bytes(key)), ciphertext


def matches(token: bytes, ciphertext: bytes | bytearray) -> bool:
    """The paper's Query. It needs no key."""
    result = ffi.new("int *")
    check(lib.ks_shve_query(*sized(token), *sized(ciphertext), result), "token or ciphertext")
    return bool(result[0])
