package keysieve.shake

import spinal.core._
import spinal.lib._

/** The rate's worth of a padded message, then zeros. */
case class Block() extends Bundle {
  val words = Vec(Bits(64 bits), Sponge.MaxRateWords)
  val last = Bool()
  val command = ShakeCommand()
}

/** Gathers a message into padded blocks. A block takes 21 cycles at either rate, so the next is
  * ready before the permutation ends. While no message is open, it writes zeros over the old one.
  */
class Padder extends Component {
  val io = new Bundle {
    val command = slave Stream ShakeCommand()
    val message = slave Stream MessageWord()
    val block = master Stream Block()
  }

  /** A word with the domain byte in place; `ends` if that byte is in it. */
  case class Padded() extends Bundle {
    val data = Bits(64 bits)
    val ends = Bool()
  }

  val words = new Area {
    val owesDomain = RegInit(False)
    val count = Mux(owesDomain, U(0), Mux(io.message.last, io.message.bytes, U(8)))
    val padded = Stream(Padded())
    padded.valid := io.message.valid || owesDomain
    padded.ends := count < 8
    padded.data := Cat(io.message.data.subdivideIn(8 bits).zipWithIndex.map { case (byte, i) =>
      byte.andMask(count > i) | B"x1f".andMask(count === i)
    })
    io.message.ready := padded.ready && !owesDomain
    when(padded.fire)(owesDomain := io.message.last && !padded.ends)
    val stream = padded.pipelined(StreamPipe.FULL)
  }.stream

  val open, ended, beyondRate, full = RegInit(False)
  val position = Reg(Bits(Sponge.MaxRateWords bits)) init 1
  val command = RegNextWhen(io.command.payload, io.command.fire)
  io.command.ready := !open && !full
  open.setWhen(io.command.fire)

  val takesWord = !ended && !beyondRate
  val advance = open && !full && (words.valid || !takesWord)
  val endsRate = Sponge.endsRate(position, command.shake256)
  val endsHere = ended || takesWord && words.ends
  words.ready := open && !full && takesWord

  when(advance) {
    position := position.rotateLeft(1)
    ended := endsHere
    beyondRate.setWhen(endsRate)
    when(position.msb) {
      full := True
      beyondRate := False
    }
  }
  when(io.block.fire) {
    full := False
    ended := False
    open := !ended
  }

  // A register stands before the wide buffer. Its last word arrives as the block is taken.
  val word = RegNext(
    (words.data.andMask(takesWord) | (endsRate && endsHere).asBits << 63).andMask(open)
  )
  val enables = RegNext(position.andMask(advance).orMask(!open))
  for ((stored, enable) <- io.block.words.zip(enables.asBools)) stored := RegNextWhen(word, enable)
  io.block.valid := full
  io.block.last := ended
  io.block.command := command
}
