"""What can go wrong with a store."""

from keysieve.errors import FormatError, KeysieveError

__all__ = [
    "ConflictError",
    "DamagedError",
    "DeletedError",
    "IncompleteError",
    "NotFoundError",
    "PassphraseError",
]


class NotFoundError(KeysieveError):
    """There is no such store, segment or record."""


class DeletedError(NotFoundError):
    """Only the record's tombstone is left."""


class DamagedError(FormatError):
    """These bytes are not a sound segment."""


class ConflictError(KeysieveError):
    """The store holds something other than the change expected, and was left as it was."""


class IncompleteError(KeysieveError):
    """Part of the store could not be used. What was delivered before this is true."""


class PassphraseError(KeysieveError):
    """A secret key's passphrase is missing or wrong."""
