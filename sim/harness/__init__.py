"""cocotb benches on Verilator, run by pytest. See docs/simulation.md.

A bench is one file. Its `test_*` functions run under pytest and call `simulate`, which builds the
block and runs the file's `@cocotb.test()` coroutines inside the simulator.
"""

from harness.bench import Bench
from harness.run import parameter, simulate
from harness.streams import Sink, Source
from harness.verilog import Design, generate

__all__ = ["Bench", "Design", "Sink", "Source", "generate", "parameter", "simulate"]
