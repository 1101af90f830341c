package keysieve.mover

import keysieve.streams.Packets
import spinal.core._
import spinal.lib._

/** Rounds each value to its field and packs the fields into words. Reset it before each move. */
class Packer extends Component {
  val io = new Bundle {
    val field = in(BitField())
    val values = slave Stream Fragment(Word())
    val words = master Stream Fragment(Word())
  }

  /** A field rotated to its place. Its bits outside `thisWord` belong to the next word. */
  case class Placed() extends Bundle {
    val word = Word()
    val thisWord = Word()
    val fills = Bool()
  }

  val mask = io.field.mask
  val half = RegNext(UIntToOh(io.field.shift) |>> 1)
  val rounded = io.values
    .carrying((io.values.fragment.asUInt + half.asUInt).asBits & mask)
    .pipelined(StreamPipe.FULL)

  val placed = new Area {
    val start = Reg(UInt(5 bits)) init 0
    val rotation = Reg(UInt(5 bits)) init 0
    val next = start +^ io.field.size
    // The first value is several cycles behind the end of the reset.
    rotation := Mux(rounded.fire, next.resize(5), start) - io.field.shift
    when(rounded.fire)(start := next.resized)

    val field = Placed()
    field.word := rounded.fragment.rotateLeft(rotation)
    field.thisWord := Word.from(start)
    field.fills := next >= Word.Width
    val stream = rounded.carrying(field).m2sPipe()
  }.stream

  val partial = Reg(Word()) init 0
  val thisWord = placed.thisWord
  val joined = partial | (placed.word & thisWord)
  when(placed.fire)(partial := Mux(placed.fills, placed.word & ~thisWord, joined))
  io.words << placed.carrying(joined).takeWhen(placed.fills).s2mPipe().m2sPipe()
}
