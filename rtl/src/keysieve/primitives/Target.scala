package keysieve.primitives

/** Whose hard blocks a design uses. Every target has the same behaviour and latency.
  *
  * One hard multiplier takes unsigned operands of `wideBits` and `narrowBits`.
  */
sealed abstract class Target(val name: String, val wideBits: Int, val narrowBits: Int)

object Target {

  /** Plain Verilog, for simulation and for tools that tile and pack the hard blocks themselves. */
  case object Portable extends Target("portable", 32, 32)

  /** Plain Verilog, with products cut to the size of AMD's DSP48E1. */
  case object Series7 extends Target("xc7", 24, 17)

  // Yosys infers the cells of these two families, but leaves their registers unused.
  case object Ecp5 extends Target("ecp5", 18, 18)
  case object UltraScale extends Target("ultrascale", 26, 17)

  val all: Seq[Target] = Seq(Portable, Series7, Ecp5, UltraScale)
}
