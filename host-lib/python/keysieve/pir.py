"""k-anonymous retrieval: the client gets a row, and the server learns only its block of k rows.

key = SecretKey.generate("rlwe")
query = key.query(k=100, index=1234)     # client
reply = answer(rows, query)              # server
assert key.decode(reply, 1234) == rows[1234]
"""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from _keysieve.spec import pir as _spec
from keysieve._buffers import explaining, in_range, produced, sized
from keysieve._native import byte_strings, check, ffi, lib, new_handle, seed_pointer
from keysieve.device import Device, device_pointer
from keysieve.errors import KeysieveError

__all__ = [
    "SCHEMES",
    "Block",
    "Paillier",
    "PreparedBlock",
    "SecretKey",
    "answer",
    "answer_block",
    "block_of",
]

SCHEMES = tuple(dict.fromkeys(row.family for row in _spec.SCHEMES))

_TOO_LARGE = (
    f"a padded block may take {_spec.MAX_BLOCK_BYTES >> 30} GiB, and a message "
    f"{_spec.MAX_MESSAGE_BYTES >> 30} GiB: choose a smaller k, shorter rows or the rlwe scheme"
)


_explaining = functools.partial(explaining, KS_ERR_LIMIT=_TOO_LARGE)


class SecretKey:
    """The client. `data` is what bytes(key) gives, and errors about it start with `name`."""

    def __init__(self, data: bytes, *, name: str = "PIR key") -> None:
        self._adopt(lib.ks_pir_key_load, *sized(data), subject=name)

    def _adopt(self, create: Any, *arguments: object, subject: object = None) -> None:
        self._handle = new_handle(
            "ks_pir_key", create, lib.ks_pir_key_free, *arguments, subject=subject
        )
        row = _spec.SCHEMES[lib.ks_pir_key_scheme(self._handle) - 1]
        self.scheme: str = row.family
        self.bits: int | None = row.modulus_bits or None

    @classmethod
    def generate(
        cls, scheme: str = "rlwe", bits: int | None = None, *, seed: bytes | None = None
    ) -> Self:
        """`bits` is the modulus of "gm" or "paillier": 3072, or 2048 to compare with the paper."""
        sizes = {row.modulus_bits: row.id for row in _spec.SCHEMES if row.family == scheme}
        if not sizes:
            raise KeysieveError(f"unknown PIR scheme {scheme!r}: choose from {', '.join(SCHEMES)}")
        if bits is not None and not (bits and bits in sizes):
            offered = " or ".join(f"{size} bits" for size in sizes if size) or "one size only"
            raise KeysieveError(f"{scheme} has no {bits}-bit keys: it has {offered}")
        key = cls.__new__(cls)
        key._adopt(lib.ks_pir_key_generate, sizes[bits or max(sizes)], seed_pointer(seed))
        return key

    def __bytes__(self) -> bytes:
        return produced(lib.ks_pir_key_save, self._handle)

    def __repr__(self) -> str:
        return f"<{self.scheme} PIR key>"

    def query(
        self,
        k: int,
        index: int,
        *,
        total_rows: int | None = None,
        device: Device | None = None,
        seed: bytes | None = None,
    ) -> bytes:
        """Asks for row `index`, counted from 0, within its block of `k`.

        A table's last block may have fewer rows to hide among. Given `total_rows`, such a block
        joins the one before it.
        """
        total = 0 if total_rows is None else in_range("the number of rows", total_rows, 1)
        numbers = in_range("k", k, 1, _spec.MAX_K), in_range("the index", index, 0), total
        arguments = device_pointer(device), self._handle, *numbers, seed_pointer(seed)
        with _explaining("query", KS_ERR_NOT_FOUND=f"no row {index} among {total} (from 0)"):
            return produced(lib.ks_pir_query, *arguments)

    def decode(
        self, answer: bytes, index: int, *, device: Device | None = None, name: str = "answer"
    ) -> bytes:
        """The row. `index` is the one that the query asked for; any other is an error."""
        arguments = *sized(answer), in_range("the index", index, 0)
        with _explaining(
            name,
            KS_ERR_MISMATCH=f"does not answer a query for row {index}",
            KS_ERR_NOT_FOUND=f"the server's rows end before row {index} (counted from 0)",
        ):
            return produced(lib.ks_pir_decode, device_pointer(device), self._handle, *arguments)


