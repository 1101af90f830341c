"""HTTP for the client, on the standard library: a search must start in a few milliseconds."""

import contextlib
import http.client
import json
import os
import re
import select
import socket
import ssl
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple, TypeVar
from urllib.parse import urlsplit

from keysieve._wire import (
    BINARY,
    ERRORS,
    AccessError,
    TooLargeError,
    UnavailableError,
    is_loopback,
)
from keysieve.errors import FormatError, KeysieveError, _spelled_out

T = TypeVar("T")

CONNECT_SECONDS = 15
IDLE_SECONDS = 2  # well under any server's keep-alive, so that none closes a connection as we send
PATIENCE_SECONDS = 120  # with a server that says "later"
CHUNK_BYTES = 1 << 20
# A search may be silent for hours, so there is no deadline. TCP finds a dead peer in a minute.
_KEEPALIVE = {socket.TCP_KEEPIDLE: 30, socket.TCP_KEEPINTVL: 10, socket.TCP_KEEPCNT: 3}


class Body(NamedTuple):
    """`chunks` is called again for each attempt."""

    chunks: Callable[[], Iterable[bytes]]
    size: int
    media_type: str = BINARY

    @classmethod
    def of(cls, data: bytes, media_type: str = BINARY) -> "Body":
        return cls(lambda: [data], len(data), media_type)

    @classmethod
    def of_json(cls, value: object) -> "Body":
        return cls.of(json.dumps(value).encode(), "application/json")

    @classmethod
    def of_file(cls, file: BinaryIO, head: bytes = b"") -> "Body":
        def chunks() -> Iterator[bytes]:
            file.seek(0)
            yield head
            yield from iter(lambda: file.read(CHUNK_BYTES), b"")

        return cls(chunks, len(head) + file.seek(0, os.SEEK_END))


_Idle = tuple[http.client.HTTPConnection, float, int]  # with the time and process of its last use


def _close_all(idle: list[_Idle]) -> None:
    for connection, *_ in idle:
        connection.close()


def printable(text: str) -> str:
    """The server's words, made safe for a terminal."""
    return _spelled_out(text[:1000])


