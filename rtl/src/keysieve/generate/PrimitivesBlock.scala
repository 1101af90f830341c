package keysieve.generate

import keysieve.primitives._
import spinal.core._
import spinal.lib._

/** The hard blocks side by side, so that a bench can hold every target to the same behaviour. */
class Primitives(width: Int, depth: Int, target: Target, use: RamUse) extends Component {
  private val operandWidth = target.narrowBits.min(18)

  val io = new Bundle {
    val a, b = in UInt (operandWidth bits)
    val unsignedProduct = out UInt (2 * operandWidth bits)
    val signedProduct = out SInt (2 * operandWidth bits)
    val write = slave Flow RamWrite(width, depth)
    val readAddress = in UInt (log2Up(depth) bits)
    val readData = out Bits (width bits)
  }

  ClockDomain.current.readResetWire // so that the port is there, though vendor cells have no use for it

  io.unsignedProduct := Multiplier(io.a, io.b, target)
  io.signedProduct := Multiplier(io.a, io.b.asSInt, target)

  val ram = new Ram(width, depth, target, use)
  ram.io.write << io.write
  ram.io.readAddress := io.readAddress
  io.readData := ram.io.readData
}

object PrimitivesBlock extends Block {
  def build(parameters: Parameters): Component =
    new Primitives(
      parameters.int("WIDTH", 48),
      parameters.int("DEPTH", 512),
      parameters.target,
      if (parameters.int("BULK", 0) == 1) RamUse.Bulk else RamUse.Ordinary
    )

  def describe(parameters: Parameters): String =
    s"""Two multipliers and a block RAM, none of which stalls.
       |
       |unsignedProduct  a b, ${Multiplier.Latency} cycles later
       |signedProduct    the same, with b signed
       |readData         the word at readAddress, ${Ram.Latency} cycles later""".stripMargin
}