class Block(NamedTuple):
    """All that a query shows: it is for one of the `k` rows from `first` on."""

    scheme: str
    first: int
    k: int


def block_of(query: bytes, *, name: str = "query") -> Block:
    info = ffi.new("ks_pir_query_info *")
    check(lib.ks_pir_query_describe(*sized(query), info), name)
    return Block(_spec.SCHEMES[info.scheme - 1].family, info.first, info.k)


def answer_block(
    rows: Sequence[bytes],
    query: bytes,
    *,
    device: Device | None = None,
    seed: bytes | None = None,
    name: str = "query",
) -> bytes:
    """Like answer(), from only the rows of block_of(query): fewer than k if the table ends."""
    strings = byte_strings(rows)
    arguments = device_pointer(device), *sized(query), strings, len(rows), seed_pointer(seed)
    with _explaining(
        name,
        KS_ERR_NOT_FOUND="asks for a block that begins after the last row",
        KS_ERR_ARGUMENT=f"asks for a block of fewer than the {len(rows)} rows given",
        KS_ERR_DEVICE_UNSUPPORTED="a card answers only rlwe queries, on the peks-1024 ring",
    ):
        return produced(lib.ks_pir_answer, *arguments)


def answer(
    rows: Sequence[bytes], query: bytes, *, device: Device | None = None, seed: bytes | None = None
) -> bytes:
    """The server: answers a query of any scheme from the whole table."""
    _, first, k = block_of(query)
    return answer_block(rows[first : first + k], query, device=device, seed=seed)


class PreparedBlock:
    """The rows of one block, transformed once so that each rlwe answer is one pass over memory.

    It takes about eight times the space of the rows. `k` defaults to their number.
    """

    def __init__(
        self,
        rows: Sequence[bytes],
        *,
        first: int = 0,
        k: int | None = None,
        device: Device | None = None,
    ) -> None:
        in_range("the number of rows", len(rows), 1, _spec.MAX_K)
        k = len(rows) if k is None else in_range("k", k, len(rows), _spec.MAX_K)
        self.block = Block("rlwe", in_range("the first row", first, 0), k)
        arguments = device_pointer(device), first, k, byte_strings(rows), len(rows)
        with _explaining("rows"):
            self._handle = new_handle(
                "ks_pir_prepared", lib.ks_pir_prepare, lib.ks_pir_prepared_free, *arguments
            )

    def answer(self, query: bytes, *, device: Device | None = None) -> bytes:
        _, first, k = self.block
        with _explaining(
            "query",
            KS_ERR_SET="a prepared block answers only rlwe queries",
            KS_ERR_MISMATCH=f"is not for the prepared block, rows {first} to {first + k - 1}",
        ):
            return produced(
                lib.ks_pir_prepared_answer, device_pointer(device), self._handle, *sized(query)
            )


class Paillier:
    """The bare scheme of a "paillier" key, on integers, with g = n + 1 as in python-paillier."""

    def __init__(self, key: SecretKey) -> None:
        if key.scheme != "paillier":
            raise KeysieveError(f"the key is for {key.scheme}, not paillier")
        self._key = key
        self._modulus = produced(lib.ks_pir_key_modulus, key._handle)
        self.n = int.from_bytes(self._modulus, "little")

    def primes(self) -> tuple[int, int]:
        """The secret factors of n."""
        both = produced(lib.ks_pir_key_primes, self._key._handle)
        half = len(both) // 2
        return int.from_bytes(both[:half], "little"), int.from_bytes(both[half:], "little")

    def encrypt(self, plaintext: int, *, seed: bytes | None = None) -> int:
        """Uses only n."""
        if not 0 <= plaintext < self.n:
            raise KeysieveError("a plaintext must be from 0 to n - 1")
        message = plaintext.to_bytes(len(self._modulus), "little")
        arguments = *sized(self._modulus), *sized(message), seed_pointer(seed)
        return int.from_bytes(produced(lib.ks_paillier_encrypt, *arguments), "little")

    def decrypt(self, ciphertext: int) -> int:
        size = 2 * len(self._modulus)
        if ciphertext < 0 or ciphertext.bit_length() > 8 * size:
            raise KeysieveError("a ciphertext must be from 1 to n^2 - 1")
        arguments = self._key._handle, *sized(ciphertext.to_bytes(size, "little"))
        plaintext = produced(lib.ks_paillier_decrypt, *arguments, subject="ciphertext")
        return int.from_bytes(plaintext, "little")
