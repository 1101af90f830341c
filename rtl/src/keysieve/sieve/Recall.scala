package keysieve.sieve

import keysieve.sieve.SieveConfig._
import keysieve.streams.CreditBuffer
import spinal.core._
import spinal.lib._

/** Where one coefficient of a trapdoor is: `lane` is the lane of A that meets it. */
case class RecallRead(config: SieveConfig) extends Bundle {
  val engine = config.EngineIndex
  val row = config.TrapdoorRow
  val lane = UInt(log2Up(Lanes) bits)
}

/** Reads a trapdoor back out of its engine, a coefficient a cycle, for Confirm.
  *
  * A second copy of the trapdoors would double their block RAM, and a multiplexer over each
  * 1,025-bit row would add to the sieve's densest wiring. But the lanes are a multiplexer already:
  * a row of t times a unit vector is one coefficient. So the ciphertext buffer keeps 64 unit rows,
  * and a recall borrows N cycles from the engines.
  */
class Recall(config: SieveConfig) extends Component {
  val io = new Bundle {
    val set = in(config.SetIndex)
    val trapdoor = slave Stream config.TrapdoorIndex
    val reads = master Flow RecallRead(config)
    val returned = slave Flow SInt(TWidth + 1 bits)
    val coefficients = master Stream SInt(TWidth bits)
  }

  private val indexWidth = log2Up(config.maxRows * Lanes)
  val lastIndex = RegNext(config.bySet(io.set, indexWidth)(set => U(set.n - 1)))

  private val depth =
    1 << log2Up(Engine.Latency + log2Up(config.engines) + Branch.addedLatency(config) + 8)
  val buffer = new CreditBuffer(SInt(TWidth + 1 bits), depth)
  buffer.io.returned << io.returned

  val request = new Area {
    val trapdoor = io.trapdoor.halfPipe()

    /** Coefficient i is stored at position i - 1 modulo N. */
    val position = Reg(UInt(indexWidth bits)) init ((1 << indexWidth) - 1)
    val stored = position & lastIndex
    val last = stored === lastIndex - 1
    val read = Flow(RecallRead(config))
    read.valid := trapdoor.valid && buffer.io.room
    buffer.io.issued := read.valid
    io.reads << read.stage()
    when(read.valid)(position := position + 1)
    trapdoor.ready := buffer.io.room && last
    when(trapdoor.fire)(position.setAll())

    read.engine := trapdoor.payload.resized
    read.row := config.firstRowOf(io.set, trapdoor.payload >> log2Up(config.engines)) |
      (stored >> log2Up(Lanes)).resized
    read.lane := ~position.resize(log2Up(Lanes))
  }

  val answer = new Area {
    val index = Reg(UInt(indexWidth bits)) init 0
    val stored = buffer.io.answers
    when(stored.fire)(index := (index + 1) & lastIndex)
    io.coefficients << stored
      .map(t => Mux(index === 0, -t, t).resize(TWidth))
      .pipelined(StreamPipe.FULL)
  }
}
