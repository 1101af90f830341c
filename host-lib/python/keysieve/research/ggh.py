"""GGH-YK-M with short keys. FOR STUDY ONLY: lattice reduction recovers its private keys.

>>> key = SecretKey.generate(PAPER_ROWS[353], "negacyclic")
>>> message = b"hello".ljust(key.message_size, b"\\0")
>>> key.decrypt(key.public_key.encrypt(message)) == message
True
"""

import functools
from typing import Any, NamedTuple, Self

from _keysieve.spec import ggh as _spec
from _keysieve.spec.files import Kind
from keysieve._native import ffi, filled, lib, seed_pointer
from keysieve._stored_key import StoredKey
from keysieve.errors import FormatError, KeysieveError, LibraryError

__all__ = ["PAPER_ROWS", "RINGS", "Parameters", "PublicKey", "SecretKey"]


class Parameters(NamedTuple):
    """The paper's names. Gamma is 2n."""

    n: int
    sigma: int
    h: int
    k: int


PAPER_ROWS = {row.n: Parameters(*row) for row in _spec.ROWS}
RINGS = tuple(ring.name.lower() for ring in _spec.Ring)

_RULES = (
    f"they need {lib.KS_RESEARCH_GGH_MIN_N} <= n <= {lib.KS_RESEARCH_GGH_MAX_N}, "
    "an even sigma with 2 <= sigma < h, 0 < k < n, and h + k < 2n < 2h"
)
_REFUSALS = {"KS_ERR_SET": _RULES, "KS_ERR_LIMIT": "h is too near 2n for any key to turn up"}


def _exactly(size: int, data: bytes, what: str) -> Any:
    buffer = ffi.from_buffer("uint8_t[]", data)
    if len(buffer) != size:
        raise FormatError(f"GGH {what}: {len(buffer)} bytes, where {size} are needed")
    return buffer


class _Key(StoredKey):
    def __init__(self, handle: Any) -> None:
        super().__init__(handle)
        self._info = info = lib.ks_research_ggh_key_info(handle)
        self.parameters = Parameters(*(getattr(info.params, name) for name in Parameters._fields))
        self.ring = _spec.Ring(info.params.ring).name.lower()
        self.message_bits = self.parameters.n - self.parameters.k
        self.message_size: int = info.message_bytes
        self.ciphertext_size: int = info.integer_bytes

    @classmethod
    def _c_type(cls) -> str:
        return "ks_research_ggh_key"

    def _size(self) -> int:
        return int(self._info.secret_key_bytes if self._SECRET else self._info.public_key_bytes)


class PublicKey(_Key):
    """The pair (u, d), which stands for the Hermite normal form of the private basis."""

    _KIND = Kind.GGH_PUBLIC_KEY
    _PREFIX = "ks_research_ggh_public_key"
    _SECRET = False

    @property
    def u(self) -> int:
        return int.from_bytes(ffi.buffer(self._info.u, self._info.integer_bytes), "little")

    @property
    def d(self) -> int:
        return int.from_bytes(ffi.buffer(self._info.d, self._info.integer_bytes), "little")

    def encrypt(self, message: bytes, *, seed: bytes | None = None) -> bytes:
        """`message` is `message_size` bytes: `message_bits`, least significant first, then zeros.

        The ciphertext is an integer below d, little-endian.
        """
        buffer = _exactly(self.message_size, message, "message")
        if int.from_bytes(message, "little") >> self.message_bits:
            raise FormatError(f"GGH message: only its first {self.message_bits} bits may be set")
        inputs = (self._handle, seed_pointer(seed), buffer, len(buffer))
        return filled(self.ciphertext_size, functools.partial(lib.ks_research_ggh_encrypt, *inputs))


class SecretKey(_Key):
    """The private basis. Get one from `generate`, `load` or `from_bytes`."""

    _KIND = Kind.GGH_SECRET_KEY
    _PREFIX = "ks_research_ggh_secret_key"

    @classmethod
    def generate(
        cls, parameters: Parameters, ring: str = "circulant", *, seed: bytes | None = None
    ) -> Self:
        """`parameters` is one of PAPER_ROWS, or your own."""
        if ring not in RINGS:
            raise KeysieveError(f"unknown ring {ring!r}: choose {' or '.join(RINGS)}")
        if not all(0 <= value < 1 << 32 for value in parameters):
            raise KeysieveError(f"{parameters}: {_RULES}")
        params = ffi.new("ks_research_ggh_params *", (_spec.Ring[ring.upper()], *parameters))
        try:
            return cls._new(lib.ks_research_ggh_keygen, params, seed_pointer(seed))
        except LibraryError as error:
            raise LibraryError(
                f"{parameters}: {_REFUSALS.get(error.name, error)}", error.name
            ) from None

    @functools.cached_property
    def public_key(self) -> PublicKey:
        return PublicKey(self._handle)

    @property
    def row(self) -> list[int]:
        """The first row of the basis. Row i is x^i times it."""
        return list(ffi.unpack(self._info.row, self.parameters.n))

    def decrypt(self, ciphertext: bytes) -> bytes:
        buffer = _exactly(self.ciphertext_size, ciphertext, "ciphertext")
        decrypt = functools.partial(lib.ks_research_ggh_decrypt, self._handle, buffer, len(buffer))
        return filled(self.message_size, decrypt, "GGH ciphertext")
