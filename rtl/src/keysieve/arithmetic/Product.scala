package keysieve.arithmetic

import keysieve.arithmetic.ShiftAdd.Term
import keysieve.primitives.{Multiplier, Target}
import spinal.core._
import spinal.lib._

/** Pipelined products of any two numbers of up to 32 bits. */
object Product {
  val Latency: Int = Multiplier.Latency + 2

  /** A tile of no more partial-product bits than this is not worth a hard multiplier. */
  private val SmallTile = 72

  /** In at most four tiles. */
  def apply(a: UInt, b: UInt, target: Target): UInt = {
    val tiles = for {
      (x, i) <- a.subdivideIn(target.wideBits.min(widthOf(a)) bits, strict = false).zipWithIndex
      (y, j) <- b.subdivideIn(target.narrowBits.min(widthOf(b)) bits, strict = false).zipWithIndex
    } yield {
      val small = widthOf(x) * widthOf(y) <= SmallTile
      val tile = if (small) inLuts(x, y, widthOf(x) + widthOf(y)) else Multiplier(x, y, target)
      Term(tile << (i * target.wideBits + j * target.narrowBits))
    }
    val total = ShiftAdd.sum(tiles.toSeq, widthOf(a) + widthOf(b))
    Delay(total, Latency - Multiplier.Latency - ShiftAdd.latency(tiles.size))
  }

  /** a b modulo 2^width, with the latency of a hard multiplier. One factor has at most 8 bits. */
  def inLuts(a: UInt, b: UInt, width: Int): UInt = {
    val Seq(short, long) = Seq(a, b).sortBy(widthOf(_))
    val rows = short.asBools.zipWithIndex.map { case (bit, i) => Term(long.andMask(bit) << i) }
    Delay(ShiftAdd.sum(rows.toSeq, width), Multiplier.Latency - ShiftAdd.latency(rows.size))
  }
}
