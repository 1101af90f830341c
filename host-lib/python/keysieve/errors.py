"""The exceptions that keysieve raises for bad input and failed devices."""

__all__ = ["FormatError", "KeysieveError", "LibraryError"]


class KeysieveError(Exception):
    """The base of them all. Its text is one line, fit to show a user."""


class FormatError(KeysieveError):
    """A file or message is damaged, or is not what was asked for."""


class LibraryError(KeysieveError):
    """The C library returned an error; `name` is its constant, such as "KS_ERR_LENGTH"."""

    def __init__(self, message: str, name: str) -> None:
        super().__init__(message, name)
        self.name = name

    def __str__(self) -> str:
        return str(self.args[0])


def _spelled_out(message: str) -> str:
    """For a terminal: names of files, queries and a server's words may hold control characters."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in message)
