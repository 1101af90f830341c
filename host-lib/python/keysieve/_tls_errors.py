"""Keeps one broken TLS connection from taking a thread's others with it.

After a failed system call, CPython leaves the error in OpenSSL's queue for the thread, and reports
it again for the next socket that would block (python/cpython#148594). On a Dask scheduler, one
dead peer then disconnects every worker. asyncio, and so the server, does its own I/O and is immune.
"""

import contextlib
import functools
import ssl
from collections.abc import Callable
from typing import Any


def _clearing(method: Callable[..., Any], scratch: ssl.SSLContext) -> Callable[..., Any]:
    @functools.wraps(method)
    def wrapper(*arguments: Any, **options: Any) -> Any:
        try:
            return method(*arguments, **options)
        except (ssl.SSLWantReadError, ssl.SSLWantWriteError):
            raise
        except OSError:
            with contextlib.suppress(ssl.SSLError):
                scratch.set_ciphers("no such cipher")  # failing, this calls ERR_clear_error
            raise

    return wrapper


@functools.cache
def isolate() -> None:
    """Applies to every `ssl.SSLSocket` of the process, those already open included."""
    scratch = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    for name in ("read", "send", "do_handshake"):
        setattr(ssl.SSLSocket, name, _clearing(getattr(ssl.SSLSocket, name), scratch))
