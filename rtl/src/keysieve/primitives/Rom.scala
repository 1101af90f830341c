package keysieve.primitives

import spinal.core._
import spinal.lib._

/** A table in block RAM, read `Ram.Latency` cycles after its address. */
object Rom {
  def apply(words: Seq[BigInt], width: Int, target: Target)(address: UInt): Bits =
    (target, Ramb36e2.widthFor(words.size)) match {
      case (Target.UltraScale, Some(cellWidth)) =>
        val never = Flow(RamWrite(cellWidth, words.size)).getZero
        val cells =
          for (low <- 0 until width by cellWidth)
            yield Ramb36e2(cellWidth, address, never, words.map(_ >> low))
        Cat(cells).resize(width)
      case _ =>
        val rom = Mem(Bits(width bits), words.size).initBigInt(words).setName("rom")
        RegNext(rom.readSync(address))
    }
}
