package keysieve.primitives

import keysieve.primitives.VendorCell.{Description, high, low, zero}
import spinal.core._
import spinal.lib._

/** An UltraScale+ block RAM with its output register. Port A reads and port B writes.
  *
  * The top ninth of a word lies in the parity bits. At 72 bits, each port borrows the other's data
  * pins.
  */
private object Ramb36e2 {

  /** The greatest width that has this depth. */
  def widthFor(depth: Int): Option[Int] = Seq(72, 36, 18, 9).find(36 * 1024 / _ >= depth)

  /** Gives the word that was read. `contents` are the first words at power-on. */
  def apply(
      width: Int,
      readAddress: UInt,
      write: Flow[RamWrite],
      contents: Seq[BigInt] = Nil
  ): Bits = {
    val parityWidth = width / 9
    val plainWidth = width - parityWidth
    val (plain, parity) = (write.data.resize(plainWidth), write.data.resize(width) >> plainWidth)
    def aligned(address: UInt) = (address << log2Up(plainWidth)).asBits
    def forPortB(bits: Bits) = if (width == 72) bits.takeHigh(widthOf(bits) / 2) else bits

    /** Bits `from` to `from + bits` of every word, end to end, 256 to a parameter. */
    def initial(name: String, from: Int, bits: Int) =
      for ((words, index) <- contents.grouped(256 / bits).zipWithIndex) yield {
        val fields = words.map(word => word >> from & (BigInt(1) << bits) - 1)
        val value = fields.reduceRight((field, rest) => rest << bits | field)
        f"${name}_$index%02X" -> VerilogValues(f"256'h$value%064x")
      }

    val cell = Description(
      "RAMB36E2",
      Seq(
        "READ_WIDTH_A" -> width,
        "WRITE_WIDTH_B" -> width,
        "DOA_REG" -> 1,
        "DOB_REG" -> 1,
        "CLOCK_DOMAINS" -> "COMMON"
      ) ++ initial("INIT", 0, plainWidth) ++ initial("INITP", plainWidth, parityWidth),
      Seq("CLKARDCLK", "CLKBWRCLK"),
      Seq(
        ("ADDRARDADDR", 15, aligned(readAddress)),
        ("ADDRBWRADDR", 15, aligned(write.address)),
        ("DINADIN", 32, plain),
        ("DINBDIN", 32, forPortB(plain)),
        ("DINPADINP", 4, parity),
        ("DINPBDINP", 4, forPortB(parity)),
        ("ENBWREN", 1, write.valid.asBits),
        ("WEBWE", 8, if (width == 72) B"xff" else B"x0f")
      ) ++ zero("WEA" -> 4) ++ high("ENARDEN", "ADDRENA", "ADDRENB", "REGCEAREGCE", "REGCEB") ++
        low("RSTRAMARSTRAM", "RSTRAMB", "RSTREGARSTREG", "RSTREGB", "SLEEP"),
      Seq("DOUTADOUT" -> 32, "DOUTBDOUT" -> 32, "DOUTPADOUTP" -> 4, "DOUTPBDOUTP" -> 4)
    )
    val outputs = VendorCell(Target.UltraScale, cell)
    (outputs("DOUTPBDOUTP") ## outputs("DOUTPADOUTP")).resize(parityWidth) ##
      (outputs("DOUTBDOUT") ## outputs("DOUTADOUT")).resize(plainWidth)
  }
}
