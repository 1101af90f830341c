"""A server in a process of its own, on a free port of loopback."""

import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from keysieve.errors import KeysieveError

KEYSIEVE = (sys.executable, "-m", "keysieve")


class ServerProcess:
    """Its log goes to the file `log`, beside the store."""

    def __init__(self, store: Path, *options: object, env: Mapping[str, str] | None = None) -> None:
        self.store = store
        self.log = store.with_suffix(".log")
        self._command = [*KEYSIEVE, "serve", str(store), *map(str, options)]
        self._env = env
        self._port = "0"
        self.start()

    def start(self) -> None:
        """After `kill`, it comes back at the same URL."""
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [*self._command, "--listen", f"127.0.0.1:{self._port}"],
                stdout=subprocess.PIPE,
                stderr=log,
                env=self._env,
                text=True,
            )
        assert self.process.stdout
        with self.process.stdout as output:
            self.url = output.readline().strip()
        if not self.url:
            self.process.wait()
            raise KeysieveError(f"the server did not start: {self.log.read_text().strip()}")
        self._port = self.url.rpartition(":")[2]

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_bytes().rpartition(b")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")  # utime, stime

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
