package keysieve.arithmetic

import keysieve.arithmetic.ShiftAdd.Term
import spinal.core._
import spinal.lib._

/** Division of an `inputWidth`-bit number by the constant q, one a cycle, in shifts and adds.
  *
  * The estimate is at most x / q and short of it by less than 1: by a quarter for the dropped low
  * bits of x, a quarter for the rounded reciprocal, and a half for the truncated terms. So one
  * correction is enough. A q with few signed digits, such as 2^24 - 2^14 + 1, is the cheapest.
  */
case class Barrett(q: Int, inputWidth: Int) {
  private val width = log2Up(q)
  private val dropped = (width - 3).max(0)
  private val reciprocal = ShiftAdd.digits((BigInt(1) << (inputWidth + 2)) / q)
  private val guard = log2Up(reciprocal.size) + 1
  private val estimateWidth = (inputWidth - width).max(width) + 1

  private val estimateLatency = ShiftAdd.latency(reciprocal.size)
  private val restLatency = ShiftAdd.latency(1 + ShiftAdd.digits(q).size)
  val latency: Int = estimateLatency + restLatency + 1

  def remainder(x: UInt): UInt = {
    val rest = restOf(x, estimateOf(x))
    val excess = rest -^ q
    RegNext(Mux(excess.msb, rest.resize(width), excess.resize(width)))
  }

  def quotient(x: UInt): UInt = {
    val estimate = estimateOf(x)
    Delay(estimate, restLatency + 1) + RegNext(restOf(x, estimate) >= q).asUInt
  }

  private def estimateOf(x: UInt): UInt = {
    val sumWidth = estimateWidth + guard
    val terms = reciprocal.map { digit =>
      val scaled = (x >> dropped << (digit.position + guard)) >> (inputWidth + 2 - dropped).min {
        widthOf(x) - dropped + digit.position + guard
      }
      // The complement, -v - 1, errs downwards as truncation does.
      Term(if (digit.negative) ~scaled.resize(sumWidth) else scaled)
    }
    ShiftAdd.sum(terms, sumWidth) >> guard
  }

  /** In [0, 2q). */
  private def restOf(x: UInt, estimate: UInt): UInt = {
    val taken = ShiftAdd.multiples(estimate, q).map(term => term.copy(negative = !term.negative))
    ShiftAdd.sum(Term(Delay(x.resize(width + 1), estimateLatency)) +: taken, width + 1)
  }
}
