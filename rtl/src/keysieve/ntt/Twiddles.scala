package keysieve.ntt

import keysieve.primitives.{Ram, Rom}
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

  private val rows = values.grouped(butterflies).map(packed).toSeq
  val row = Rom(rows, config.wordWidth, config.target)(io.inverse.asUInt @@ (io.first >> logLanes))
  val first = Delay(io.first, Ram.Latency)
  val laneMask = Delay(io.laneMask, Ram.Latency)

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
  val Latency: Int = Ram.Latency + 1
}
