"""Conjunctive search over one's own encrypted records. Not post-quantum: see docs/hxt.md.

key = Key.generate()
build(key, "auth.hxt", readers.read("auth.log"))
for record in Client(key, Index("auth.hxt")).search("failed", "root"):
    print(record.text())
"""

from _keysieve.spec.hxt import MAX_REQUEST_BYTES
from keysieve.hxt._build import build
from keysieve.hxt._client import Client, Server
from keysieve.hxt._common import PROTOCOLS, Info, Key
from keysieve.hxt._index import Index

__all__ = ["MAX_REQUEST_BYTES", "PROTOCOLS", "Client", "Index", "Info", "Key", "Server", "build"]