class Endpoint:
    """One server. Threads may share it. It follows no redirect and uses no proxy."""

    def __init__(self, url: str, token: str | None, ca_file: str | None) -> None:
        if "@" in url:
            raise KeysieveError("a URL may not hold a user or a token: set KEYSIEVE_TOKEN")
        try:
            parts = urlsplit(url)
            self._secure = parts.scheme == "https"
            self._host = (parts.hostname or "").encode("idna").decode()
            self._port = parts.port or (443 if self._secure else 80)
            if parts.scheme not in ("http", "https") or not self._host or parts.port == 0:
                raise ValueError
            if not re.fullmatch("[!-~]*", self._host + parts.path) or parts.query or parts.fragment:
                raise ValueError
        except ValueError:
            raise KeysieveError(f"{url}: not a server's URL, such as https://HOST:PORT") from None
        if not self._secure and not is_loopback(self._host):
            raise KeysieveError(f"{url}: plain HTTP is for loopback only; use https://")
        self._prefix = parts.path.rstrip("/")
        host = f"[{self._host}]" if ":" in self._host else self._host
        self.url = f"{parts.scheme}://{host}:{self._port}{self._prefix}"
        self._token = (os.environ.get("KEYSIEVE_TOKEN", "") if token is None else token).strip()
        if not re.fullmatch("[!-~]*", self._token):
            raise AccessError("the token holds a space or a character that no token has")
        self._tls = self._trust(ca_file or os.environ.get("KEYSIEVE_CA")) if self._secure else None
        self._idle: list[_Idle] = []
        self._lock = threading.Lock()
        self.was_reached = False
        weakref.finalize(self, _close_all, self._idle)

    @staticmethod
    def _trust(ca_file: str | None) -> ssl.SSLContext:
        try:
            return ssl.create_default_context(cafile=ca_file or None)
        except OSError as error:
            reason = "holds no PEM certificate" if isinstance(error, ssl.SSLError) else None
            raise KeysieveError(f"{ca_file}: {reason or error.strerror}") from None

    def _reuse(self) -> http.client.HTTPConnection | None:
        with self._lock:
            while self._idle:
                connection, since, process = self._idle.pop()
                if process == os.getpid() and time.monotonic() - since < IDLE_SECONDS:
                    hung_up = select.poll()
                    hung_up.register(connection.sock, select.POLLIN)
                    if not hung_up.poll(0):
                        return connection
                connection.close()
        return None

    def _connect(self) -> http.client.HTTPConnection:
        connection = (
            http.client.HTTPSConnection(self._host, self._port, context=self._tls)
            if self._secure
            else http.client.HTTPConnection(self._host, self._port)
        )
        connection.timeout = CONNECT_SECONDS
        connection.connect()
        connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for option, value in _KEEPALIVE.items():
            connection.sock.setsockopt(socket.IPPROTO_TCP, option, value)
        return connection

    def _exchange(
        self, method: str, path: str, body: Body | None, timeout: float | None
    ) -> tuple[http.client.HTTPResponse, bytes]:
        headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        if body:
            headers |= {"Content-Type": body.media_type, "Content-Length": str(body.size)}
        connection = self._reuse() or self._connect()
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(connection.close)
            connection.sock.settimeout(timeout)
            # A refusal may come, and the connection close, while the body is still being sent.
            with contextlib.suppress(ConnectionError, ssl.SSLEOFError):
                connection.request(method, self._prefix + path, body and body.chunks(), headers)
            response = connection.getresponse()
            data = response.read()
            if response.status < 300 and not response.will_close:
                on_failure.pop_all()
                with self._lock:
                    self._idle.append((connection, time.monotonic(), os.getpid()))
        return response, data

    def _refusal(self, response: http.client.HTTPResponse, data: bytes) -> KeysieveError:
        try:
            problem = json.loads(data)
            kind = ERRORS.get(problem["error"], ERRORS["invalid"])[1]
            message = printable(problem["message"])
        except (ValueError, LookupError, TypeError):
            kind = UnavailableError if response.status in (502, 503, 504) else KeysieveError
            message = f"HTTP status {response.status}, not from a keysieve server"
        if response.status == 413:  # from a proxy, too
            kind = TooLargeError
        if response.status == 401 and not self._token:
            message = "the server needs a token: set KEYSIEVE_TOKEN"
        return kind(f"{self.url}: {message}")

    def call(
        self, method: str, path: str, body: Body | None = None, timeout: float | None = None
    ) -> bytes:
        """Waits and tries again while the server asks for that, and raises any other refusal."""
        give_up = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                response, data = self._exchange(method, path, body, timeout)
            except ssl.SSLCertVerificationError as error:
                raise KeysieveError(
                    f"{self.url}: its certificate is not trusted ({error.verify_message}); "
                    "KEYSIEVE_CA names a file of certificates to trust"
                ) from None
            except (OSError, http.client.HTTPException) as error:
                reason = printable(getattr(error, "strerror", None) or str(error))
                raise UnavailableError(f"{self.url}: no answer: {reason}") from None
            self.was_reached = True
            if 200 <= response.status < 300:
                return data
            wait = response.getheader("Retry-After", "")
            if not wait.isdecimal() or time.monotonic() + int(wait[:9]) > give_up:
                raise self._refusal(response, data)
            time.sleep(max(1, int(wait[:9])))

    @contextlib.contextmanager
    def decoding(self) -> Iterator[None]:
        """Whatever goes wrong in here is the fault of a reply."""
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
            raise FormatError(f"{self.url}: the reply is not a keysieve server's") from None

    def ask(
        self,
        decode: Callable[[Any], T],
        method: str,
        path: str,
        body: Body | None = None,
        timeout: float | None = None,
    ) -> T:
        """A call whose reply is JSON."""
        data = self.call(method, path, body, timeout)
        with self.decoding():
            return decode(json.loads(data))
