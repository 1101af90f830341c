package keysieve.primitives

import keysieve.primitives.VendorCell.{Description, high, low, zero}
import spinal.core._
import spinal.lib._

/** One hard multiplier with its input, pipeline and output registers. It never stalls. */
object Multiplier {
  val Latency = 3

  def apply(a: UInt, b: UInt, target: Target): UInt = product(a, b, target).asUInt
  def apply(a: UInt, b: SInt, target: Target): SInt = product(a, b, target).asSInt

  private def product(a: UInt, b: BitVector, target: Target): Bits = {
    require(
      widthOf(a) <= target.wideBits && widthOf(b) <= target.narrowBits,
      "too wide to multiply"
    )
    val bits = (target, b) match {
      case (Target.Ecp5, _) => mult18x18d(a, b)
      case (Target.UltraScale, _) => dsp48e2(a, b)
      case (_, b: SInt) => Delay(RegNext(a).intoSInt * RegNext(b), Latency - 1).asBits
      case _ => Delay(RegNext(a) * RegNext(b.asBits.asUInt), Latency - 1).asBits
    }
    bits.resize(widthOf(a) + widthOf(b))
  }

  private def mult18x18d(a: UInt, b: BitVector): Bits = {
    val cell = Description(
      "MULT18X18D",
      Seq("INPUTA", "INPUTB", "PIPELINE", "OUTPUT").map(stage => s"REG_${stage}_CLK" -> "CLK0"),
      Seq("CLK0"),
      Seq(
        ("A", 18, a.asBits),
        ("B", 18, b.resize(18).asBits),
        ("SIGNEDB", 1, Bool(b.isInstanceOf[SInt]).asBits)
      ) ++ zero("C" -> 18) ++ high("CE0") ++ low("RST0", "SIGNEDA", "SOURCEA", "SOURCEB"),
      Seq("P" -> 36)
    )
    VendorCell(Target.Ecp5, cell)("P")
  }

  private def dsp48e2(a: UInt, b: BitVector): Bits = {
    val used = Seq("A", "B", "ACASC", "BCASC", "M", "P")
    val unused = Seq("AD", "C", "D", "INMODE", "OPMODE", "ALUMODE", "CARRYIN", "CARRYINSEL")
    val enables = Seq("A1", "B1", "AD", "C", "D", "INMODE", "CTRL", "ALUMODE", "CARRYIN")
    val resets = Seq("A", "B", "C", "D", "M", "P", "INMODE", "CTRL", "ALUMODE", "ALLCARRYIN")
    val cell = Description(
      "DSP48E2",
      used.map(_ + "REG" -> 1) ++ unused.map(_ + "REG" -> 0),
      Seq("CLK"),
      Seq(("A", 30, a.asBits), ("B", 18, b.resize(18).asBits), ("OPMODE", 9, B"0101")) ++ // P = A B
        zero("C" -> 48, "D" -> 27, "INMODE" -> 5, "ALUMODE" -> 4, "CARRYINSEL" -> 3) ++
        high("CEA2", "CEB2", "CEM", "CEP") ++
        low("CARRYIN" +: (enables.map("CE" + _) ++ resets.map("RST" + _)): _*),
      Seq("P" -> 48)
    )
    VendorCell(Target.UltraScale, cell)("P")
  }
}
