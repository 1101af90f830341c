"""LUNA's USB 2 device core on a ULPI PHY, as one Verilog module: usb_device.py OUTPUT SERIAL.

The module turns the two bulk endpoints into streams of bytes, in the PHY's clock domain.
"""

import re
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from amaranth import ClockDomain, Module, ResetInserter, Signal
from amaranth.back import verilog
from amaranth.lib.wiring import Component, In, Out
from luna.gateware.interface import ulpi
from luna.gateware.usb.usb2 import USBSpeed
from luna.gateware.usb.usb2.device import USBDevice
from luna.gateware.usb.usb2.endpoints.stream import USBStreamInEndpoint, USBStreamOutEndpoint
from luna.gateware.usb.usb2.request import USBRequestHandler
from ulpi_transmitter import RegisteredTransmitter
from usb_protocol.emitters import DeviceDescriptorCollection
from usb_protocol.types import USBRequestRecipient, USBRequestType, USBStandardRequests

from _keysieve.spec import usb

# Long enough to cross into a core clock of 25 MHz, and for both sides to see the other's zeros.
LINK_RESET_CYCLES = 31
# One block RAM: three packets may wait while a fourth arrives.
COMMAND_BUFFER_BYTES = 4 * usb.PACKET_BYTES - 1
# A serial number begins with a letter, so that `usb:NAME` cannot be mistaken for a port.
SERIAL_PATTERN = rf"[A-Za-z][A-Za-z0-9_-]{{0,{usb.MAX_SERIAL_BYTES - 1}}}"


def descriptors(serial: str) -> Any:
    collection = DeviceDescriptorCollection()
    with collection.DeviceDescriptor() as device:
        device.idVendor = usb.VENDOR_ID
        device.idProduct = usb.PRODUCT_ID
        device.iManufacturer = "keysieve"
        device.iProduct = usb.PRODUCT
        device.iSerialNumber = serial
        device.bNumConfigurations = 1
    with (
        collection.ConfigurationDescriptor() as configuration,
        configuration.InterfaceDescriptor() as interface,
    ):
        interface.bInterfaceNumber = usb.INTERFACE
        interface.bInterfaceClass = usb.INTERFACE_CLASS
        interface.bInterfaceSubclass = usb.INTERFACE_SUBCLASS
        interface.bInterfaceProtocol = usb.INTERFACE_PROTOCOL
        for address in (usb.COMMAND_ENDPOINT, usb.REPLY_ENDPOINT):
            with interface.EndpointDescriptor() as endpoint:
                endpoint.bEndpointAddress = address
                endpoint.wMaxPacketSize = usb.PACKET_BYTES
                endpoint.bInterval = 0
    return collection


class LinkReset(USBRequestHandler):
    """Raises `active` on the vendor request, and holds off its status stage until that is over.

    A bus reset and SET_CONFIGURATION raise it too. Both must restart the data toggles, and LUNA's
    endpoints do not watch for them.
    """

    def __init__(self) -> None:
        super().__init__()
        self.bus_reset = Signal()
        self.active = Signal(init=1)

    def elaborate(self, platform: object) -> Any:
        m = Module()
        interface, setup = self.interface, self.interface.setup
        requested = (
            (setup.type == USBRequestType.VENDOR)
            & (setup.recipient == USBRequestRecipient.INTERFACE)
            & (setup.request == usb.RESET_REQUEST)
            & (setup.length == 0)
        )
        configured = (setup.type == USBRequestType.STANDARD) & (
            setup.request == USBStandardRequests.SET_CONFIGURATION
        )
        # The bus reset lasts while the cable is out, and the core must run to wipe its memories.
        was_bus_reset = Signal()
        m.d.usb += was_bus_reset.eq(self.bus_reset)

        remaining = Signal(range(LINK_RESET_CYCLES + 1), init=LINK_RESET_CYCLES)
        with m.If(setup.received & (requested | configured) | self.bus_reset & ~was_bus_reset):
            m.d.usb += remaining.eq(LINK_RESET_CYCLES)
        with m.Elif(remaining != 0):
            m.d.usb += remaining.eq(remaining - 1)
        m.d.usb += self.active.eq(remaining != 0)

        claim = Signal()
        m.d.usb += claim.eq(requested)
        m.d.comb += interface.claim.eq(claim)
        with m.If(interface.status_requested & self.active):
            m.d.comb += interface.handshakes_out.nak.eq(1)
        with m.Elif(interface.status_requested):
            m.d.comb += self.send_zlp()
        return m


