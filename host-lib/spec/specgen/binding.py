"""Writes the cffi module of the Python package: binding.py OUTPUT GENERATED_INCLUDES."""

import contextlib
import io
import sys
from pathlib import Path

import cffi

from .cdef import declarations

HOST_LIB = Path(__file__).resolve().parents[2]


def main(output: Path, generated: Path) -> None:
    """Out-of-line ABI mode: no compiler at install time, and no C parsing at start-up."""
    headers = sorted([*HOST_LIB.glob("include/**/*.h"), *HOST_LIB.glob("src/**/*_bench.h")])
    ffi = cffi.FFI()
    ffi.cdef(declarations(headers, [HOST_LIB / "include", HOST_LIB / "src", generated]))
    ffi.set_source("_keysieve.binding", None)
    with contextlib.redirect_stdout(io.StringIO()):
        ffi.emit_python_code(str(output))
    output.touch()


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
