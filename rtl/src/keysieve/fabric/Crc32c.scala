package keysieve.fabric

import keysieve.spec.Protocol
import spinal.core._

/** A running CRC-32C that takes one little-endian word a cycle. */
class Crc32c(wordWidth: Int) extends Area {
  private val state = Reg(Bits(32 bits)) init Crc32c.Empty

  /** The checksum of the words absorbed up to the previous cycle. */
  val value: Bits = ~state

  def restart(): Unit = state := Crc32c.Empty

  def absorb(word: Bits): Unit = {
    val mixed = word ^ state.resize(wordWidth)
    state := Cat(Crc32c.parityMasks(wordWidth).map(mask => (mixed & B(mask, wordWidth bits)).xorR))
  }
}

object Crc32c {
  private val Empty = 0xffffffffL

  /** The CRC is linear: state bit i is the parity of the input bits that mask i selects. */
  private def parityMasks(wordWidth: Int): Seq[BigInt] = {
    def shift(state: Long) = (state >>> 1) ^ (if ((state & 1) != 0) Protocol.CRC_POLYNOMIAL else 0L)
    val effectOfBit = Seq.iterate(shift(1L), wordWidth)(shift).reverse
    Seq.tabulate(32) { stateBit =>
      effectOfBit.zipWithIndex.collect {
        case (effect, bit) if (effect >> stateBit & 1) != 0 => BigInt(1) << bit
      }.sum
    }
  }
}