class CommandEndpoint(USBStreamOutEndpoint):
    """`reset` empties the buffer and restarts the data toggle."""

    def elaborate(self, platform: object) -> Any:
        return ResetInserter({"usb": self.reset})(super().elaborate(platform))


class ReplyEndpoint(USBStreamInEndpoint):
    def elaborate(self, platform: object) -> Any:
        return ResetInserter({"usb": self.reset})(super().elaborate(platform))


class UsbDevice(Component):
    """Port names follow SpinalHDL's, for keysieve.usb.UsbDevice."""

    def __init__(self, serial: str) -> None:
        super().__init__(
            {
                "clk": In(1),
                "reset": In(1),
                "ulpi_data_read": In(8),
                "ulpi_data_write": Out(8),
                "ulpi_data_writeEnable": Out(1),
                "ulpi_dir": In(1),
                "ulpi_nxt": In(1),
                "ulpi_stp": Out(1),
                "commands_valid": Out(1),
                "commands_ready": In(1),
                "commands_payload": Out(8),
                "replies_valid": In(1),
                "replies_ready": Out(1),
                "replies_payload_fragment": In(8),
                "replies_payload_last": In(1),
                "linkReset": Out(1),
                "highSpeed": Out(1),
            }
        )
        self._serial = serial

    def _ulpi_bus(self) -> SimpleNamespace:
        """With an `rst` member, LUNA gives the PHY 1 ms to start. The board drives that pin."""
        return SimpleNamespace(
            data=SimpleNamespace(
                i=self.ulpi_data_read, o=self.ulpi_data_write, oe=self.ulpi_data_writeEnable
            ),
            dir=SimpleNamespace(i=self.ulpi_dir),
            nxt=SimpleNamespace(i=self.ulpi_nxt),
            stp=SimpleNamespace(o=self.ulpi_stp),
            rst=SimpleNamespace(o=Signal(name="unused_phy_reset")),
        )

    def elaborate(self, platform: object) -> Any:
        m = Module()
        m.domains.usb = domain = ClockDomain()
        m.submodules.luna = device = USBDevice(bus=self._ulpi_bus(), handle_clocking=False)
        link_reset = LinkReset()
        control = device.add_standard_control_endpoint(descriptors(self._serial))
        control.add_request_handler(link_reset)

        commands = CommandEndpoint(
            endpoint_number=usb.COMMAND_ENDPOINT,
            max_packet_size=usb.PACKET_BYTES,
            buffer_size=COMMAND_BUFFER_BYTES,
        )
        replies = ReplyEndpoint(
            endpoint_number=usb.REPLY_ENDPOINT & 0xF, max_packet_size=usb.PACKET_BYTES
        )
        for endpoint in (commands, replies):
            endpoint.reset = link_reset.active
            device.add_endpoint(endpoint)

        m.d.comb += [
            domain.clk.eq(self.clk),
            domain.rst.eq(self.reset),
            device.connect.eq(1),
            link_reset.bus_reset.eq(device.reset_detected),
            self.linkReset.eq(link_reset.active),
            self.highSpeed.eq(device.speed == USBSpeed.HIGH),
            self.commands_valid.eq(commands.stream.valid),
            self.commands_payload.eq(commands.stream.payload),
            commands.stream.ready.eq(self.commands_ready),
            replies.stream.valid.eq(self.replies_valid),
            replies.stream.payload.eq(self.replies_payload_fragment),
            replies.stream.last.eq(self.replies_payload_last),
            self.replies_ready.eq(replies.stream.ready),
        ]
        return m


def main(output: str, serial: str) -> None:
    if not re.fullmatch(SERIAL_PATTERN, serial):
        sys.exit(
            f"SERIAL must be a letter, then letters, digits, - or _, {usb.MAX_SERIAL_BYTES} in all"
            f" at most: '{serial}'"
        )
    # LUNA makes its transmitter as it elaborates, and offers no way to pass another.
    with patch.object(ulpi, "ULPITransmitTranslator", RegisteredTransmitter):
        text = verilog.convert(UsbDevice(serial), name="UsbDevice", emit_src=False)
    Path(output).write_text(text)


if __name__ == "__main__":
    main(*sys.argv[1:])
