package keysieve.shake

import spinal.core._
import spinal.lib._

/** Starts one message. */
case class ShakeCommand() extends Bundle {
  val shake256 = Bool()

  /** 64-bit words to squeeze. Zero squeezes until reset. */
  val digestWords = UInt(16 bits)
}

/** Eight bytes of a message, the first in the low bits. */
case class MessageWord() extends Bundle {
  val data = Bits(64 bits)
  val last = Bool()

  /** How many bytes of the last word count: 0 to 8. Other words are whole. */
  val bytes = UInt(4 bits)
}

case class ShakePort() extends Bundle with IMasterSlave {
  val command = Stream(ShakeCommand())
  val message = Stream(MessageWord())
  val digest = Stream(Fragment(Bits(64 bits)))

  override def asMaster(): Unit = {
    master(command, message)
    slave(digest)
  }
}

object Sponge {
  val MaxRateWords = 21

  def rateWords(shake256: Boolean): Int = if (shake256) 17 else MaxRateWords

  /** Whether a one-hot position is that of the rate's last word. */
  def endsRate(position: Bits, shake256: Bool): Bool =
    Mux(shake256, position(rateWords(true) - 1), position(rateWords(false) - 1))
}
