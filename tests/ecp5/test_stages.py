"""Our placer between nextpnr's packer and router, on a small design with one cell of each kind."""

import json
import re
from dataclasses import replace

import pytest

from ecp5 import FlowError, placer, routing, stages, synthesis
from ecp5.board import Board
from support import ROOT

pytestmark = pytest.mark.soak

DESIGN = """
module Top(input oscillator, enable, inout serial);
  wire clock;
  (* ICP_CURRENT = "12", LPF_RESISTOR = "8", MFG_ENABLE_FILTEROPAMP = "1", MFG_GMCREF_SEL = "2" *)
  EHXPLLL #(.CLKOP_DIV(6), .CLKOP_CPHASE(2)) pll(.CLKI(oscillator), .CLKFB(clock), .CLKOP(clock));
  reg parity = 1;
  assign serial = enable ? parity : 1'bz;
  reg [31:0] shift, product, total;
  reg [7:0] byte_read;
  (* no_rw_check *) reg [7:0] bytes[0:2047];
  initial for (int i = 0; i < 2048; i++) bytes[i] = i * 37;
  reg [3:0] nibbles[0:15];
  always @(posedge clock) begin
    shift <= {shift[30:0], serial};
    product <= shift[15:0] * shift[31:16];
    if (shift[0]) total <= shift[1] ? 0 : total + product;
    bytes[total[10:0]] <= total[18:11];
    byte_read <= bytes[total[29:19]];
    if (shift[2]) nibbles[byte_read[3:0]] <= byte_read[7:4];
    parity <= ^nibbles[total[31:28]];
  end
endmodule
"""
PINS = """
LOCATE COMP "oscillator" SITE "K23";
LOCATE COMP "serial" SITE "T23";
LOCATE COMP "enable" SITE "U21";
FREQUENCY PORT "oscillator" {mhz} MHZ;
"""


@pytest.fixture(scope="module")
def netlist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("placement")
    (folder / "design.v").write_text(DESIGN)
    synthesis.synthesise(folder / "design.v", "Top", folder / "netlist.json")
    return folder / "netlist.json"


def board_at(mhz, netlist):
    pins = netlist.with_name("pins.lpf")
    pins.write_text(PINS.format(mhz=mhz))
    ecpix5 = Board.load(ROOT / "fpga/ecpix5/board.toml")
    changes = {"top": "Top", "core_clock": "clock", "pin_budgets": {}}
    return replace(ecpix5, pins=pins, homes={}, **changes)


def test_the_clock_is_still_checked(netlist):
    routing.route(netlist, board_at(90, netlist), 1, [])
    (clock,) = json.loads(netlist.with_name("report.json").read_text())["fmax"].values()
    assert clock["constraint"] == pytest.approx(90, abs=0.01)
    assert netlist.with_name("keysieve.bit").exists()

    with pytest.raises(FlowError, match="timing failed"):
        routing.route(netlist, board_at(400, netlist), 1, [])
    assert not netlist.with_name("keysieve.bit").exists()


def test_a_router_that_cannot_meet_timing_is_stopped(netlist, monkeypatch):
    place = placer.place
    monkeypatch.setattr(placer, "place", lambda *arguments: 0 * place(*arguments))
    with pytest.raises(FlowError, match="timing failed"):
        routing.route(netlist, board_at(400, netlist), 1, [])


def test_mending_changes_nothing_where_no_wire_is_late(netlist, monkeypatch):
    board, run = board_at(50, netlist), netlist.with_name("seed-1")
    routing.route(netlist, board, 1, [])
    routed = (run / "routed.config").read_text()
    assert not (run / "mend-1.log").exists()

    def late_once(run):
        if is_late := not (run / "mend-1.log").exists():
            (run / "routed.config").unlink()
        return is_late

    monkeypatch.setattr(stages, "_is_late", late_once)
    routing.route(netlist, board, 1, [])
    assert sorted((run / "routed.config").read_text().split()) == sorted(routed.split())


def settings(config):
    """Of each tile, but for those that the router chooses: LUTs' inputs, and control lines."""
    routed = r"arc:|word: SLICE.\.K.\.INIT|enum: (SLICE.\.[A-D][01]MUX|CLK[01]\.|LSR[01]\.)"
    sections = (section.splitlines() for section in config.read_text().split("\n."))
    return {
        (heading, line)
        for heading, *lines in sections
        for line in lines
        if not re.match(routed, line)
    } - {(heading, "") for heading in re.findall(r"\n\.(.*)", config.read_text())}


def test_the_detour_through_a_file_changes_no_setting(netlist, monkeypatch):
    """Given the sites that nextpnr chose in one run, it must configure the chip as it did then."""
    board, run = board_at(50, netlist), netlist.with_name("seed-1")
    routing.route(netlist, replace(board, own_placer=False), 1, ["--write", "direct.json"])
    direct = settings(run / "routed.config")
    (chosen,) = json.loads((run / "direct.json").read_text())["modules"].values()

    def place_likewise(module, *_):
        for name, cell in module["cells"].items():
            if "NEXTPNR_BEL" not in cell["attributes"]:
                cell["attributes"]["BEL"] = chosen["cells"][name]["attributes"]["NEXTPNR_BEL"]
        return 0

    monkeypatch.setattr(placer, "place", place_likewise)
    routing.route(netlist, board, 1, [])
    assert settings(run / "routed.config") == direct
    for kind in ("EBR", "MULT18", "CCU2", "DPRAM", "CIB", "CLKOP_DIV", "BIDIR", "000 025 04a"):
        assert any(kind in line for _, line in direct)
