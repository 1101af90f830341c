"""RLizard: post-quantum key encapsulation, and the public-key scheme beneath it.

key = SecretKey.generate("rlizard-5")
ciphertext, secret = key.public_key.encapsulate()
assert key.decapsulate(ciphertext) == secret
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple, Self

from _keysieve.spec import rlizard as _spec
from keysieve._native import check, ffi, filled, lib, seed_pointer
from keysieve.device import Device, device_pointer
from keysieve.errors import FormatError, KeysieveError

__all__ = ["DEFAULT_SET", "SETS", "PublicKey", "SecretKey", "Sizes", "sizes"]

_IDS = {row.name: row.id for row in _spec.SETS}
SETS = tuple(_IDS)
DEFAULT_SET = SETS[_spec.DEFAULT_SET - 1]


class Sizes(NamedTuple):
    """In bytes. The last two are those of the bare public-key scheme."""

    public_key: int
    secret_key: int
    ciphertext: int
    shared_secret: int
    message: int
    encrypted: int


@functools.cache
def sizes(set_name: str) -> Sizes:
    if set_name not in _IDS:
        raise KeysieveError(f"unknown RLizard set {set_name!r}: choose from {', '.join(SETS)}")
    info = ffi.new("ks_rlizard_info *")
    check(lib.ks_rlizard_describe(_IDS[set_name], info))
    return Sizes(*(getattr(info, f"{field}_bytes") for field in Sizes._fields))


def _pieces(buffer: object, size: int) -> list[bytes]:
    data = bytes(ffi.buffer(buffer))
    return [data[start : start + size] for start in range(0, len(data), size)]


class _Key:
    def __init__(self, set_name: str, data: bytes, kind: str) -> None:
        self.set_name = set_name
        self._sizes = sizes(set_name)
        self._data = self._checked(data, kind)
        self._arguments = (_IDS[set_name], self._data, len(self._data))

    def _checked(self, data: bytes, kind: str) -> bytes:
        data, size = bytes(memoryview(data)), getattr(self._sizes, kind)
        if len(data) != size:
            what = f"{self.set_name} {kind.replace('_', ' ')}"
            raise FormatError(f"{what}: {len(data)} bytes, where {size} are needed")
        return data

    def __bytes__(self) -> bytes:
        return self._data

    def __repr__(self) -> str:
        return f"<{self.set_name} {type(self).__name__}>"


class PublicKey(_Key):
    """`data` is what bytes(key) gives."""

    def __init__(self, set_name: str, data: bytes) -> None:
        super().__init__(set_name, data, "public_key")

    def encapsulate(
        self, *, device: Device | None = None, seed: bytes | None = None
    ) -> tuple[bytes, bytes]:
        """A ciphertext, and the fresh shared secret in it."""
        return self.encapsulate_many(1, device=device, seed=seed)[0]

    def encapsulate_many(
        self, count: int, *, device: Device | None = None, seed: bytes | None = None
    ) -> list[tuple[bytes, bytes]]:
        if count < 0:
            raise KeysieveError("the count cannot be negative")
        ciphertexts = ffi.new("uint8_t[]", count * self._sizes.ciphertext)
        secrets = ffi.new("uint8_t[]", count * self._sizes.shared_secret)
        outputs = (ciphertexts, len(ciphertexts), secrets, len(secrets))
        check(
            lib.ks_rlizard_encaps(
                device_pointer(device), *self._arguments, seed_pointer(seed), count, *outputs
            )
        )
        sent = _pieces(ciphertexts, self._sizes.ciphertext)
        return list(zip(sent, _pieces(secrets, self._sizes.shared_secret), strict=True))

    def encrypt(self, message: bytes, *, seed: bytes | None = None) -> bytes:
        """The bare scheme, which resists passive attacks only. Prefer encapsulate()."""
        message = self._checked(message, "message")
        inputs = (*self._arguments, seed_pointer(seed), message, len(message))
        return filled(self._sizes.encrypted, functools.partial(lib.ks_rlizard_encrypt, *inputs))


class SecretKey(_Key):
    """`data` is what bytes(key) gives."""

    def __init__(self, set_name: str, data: bytes) -> None:
        super().__init__(set_name, data, "secret_key")
        self.decapsulate_many([])  # the library checks the key
        self.public_key = PublicKey(set_name, self._data[-self._sizes.public_key :])

    @classmethod
    def generate(cls, set_name: str = DEFAULT_SET, *, seed: bytes | None = None) -> Self:
        """A seed of 32 bytes gives the same key in every release."""
        size = sizes(set_name)
        public = ffi.new("uint8_t[]", size.public_key)
        inputs = (_IDS[set_name], seed_pointer(seed), public, len(public))
        data = filled(size.secret_key, functools.partial(lib.ks_rlizard_keygen, *inputs))
        return cls(set_name, data)

    def decapsulate(
        self, ciphertext: bytes, *, device: Device | None = None, key_on_device: bool = False
    ) -> bytes:
        """The shared secret. An altered ciphertext gives an unrelated one, and no error.

        A card does the work only if `key_on_device` allows the secret key there.
        """
        return self.decapsulate_many([ciphertext], device=device, key_on_device=key_on_device)[0]

    def decapsulate_many(
        self,
        ciphertexts: Sequence[bytes],
        *,
        device: Device | None = None,
        key_on_device: bool = False,
    ) -> list[bytes]:
        joined = b"".join(self._checked(ciphertext, "ciphertext") for ciphertext in ciphertexts)
        secrets = ffi.new("uint8_t[]", len(ciphertexts) * self._sizes.shared_secret)
        flags = lib.KS_RLIZARD_SECRET_KEY_ON_DEVICE if key_on_device else 0
        buffers = (len(ciphertexts), joined, len(joined), secrets, len(secrets))
        check(lib.ks_rlizard_decaps(device_pointer(device), *self._arguments, flags, *buffers))
        return _pieces(secrets, self._sizes.shared_secret)

    def decrypt(self, encrypted: bytes) -> bytes:
        """The bare scheme. Whoever learns how chosen ciphertexts decrypt learns the key."""
        encrypted = self._checked(encrypted, "encrypted")
        inputs = (*self._arguments, encrypted, len(encrypted))
        return filled(self._sizes.message, functools.partial(lib.ks_rlizard_decrypt, *inputs))
