"""A server to test against, and small segments and queries to give it."""

import functools
import ssl
import subprocess
import time

import httpx
from prometheus_client.parser import text_string_to_metric_families

from keysieve import archive
from keysieve.bench._server import ServerProcess
from keysieve.readers import Record
from keysieve.server.client import RemoteStore


def eventually(condition, seconds=120):
    give_up = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.02)


def error_of(reply):
    return reply.status_code, reply.json()["error"]


def file_of(folder, segment):
    return folder / f"{segment}.segment"


def certificate(folder):
    """A self-signed one for loopback, and its key."""
    cert, key = folder / "cert.pem", folder / "key.pem"
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
        " -subj /CN=keysieve -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(
        [*command.split(), "-out", cert, "-keyout", key], check=True, capture_output=True
    )
    return cert, key


def write(key, store, text, **options):
    """One segment, with a record for each line."""
    with archive.Writer([key.public_key], store, **options) as writer:
        for line in text.splitlines():
            writer.add(Record(f"{line}\n".encode()))


class Corpus:
    def __init__(self, folder):
        self.secret = archive.SecretKey.generate("peks-1024")
        self.secret.save(folder / "alice")
        self.key, self.public = folder / "alice.key", folder / "alice.pub"
        self._store = folder / "store"
        self.segment = functools.cache(self._segment)

    def _segment(self, text):
        write(self.secret, self._store, text)
        (file,) = self._store.iterdir()
        data = file.read_bytes()
        file.unlink()
        return data

    def query(self, *queries):
        return archive.trapdoors(self.secret, queries)


class Server(ServerProcess):
    _trusted = False

    @functools.cached_property
    def client(self):
        return RemoteStore(self.url)

    def trust(self, cert):
        self._trusted = ssl.create_default_context(cafile=cert)

    def request(self, method, path, token=None, headers=None, **options):
        """By a client that is not ours."""
        headers = {"Authorization": f"Bearer {token}"} if token else headers
        with httpx.Client(verify=self._trusted, trust_env=False, timeout=120) as client:
            return client.request(method, self.url + path, headers=headers, **options)

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.request("GET", "/metrics").text)
        return sum(
            sample.value
            for family in families
            for sample in family.samples
            if sample.name == f"keysieve_{name}" and labels.items() <= sample.labels.items()
        )
