"""Runs the generator, once for each block and choice of parameters."""

import contextlib
import fcntl
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
GENERATOR = BUILD / "rtl/generator.args"


@dataclass(frozen=True)
class Design:
    folder: Path
    sources: tuple[Path, ...]
    flat: bool = False  # so the top module holds every wire, and a bench sees only its ports

    @property
    def top(self) -> str:
        return self.sources[0].stem


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keeps parallel tests out of a folder that is being built."""
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def run_tool(*command: object, cwd: Path | None = None) -> str:
    """The tool's output, which is also the message if it fails."""
    words = [str(word) for word in command]
    result = subprocess.run(
        words, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
    if result.returncode != 0:
        raise RuntimeError(f"{words[0]} failed:\n{result.stdout}")
    return result.stdout


def generate(block: str, **parameters: object) -> Design:
    """What `make verilog BLOCK=block NAME=VALUE...` writes."""
    if not GENERATOR.exists():
        raise RuntimeError("the RTL generator is not built: run `make generator`")
    arguments = [f"{name}={value}" for name, value in sorted(parameters.items())]
    label = "-".join([block, *arguments]).translate(str.maketrans("=,/", "_+_"))
    folder = BUILD / "benches" / label
    listing = folder / "files.f"
    with locked(folder):
        if not listing.exists() or listing.stat().st_mtime < GENERATOR.stat().st_mtime:
            run_tool("java", f"@{GENERATOR}", block, folder, *arguments, cwd=ROOT)
        return Design(folder, tuple(map(Path, listing.read_text().splitlines())))
