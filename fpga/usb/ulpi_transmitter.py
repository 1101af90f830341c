"""A stand-in for LUNA's ULPI transmitter, with registered outputs.

LUNA's own leaves a dozen levels of logic before the pins, which must settle early in the cycle.
"""

from typing import Any

from amaranth import Module, Mux
from luna.gateware.interface.ulpi import ULPITransmitTranslator


class RegisteredTransmitter(ULPITransmitTranslator):
    """It holds one byte: the transmit command first, which carries the packet identifier."""

    def elaborate(self, platform: object) -> Any:
        m = Module()
        chirping = self.op_mode == self.OP_MODE_NO_BIT_STUFFING
        # While the PHY has the bus, nxt is about the bytes that it receives.
        taken = self.ulpi_nxt & self.bus_idle
        starting = self.tx_valid & self.bus_idle
        m.d.comb += self.busy.eq(self.ulpi_out_req | starting)

        with m.If(self.ulpi_stp):
            m.d.usb += [self.ulpi_stp.eq(0), self.ulpi_out_req.eq(0)]
        with m.Elif(~self.ulpi_out_req):
            command = self.TRANSMIT_COMMAND | Mux(chirping, 0, self.tx_data[:4])
            m.d.comb += self.tx_ready.eq(starting)
            m.d.usb += [self.ulpi_data_out.eq(command), self.ulpi_out_req.eq(starting)]
        with m.Elif(self.tx_valid & taken):
            m.d.comb += self.tx_ready.eq(1)
            m.d.usb += self.ulpi_data_out.eq(self.tx_data)
        with m.Elif(~self.tx_valid & (taken | chirping)):
            # With stp, all ones leave out the end-of-packet signal.
            m.d.usb += [self.ulpi_data_out.eq(Mux(chirping, 0xFF, 0)), self.ulpi_stp.eq(1)]
        return m
