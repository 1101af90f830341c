package keysieve.fabric

import spinal.core._

/** Counts off the words that hold a length in bytes. Both flags come straight from registers. */
class WordCountdown(wordBytes: Int) extends Area {
  private val bytesLeft = Reg(UInt(CommandPort.LengthWidth bits))

  /** No word is left. */
  val done: Bool = RegInit(True)

  /** The next word is the last; meaningless once done. */
  val last: Bool = Reg(Bool())

  def load(length: UInt): Unit = {
    bytesLeft := length
    done := length === 0
    last := length <= wordBytes
  }

  def step(): Unit = {
    bytesLeft := bytesLeft - wordBytes
    done := last
    last := bytesLeft <= 2 * wordBytes
  }
}
