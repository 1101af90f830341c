package keysieve.usb

import keysieve.spec.{Protocol, Usb}
import spinal.core._
import spinal.lib._

/** Carries the core's words over USB. Its own clock domain is the PHY's.
  *
  * Packet boundaries mean nothing in either direction. A link reset empties both directions, and
  * reaches the core's side of each queue a few cycles after the USB side, on both of its edges.
  * What crosses in between is discarded by the side that is reset later.
  */
class UsbLink extends Component {
  private val CrossingDepth = 16 // one LUT RAM deep

  val io = new Bundle {
    val ulpi = master(Ulpi())
    val highSpeed = out Bool ()

    /** The rest is synchronous to this clock. */
    val coreClock = in Bool ()
    val coreReset = out Bool ()
    val commands = master Stream Bits(8 * Usb.WORD_BYTES bits)
    val replies = slave Stream Fragment(Bits(8 * Protocol.REPLY_WORD_BYTES bits))
  }

  val device = new UsbDevice
  io.ulpi <> device.io.ulpi
  io.highSpeed := RegNext(device.io.highSpeed)

  val usbSide = ClockDomain.current.copy(reset = device.io.linkReset)

  // These start high, so the core is in reset from configuration until the PHY's clock runs.
  val resetCrossing = new ClockingArea(ClockDomain(io.coreClock, config = Boot.config)) {
    val synchronised = BufferCC(device.io.linkReset, init = True)
    io.coreReset := RegNext(synchronised) init True
  }
  val coreSide = ClockDomain.current.copy(clock = io.coreClock, reset = io.coreReset)

  private def crossing[T <: Data](payload: T, from: ClockDomain, to: ClockDomain) =
    new StreamFifoCC(cloneOf(payload), CrossingDepth, from, to, withPopBufferedReset = false)
  val commandQueue = crossing(io.commands.payload, usbSide, coreSide)
  val replyQueue = crossing(io.replies.payload, coreSide, usbSide)

  val core = new ClockingArea(coreSide) {
    io.commands << commandQueue.io.pop.halfPipe()
    replyQueue.io.push << io.replies.halfPipe()
  }

  val usb = new ClockingArea(usbSide) {
    StreamWidthAdapter(device.io.commands.m2sPipe(), commandQueue.io.push)

    // A transfer ends only at a frame that has no other close behind it. So a burst of matches
    // fills whole packets, and a lone reply leaves at once.
    val word = replyQueue.io.pop.m2sPipe()
    val index = Counter(Protocol.REPLY_WORD_BYTES)
    val bytes = cloneOf(device.io.replies)
    bytes.valid := word.valid
    bytes.fragment := word.fragment.subdivideIn(8 bits)(index)
    bytes.last := word.last && index.willOverflowIfInc && !replyQueue.io.pop.valid
    when(bytes.fire)(index.increment())
    word.ready := bytes.ready && index.willOverflowIfInc
    device.io.replies << bytes.m2sPipe()
  }
}

/** Registers that take their first value from the bitstream, and have no reset. */
object Boot {
  val config: ClockDomainConfig = ClockDomainConfig(resetKind = BOOT)
}
