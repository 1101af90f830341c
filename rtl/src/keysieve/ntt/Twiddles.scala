package keysieve.ntt

import spinal.core._
import spinal.lib._

/** Lane l gets twiddle number `first + (l & laneMask)`. Number i is psi^brv(i), or half of its
  * inverse. The table for the largest N begins with that of every smaller one.
  */
class Twiddles(config: NttConfig) extends Component {
  import config.{butterflies, logLanes, maxN, q}

  val io = new Bundle {
    val inverse = in Bool ()
    val first = in UInt (log2Up(maxN) bits)
    val laneMask = in Bits (logLanes + 1 bits)
    val w = out(config.Word)
  }

  private val forward =
    Seq.tabulate(maxN)(i => config.psi.modPow(Integer.reverse(i) >>> (32 - log2Up(maxN)), q))
  private val values = forward ++ forward.map(w => (2 * w).modInverse(q))
  private def packed(row: Seq[BigInt]) =
    row.foldRight(BigInt(0))((w, rest) => rest << config.width | w)

  val rom = Mem(Bits(config.wordWidth bits), 2 * config.words)
  rom.initBigInt(values.grouped(butterflies).map(packed).toSeq)
  val row = RegNext(rom.readSync(io.inverse.asUInt @@ (io.first >> logLanes)))
  val first = Delay(io.first, 2)
  val laneMask = Delay(io.laneMask, 2)

  // For each bit of the lane number that is masked out, both lanes of a pair take the same one.
  val spread = (0 until logLanes).foldLeft(row.asUInt.subdivideIn(butterflies slices)) { (w, bit) =>
    Vec.tabulate(butterflies) { lane =>
      val crosses = !laneMask(bit) && first(bit) =/= Bool((lane >> bit & 1) == 1)
      Mux(crosses, w(lane ^ 1 << bit), w(lane))
    }
  }
  io.w := RegNext(spread)
}

object Twiddles {
  val Latency = 3
}
