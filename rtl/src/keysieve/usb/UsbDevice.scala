package keysieve.usb

import spinal.core._
import spinal.lib._
import spinal.lib.io.TriState

/** The link's side of a ULPI bus, without its clock and reset. */
case class Ulpi() extends Bundle with IMasterSlave {
  val data = TriState(Bits(8 bits))
  val direction = Bool().setPartialName("dir") // Bundle has a `dir` of its own
  val nxt, stp = Bool()

  override def asMaster(): Unit = {
    master(data)
    in(direction, nxt)
    out(stp)
  }
}

/** LUNA's device core, as fpga/usb/usb_device.py exports it. It runs on the PHY's 60 MHz. */
class UsbDevice extends BlackBox {
  val io = new Bundle {
    val clk, reset = in Bool ()
    val ulpi = master(Ulpi())
    val commands = master Stream Bits(8 bits)

    /** `last` ends a transfer, with a short or an empty packet. */
    val replies = slave Stream Fragment(Bits(8 bits))

    /** Registered, and high for half a microsecond after any reset. */
    val linkReset = out Bool ()
    val highSpeed = out Bool ()
  }
  noIoPrefix()
  mapCurrentClockDomain(io.clk, io.reset)
}
