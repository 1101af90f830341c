"""The ECP5 flow, on a design small enough to count by hand."""

import json
import os
import re
import subprocess
import sys

import pytest

from ecp5 import FlowError, resources, routing
from ecp5.board import Board
from support import ROOT

DESIGN = """
module Multiply(input clock, input [15:0] a, b, output reg [31:0] product);
  always @(posedge clock) product <= a * b;
endmodule
module Memory(input clock, input [31:0] word, output reg [7:0] byte_read);
  (* no_rw_check *) reg [7:0] bytes[0:2047];
  always @(posedge clock) begin
    bytes[word[10:0]] <= word[18:11];
    byte_read <= bytes[word[29:19]];
  end
endmodule
module Top(input clock, serial, output reg parity);
  reg [31:0] shift;
  wire [31:0] product;
  wire [7:0] byte_read;
  Multiply multiply(clock, shift[15:0], shift[31:16], product);
  Memory memory(clock, product, byte_read);
  always @(posedge clock) {shift, parity} <= {shift[30:0], serial, ^byte_read};
endmodule
"""
BOARD = """
top = "Top"
part = ["--25k", "--package", "CABGA256", "--lpf-allow-unconstrained"]
options = []
pins = "pins.lpf"
core_clock = "clock"
pin_budgets = {}
ceilings = { luts = 100, registers = 100, multipliers = 1, block_rams = 1 }
"""


def flow(folder, *step):
    command = [sys.executable, "-m", "ecp5", folder / "board.toml", folder, *step]
    return subprocess.run(command, cwd=ROOT / "fpga", capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flow")
    (folder / "design.v").write_text(DESIGN)
    (folder / "board.toml").write_text(BOARD)
    assert flow(folder, "synthesise").returncode == 0
    return folder


def test_cells_are_counted_in_their_blocks(folder):
    usage = resources.count(folder / "netlist.json", "Top")
    assert usage["multiply"] == {"multipliers": 1, "registers": 30}
    assert usage["memory"] == {"block_rams": 1}
    assert usage[""] == {"multipliers": 1, "block_rams": 1, "registers": 63, "luts": 3}
    assert flow(folder, "resources").returncode == 0

    ceilings = dict(usage[""])
    resources.check(usage, ceilings)
    for resource, heading in resources.HEADINGS.items():
        with pytest.raises(FlowError, match=f"{heading}, above the ceiling"):
            resources.check(usage, ceilings | {resource: ceilings[resource] - 1})


@pytest.mark.parametrize(
    ("mhz", "inputs", "outputs", "verdicts"),
    [(60, 9, 6, [1, 1, 1]), (59.9, 9, 6, [0, 1, 1]), (61, 10, 6, [1, 0, 1]), (61, 9, 7, [1, 1, 0])],
)
def test_clocks_and_pins_are_both_checked(mhz, inputs, outputs, verdicts):
    net = "$glbnet$ulpi_clock$TRELLIS_IO_IN"
    report = {
        "fmax": {net: {"achieved": mhz, "constraint": 60}},
        "critical_paths": [
            {"from": "<async>", "to": f"posedge {net}", "path": [{"delay": 1}] * inputs},
            {"from": f"posedge {net}", "to": "<async>", "path": [{"delay": 1}] * outputs},
        ],
    }
    board = Board.load(ROOT / "fpga/ecpix5/board.toml")
    assert [met for met, _ in routing.checks(report, board)] == verdicts


@pytest.mark.soak
def test_a_bitstream_exists_only_if_timing_is_met(folder):
    for mhz, status in ((20, 0), (400, 1)):
        (folder / "pins.lpf").write_text(f'FREQUENCY PORT "clock" {mhz} MHZ;\n')
        result = flow(folder, "route")
        assert result.returncode == status, result.stderr
        assert (folder / "keysieve.bit").exists() == (status == 0)
        (clock,) = json.loads((folder / "report.json").read_text())["fmax"].values()
        assert re.search(r"from shift.*\n +to +multiply.product", result.stdout)
        slowest = re.search(r"([\d.]+) MHz ", result.stdout)
        assert float(slowest[1]) == pytest.approx(clock["achieved"], abs=0.1)


def make(*arguments, path=os.environ["PATH"]):
    env = {"PATH": path, "TOOLS": os.environ["TOOLS"]}
    command = ["make", "-C", ROOT, *arguments]
    return subprocess.run(command, env=env, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("board", ["", "ecpix", "%", "ecpix5 u50"])
def test_an_unknown_board_is_refused(board):
    result = make("bitstream", f"BOARD={board}")
    assert result.returncode == 2
    assert re.search("BOARD must be one of .*ecpix5", result.stderr)


def test_program_hands_the_bitstream_to_openfpgaloader(tmp_path):
    loader = tmp_path / "openFPGALoader"
    loader.write_text('#!/bin/sh\necho "loading with $*"\n')
    loader.chmod(0o755)
    arguments = "program", "BOARD=ecpix5", f"FPGA_BUILD={tmp_path}"
    path = f"{tmp_path}:{os.environ['PATH']}"
    assert "no bitstream yet" in make(*arguments, path=path).stderr

    bitstream = tmp_path / "ecpix5/keysieve.bit"
    bitstream.parent.mkdir()
    bitstream.touch()
    assert f"loading with --board ecpix5 {bitstream}" in make(*arguments, path=path).stdout
