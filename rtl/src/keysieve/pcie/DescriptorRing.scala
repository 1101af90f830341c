package keysieve.pcie

import keysieve.spec.{Field, Pcie}
import keysieve.streams.SmallFifo
import spinal.core._
import spinal.lib._

/** As much of a buffer as one request may cover. */
case class Span() extends Bundle {
  val address = UInt(64 bits)
  val bytes = UInt(log2Up(Request.MaxReadBytes + 1) bits)
}

/** Where a ring is, and how far the host has filled it. */
case class RingRegisters() extends Bundle {
  val address = UInt(64 bits)
  val posted = UInt(log2Up(Pcie.RING_ENTRIES) + 1 bits)
}

/** Fetches descriptors from host memory, up to four ahead, and cuts their buffers into spans, one
  * every three cycles.
  */
class DescriptorRing(width: Int, tag: Int) extends Component {
  require(Pcie.Descriptor.bytes == Piece.Bytes)

  val io = new Bundle {
    val registers = in(RingRegisters())
    val requests = master Stream Request()
    val arrivals = in(Arrivals(width))
    val fetching = out(RegInit(False))

    /** A power of two. No span crosses a multiple of it. */
    val limit = in(cloneOf(Span().bytes))
    val spans = master Stream Span()
    val malformed = out Bool ()
  }

  val queue = SmallFifo(Bits(8 * Piece.Bytes bits), 4)

  val fetch = new Area {
    val count = Reg(io.registers.posted) init 0
    private val offset = count.resize(log2Up(Pcie.RING_ENTRIES)) << log2Up(Piece.Bytes)
    val address = (io.registers.address >> widthOf(offset)) @@ offset
    io.requests.valid := count =/= io.registers.posted && !io.fetching && queue.io.push.ready
    io.requests.payload := Request.read(address, U(Piece.Bytes), U(tag))
    when(io.requests.fire) {
      count := count + 1
      io.fetching := True
    }

    val ours = io.arrivals.pieces.map(piece => piece.valid && piece.tag === tag)
    queue.io.push.valid := RegNext(ours.orR) init False
    queue.io.push.payload := RegNext(MuxOH.or(ours, io.arrivals.pieces.map(_.data)))
    io.fetching.clearWhen(io.arrivals.finished.map(read => read.valid && read.payload === tag).orR)
  }

  val cut = new Area {
    val descriptor = queue.io.pop.halfPipe()
    private def field(field: Field) = descriptor.payload(field.lowBit, field.bits bits).asUInt
    private val start = field(Pcie.Descriptor.address)
    private val length = field(Pcie.Descriptor.length)
    val sound = (start | length.resized).takeLow(log2Up(width / 8)) === 0 &&
      length =/= 0 && length <= Pcie.MAX_DESCRIPTOR_LENGTH

    val busy = RegInit(False)
    val address = Reg(UInt(64 bits))
    val remaining = Reg(UInt(log2Up(Pcie.MAX_DESCRIPTOR_LENGTH + 1) bits))
    descriptor.ready := !busy
    when(descriptor.fire) {
      busy := sound
      address := start
      remaining := length.resized
    }
    io.malformed := RegNext(descriptor.fire && !sound) init False

    /** First the room up to the boundary, then the span's size, then the offer. */
    val room = RegNext(io.limit - (address.resized & (io.limit - 1)))
    val roomKnown = RegNext(busy && !io.spans.fire) init False
    val offering = RegInit(False)
    val bytes = Reg(io.limit)
    val last = Reg(Bool())
    when(roomKnown && !offering) {
      offering := True
      last := remaining <= room
      bytes := Mux(remaining <= room, remaining.resize(widthOf(room)), room)
    }

    io.spans.valid := offering
    io.spans.address := address
    io.spans.bytes := bytes
    when(io.spans.fire) {
      offering := False
      busy := !last
      address := address + bytes
      remaining := remaining - bytes
    }
  }
}
