package keysieve.search

import keysieve.confirm.{Confirm, ConfirmConfig, Verdict}
import keysieve.engines.EnginePort
import keysieve.peks._
import keysieve.primitives.RamUse
import keysieve.sieve.{Sieve, SieveConfig}
import keysieve.streams.SmallFifo
import spinal.core._
import spinal.lib._

/** One test, by the positions of its ciphertext and its trapdoor. */
case class Pair(config: SieveConfig) extends Bundle {
  val ciphertext = UInt(TestPipeline.CountWidth bits)
  val trapdoor = config.TrapdoorIndex
}

/** Sieve, then Confirm. A copy of each ciphertext waits for as long as the sieve keeps its slot, and
  * the slot is not freed until its survivors have been handed on. So a run of matches slows the
  * input, and none is dropped.
  */
class TestPipeline(config: SieveConfig, confirmConfig: ConfirmConfig) extends Component {
  val io = new Bundle {
    val set = in(config.SetIndex)
    val exact = in Bool ()
    val forgetTrapdoors = in Bool ()
    val trapdoors = slave Stream Bits(config.inputWidth bits)
    val trapdoorCount = out(config.TrapdoorCount)

    /** Before a run of ciphertexts: numbers them from zero. */
    val restart = in Bool ()
    val ciphertexts = slave Stream Bits(config.inputWidth bits)

    /** The ciphertexts that have left the sieve, and a pulse for each. */
    val sieved = out(Reg(UInt(TestPipeline.CountWidth bits))) init 0
    val finishing = out Bool ()
    val probes = out UInt (log2Up(config.engines + 1) bits)

    /** The oldest test in Confirm. It leaves with the last word of its verdict. */
    val confirming = master Flow Pair(config)
    val verdict = master Stream Fragment(Verdict())
    val engines = master(EnginePort(confirmConfig.ntt, confirmConfig.lanes))
  }

  val filter = if (config.sieved) new Sieve(config) else new Exhaustive(config)
  filter.io.set := io.set
  filter.io.exact := io.exact
  filter.io.clear := io.forgetTrapdoors
  filter.io.trapdoors << io.trapdoors
  io.trapdoorCount := filter.io.trapdoorCount
  io.probes := filter.io.probes

  private val endsInMidWord = 8 * config.sets.head.ciphertextBytes % config.inputWidth != 0
  val aligner = endsInMidWord generate new Aligner(config)
  if (endsInMidWord) {
    aligner.io.set := io.set
    aligner.io.restart := io.restart
    aligner.io.input << io.ciphertexts
  }
  filter.io.ciphertexts << (if (endsInMidWord) aligner.io.output else io.ciphertexts)

  private val maxWords = config.sets.map(config.ciphertextWords).max
  val backlog =
    new RecordStore(config.inputWidth, config.slots, maxWords, config.target, RamUse.Bulk)
  backlog.io.lastWord := RegNext(config.sets.select(io.set)(config.ciphertextWords(_) - 1))
  backlog.io.rewind := False
  backlog.io.words << filter.io.ciphertexts.asFlow.takeWhen(filter.io.ciphertexts.ready)

  val confirm = new Confirm(confirmConfig)
  confirm.io.tests.set := io.set
  confirm.io.tests.trapdoor << filter.io.recalled
  confirm.io.tests.ciphertext << narrowed(backlog.io.record).pipelined(StreamPipe.FULL)
  io.engines <> confirm.io.engines

  private def narrowed(record: Stream[Fragment[Bits]]): Stream[Bits] =
    if (config.inputWidth == 64) record.toStreamOfFragment
    else {
      val parts = config.inputWidth / 64
      val partsInLast = (config.sets.head.ciphertextBytes / 8 - 1) % parts + 1
      val output = Stream(Bits(64 bits))
      val part = Counter(parts, output.fire)
      output.valid := record.valid
      output.payload := record.fragment.subdivideIn(parts slices)(part)
      record.ready := output.ready && part === Mux(record.last, U(partsInLast - 1), U(parts - 1))
      when(record.fire)(part.clear())
      output
    }

  case class Survivor() extends Bundle {
    val pair = Pair(config)
    val slot = config.Slot
    val reuse = Bool()
  }

  val dispatch = new Area {
    val result = filter.io.results
    val oldest = Counter(config.slots, io.finishing)

    /** Each of the NTT engine's two workspaces keeps the transform of its last trapdoor. */
    val lastTrapdoors = Vec.fill(2)(Reg(Flow(config.TrapdoorIndex)))
    val survivor = Stream(Survivor())
    survivor.valid.setAsReg() init False
    survivor.payload.setAsReg()
    survivor.valid.clearWhen(survivor.ready)
    result.ready := !survivor.valid
    io.finishing := result.fire && result.finished

    when(result.fire && !result.finished) {
      survivor.valid := True
      survivor.pair.ciphertext := io.sieved + result.ahead
      survivor.pair.trapdoor := result.trapdoor
      survivor.slot := oldest.value + result.ahead
      survivor.reuse := lastTrapdoors(1).valid && lastTrapdoors(1).payload === result.trapdoor
      lastTrapdoors(1) := lastTrapdoors(0)
      lastTrapdoors(0).push(result.trapdoor)
    }
    when(io.finishing)(io.sieved := io.sieved + 1)
    when(io.restart) {
      io.sieved := 0
      lastTrapdoors.foreach(_.valid := False)
    }

    val Seq(toJob, toBacklog, toRecall, toQueue) = StreamFork(survivor, 4).toSeq
    confirm.io.tests.job << toJob.map(_.reuse).halfPipe()
    backlog.io.request << toBacklog.map(_.slot)
    filter.io.recall << toRecall.throwWhen(survivor.reuse).map(_.pair.trapdoor).halfPipe()

    val pending = SmallFifo(Pair(config), 4)
    pending.io.push << toQueue.map(_.pair)
  }

  io.verdict << confirm.io.tests.verdict.halfPipe()
  io.confirming << dispatch.pending.io.pop.asFlow
  dispatch.pending.io.pop.ready := RegNext(io.verdict.lastFire, init = False)
}

object TestPipeline {

  /** Enough for the ciphertexts of any one command. */
  val CountWidth = 22
}
