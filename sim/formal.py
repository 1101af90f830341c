"""Proofs with SymbiYosys, on the Verilog that the generator writes. See docs/simulation.md.

A properties file is one SystemVerilog module, named as the file is, that instantiates the block.
Its inputs are free. It uses immediate `assume`, `assert` and `cover` statements, with labels.
"""

import re
import subprocess
from pathlib import Path

from harness.verilog import Design

_ENGINES = {"bmc": "smtbmc yices", "cover": "smtbmc yices", "prove": "abc pdr"}


def check(
    design: Design,
    properties: Path,
    folder: Path,
    *,
    mode: str = "bmc",
    depth: int = 20,
    engine: str | None = None,
    fault: tuple[str, str] | None = None,
) -> list[str]:
    """The labels of the properties that fail, so an empty list is a proof. Traces go in `folder`.

    `mode` is "bmc" for `depth` cycles, "prove" for all time, or "cover" to reach each cover within
    `depth`. `fault` is a pattern and its replacement, planted at its one match in the Verilog.
    """
    verilog = "".join(source.read_text() for source in design.sources)
    if fault:
        verilog, matches = re.subn(*fault, verilog)
        assert matches == 1, f"the fault matches {matches} places in {design.sources[0]}"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "design.v").write_text(verilog)
    (folder / "proof.sby").write_text(
        f"[options]\nmode {mode}\ndepth {depth}\n"
        f"[engines]\n{engine or _ENGINES[mode]}\n"
        f"[script]\nread -sv design.v\nread -formal {properties.name}\n"
        f"prep -flatten -top {properties.stem}\n"
        f"[files]\ndesign.v\n{properties}\n"
    )
    # The package's own Yosys is WebAssembly, and far slower to start than the toolchain's.
    native = ["--yosys", "yosys", "--smtbmc", "yosys-smtbmc", "--witness", "yosys-witness"]
    command = ["yowasp-sby", "-f", "proof.sby", *native]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    log = result.stdout + result.stderr
    failed = re.findall(r"(?:Assert failed in \S+|Unreached cover statement at \S+): (\S+)", log)
    expected = "DONE (FAIL" if failed else "DONE (PASS"
    assert expected in log, f"SymbiYosys gave no verdict:\n{log}"
    return sorted(set(failed))
