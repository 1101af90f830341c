package keysieve.ternary

import keysieve.primitives.Target
import spinal.core._

/** @param lanes     coefficients added in a cycle
  * @param width     bits of a coefficient; any smaller power-of-two modulus is the low bits
  * @param maxN      the largest ring
  * @param maxWeight the longest list of terms
  */
case class TernaryConfig(lanes: Int, width: Int, maxN: Int, maxWeight: Int, target: Target) {
  require(lanes >= 2 && isPow2(lanes), "LANES must be a power of two, at least 2")
  require(width >= 1 && width <= 32, "WIDTH must be from 1 to 32 bits")
  require(maxN >= 2 * lanes && isPow2(maxN), "N must be a power of two, at least twice the lanes")
  require(maxWeight >= 2 && isPow2(maxWeight), "WEIGHT must be a power of two, at least 2")

  val laneBits: Int = log2Up(lanes)
  val maxRows: Int = maxN / lanes
  val rowBits: Int = log2Up(maxRows)

  def coefficient: UInt = UInt(width bits)
  def row: Vec[UInt] = Vec.fill(lanes)(coefficient)
}

/** One product, in the ring of 2^logN coefficients, with 1 to maxWeight terms. */
case class TernaryJob(config: TernaryConfig) extends Bundle {
  val logN = UInt(log2Up(log2Up(config.maxN) + 1) bits)
  val weight = UInt(log2Up(config.maxWeight + 1) bits)
}

/** Plus or minus x^position. */
case class Term(maxN: Int) extends Bundle {
  val position = UInt(log2Up(maxN) bits)
  val negative = Bool()
}
