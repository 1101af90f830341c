"""The open flow for Lattice ECP5 boards: Yosys, nextpnr and ecppack, and reports by block."""


class FlowError(Exception):
    """A step failed, and the message says why or where to look."""
