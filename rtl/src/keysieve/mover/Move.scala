package keysieve.mover

import keysieve.spec.Control
import keysieve.spec.Control.End
import spinal.core._
import spinal.lib._

/** Where a value lies in a word: `size` bits, from bit `shift` up. */
case class BitField() extends Bundle {
  val size = UInt(End.SHIFT - End.BITS bits)
  val shift = UInt(End.ADDRESS - End.SHIFT bits)

  /** Two cycles late. */
  def mask: Bits = RegNext(Word.from(shift) & ~Word.from(RegNext(shift +^ size)))
}

/** A move's source, operation or sink, in the order of the register's bits. */
case class MoveEnd() extends Bundle {
  val unit = UInt(End.STRIDED - End.UNIT bits)
  val strided = Bool()
  val field = BitField()
  val address = Move.Address

  /** Decoded into a register, since it steers a whole word. */
  def is(units: Int*): Bool = RegNext(units.map(unit === _).orR)
}

/** One move, as the firmware describes it. It holds still from before the move until its end. */
case class Move() extends Bundle {
  val source, operation, sink = MoveEnd()
  val first, step = Word()
  val span, stride = Move.Address
  val count = UInt(Word.Width bits)
}

object Move {
  def Address: UInt = UInt(log2Up(Control.MEMORY_WORDS) bits)
}

object Word {
  val Width = 32

  def apply(): Bits = Bits(Width bits)

  /** Ones from bit `low` up. */
  def from(low: UInt): Bits = B(Width bits, default -> True) |<< low
}
