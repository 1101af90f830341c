"""The Python side of a key that the C library reads and writes as a whole file."""

import functools
from typing import Any, ClassVar, Self

from _keysieve.spec.files import Kind
from keysieve._files import Header, StrPath, atomic_file, describe_kind
from keysieve._native import ffi, filled, lib, new_handle

# More than any of these keys, so that a huge file is refused without being read.
_MOST_BYTES = 1 << 18


class StoredKey:
    """Its C functions are _PREFIX + _import, _export, _size and _free."""

    _KIND: ClassVar[Kind]
    _PREFIX: ClassVar[str]
    _SECRET: ClassVar[bool] = True

    def __init__(self, handle: Any) -> None:
        self._handle = handle

    @classmethod
    def _function(cls, verb: str) -> Any:
        return getattr(lib, f"{cls._PREFIX}_{verb}")

    @classmethod
    def _c_type(cls) -> str:
        return cls._PREFIX

    @classmethod
    def _new(cls, create: Any, *arguments: object, subject: object = None) -> Self:
        free = getattr(lib, f"{cls._c_type()}_free")
        return cls(new_handle(cls._c_type(), create, free, *arguments, subject=subject))

    @classmethod
    def _borrowed(cls, handle: Any, owner: object) -> Self:
        """A key inside another, which the closure keeps alive."""
        return cls(ffi.gc(handle, lambda _: owner))

    @classmethod
    def _import(cls, data: bytes, name: object) -> Self:
        Header.parse(data, name, cls._KIND)  # for its fuller messages
        return cls._new(cls._function("import"), data, len(data), subject=name)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls._import(bytes(memoryview(data)), describe_kind(cls._KIND))

    @classmethod
    def load(cls, path: StrPath) -> Self:
        with open(path, "rb") as file:
            return cls._import(file.read(_MOST_BYTES), path)

    def _size(self) -> int:
        return int(self._function("size")(self._handle))

    def to_bytes(self) -> bytes:
        """As a file holds it."""
        return filled(self._size(), functools.partial(self._function("export"), self._handle))

    def save(self, path: StrPath) -> None:
        """Never over an old file. A secret key gets mode 0600."""
        with atomic_file(path, secret=self._SECRET, replace=False) as file:
            file.write(self.to_bytes())

    @functools.cached_property
    def _header(self) -> Header:
        """That of the public key, so that no secret is copied for it."""
        return Header.parse(getattr(self, "public_key", self).to_bytes(), None)

    @property
    def key_id(self) -> bytes:
        return self._header.key_id

    def __repr__(self) -> str:
        return f"<{describe_kind(self._KIND)} {self.key_id.hex()}>"
