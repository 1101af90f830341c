package keysieve.arithmetic

import spinal.core._

/** Pipelined sums, and products with a constant made of them. None takes a hard multiplier. */
object ShiftAdd {
  case class Digit(position: Int, negative: Boolean)
  case class Term(value: UInt, negative: Boolean = false)

  /** The fewest signed powers of two that add up to a constant, the largest first. */
  def digits(constant: BigInt): Seq[Digit] = {
    val (half, threeHalves) = (constant >> 1, constant + (constant >> 1))
    val nonzero = half ^ threeHalves
    (nonzero.bitLength to 0 by -1).filter(nonzero.testBit).map(i => Digit(i, half.testBit(i)))
  }

  def multiples(x: UInt, constant: BigInt): Seq[Term] =
    digits(constant).map(digit => Term(x << digit.position, digit.negative))

  def latency(terms: Int): Int = log2Up(terms)

  /** Modulo 2^width, with one adder between registers. The first term must be positive. */
  def sum(terms: Seq[Term], width: Int): UInt = terms match {
    case Seq(only) => only.value.resize(width)
    case _ =>
      val pairs = terms.grouped(2).map { pair =>
        val values = pair.map(_.value.resize(width))
        val agree = pair.head.negative == pair.last.negative
        Term(RegNext(if (agree) values.reduce(_ + _) else values.reduce(_ - _)), pair.head.negative)
      }
      sum(pairs.toSeq, width)
  }
}
