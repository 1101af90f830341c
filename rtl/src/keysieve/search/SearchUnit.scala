package keysieve.search

import keysieve.confirm.ConfirmConfig
import keysieve.engines.EnginePort
import keysieve.fabric.{CommandPort, Reply}
import keysieve.peks._
import keysieve.sieve.SieveConfig
import keysieve.spec.Protocol
import keysieve.spec.Protocol.{Opcode, ReplyStatus}
import spinal.core._
import spinal.lib._
import spinal.lib.fsm._
import spinal.lib.math.UnsignedDivider

/** In the order of the protocol's layout. */
case class SearchCounters() extends Bundle {
  val cycles, tests, probes, confirms = UInt(64 bits)
}

/** Carries out LOAD and SCAN on the Test pipeline.
  *
  * A payload's length is divided by the item's size before any of it is taken, so the pipeline never
  * holds part of an item.
  */
class SearchUnit(config: SieveConfig, confirmConfig: ConfirmConfig) extends Component {
  val io = new Bundle {
    val port = slave(CommandPort(config.inputWidth))
    val engines = master(EnginePort(confirmConfig.ntt, confirmConfig.lanes))
    val busy = out Bool ()
    val counters = out(Reg(SearchCounters()))
    val clearCounters = in Bool ()
  }
  import io.port.{command, reply}

  val pipeline = new TestPipeline(config, confirmConfig)
  io.engines <> pipeline.io.engines

  val set = Reg(config.SetIndex) init 0
  val loaded = RegInit(False)
  val isLoad = RegNext(command.opcode === Opcode.LOAD)
  val namedSet = RegNext(config.sets.map(command.argument === _.id).asBits)
  val flagsKnown = RegNext((command.argument & ~B(Protocol.SCAN_EXACT, 32 bits)) === 0)
  pipeline.io.set := set
  pipeline.io.exact := RegNext((command.argument & Protocol.SCAN_EXACT).orR)

  private def bySet(f: PeksSet => Int) = config.sets.select(set)(f)
  private val itemWidth = log2Up(config.sets.map(_.ciphertextBytes).max + 1)
  val divider = new UnsignedDivider(CommandPort.LengthWidth, itemWidth, storeDenominator = true)
  divider.io.flush := False
  divider.io.cmd.numerator := command.length
  divider.io.cmd.denominator := Mux(isLoad, bySet(_.trapdoorBytes), bySet(_.ciphertextBytes))
  divider.io.rsp.ready := True
  val items =
    RegNextWhen(divider.io.rsp.quotient.resize(TestPipeline.CountWidth), divider.io.rsp.valid)
  val whole = RegNextWhen(divider.io.rsp.remainder === 0, divider.io.rsp.valid)

  val reporter = new MatchReporter(config, confirmConfig.common.bCount / 8)
  reporter.io.pair := pipeline.io.confirming.payload
  reporter.io.verdict << pipeline.io.verdict
  io.port.replyPayload << reporter.io.payload.halfPipe()

  val fsm = new StateMachine {
    setEncoding(binaryOneHot)
    val idle = makeInstantEntry()
    val decoding, measuring, dividing, judging, loading, scanning, replying = new State
    val status = Reg(UInt(8 bits))
    val matches = Reg(UInt(32 bits))

    private def answer(value: Int): Unit = {
      status := value
      goto(replying)
    }

    val allLoaded = RegNext(
      isActive(loading) && pipeline.io.trapdoorCount.resize(widthOf(items)) === items
    )
    val allTested = RegNext(
      isActive(scanning) && pipeline.io.sieved === items && !pipeline.io.confirming.valid
    )

    idle.whenIsActive(when(command.valid)(goto(decoding)))
    decoding.whenIsActive {
      matches := 0
      goto(measuring)
      when(isLoad) {
        loaded := False
        set := OHToUInt(namedSet).resized
        when(namedSet === 0)(answer(ReplyStatus.UNSUPPORTED))
      } elsewhen (!flagsKnown) {
        answer(ReplyStatus.BAD_ARGUMENT)
      } elsewhen (!loaded) {
        answer(ReplyStatus.WRONG_ORDER)
      }
    }
    measuring.whenIsActive(when(divider.io.cmd.ready)(goto(dividing)))
    dividing.whenIsActive(when(divider.io.rsp.valid)(goto(judging)))
    judging.whenIsActive {
      when(isLoad)(goto(loading)).otherwise(goto(scanning))
      when(isLoad && items > bySet(config.capacity))(answer(ReplyStatus.UNSUPPORTED))
      when(!whole)(answer(ReplyStatus.BAD_LENGTH))
    }
    loading.whenIsActive(when(allLoaded && io.port.checked) {
      loaded := io.port.intact && items =/= 0
      answer(ReplyStatus.OK)
    })
    scanning.whenIsActive {
      when(reporter.io.announce.fire)(matches := matches + 1)
      when(allTested)(answer(ReplyStatus.OK))
    }

    val header = Stream(Reply())
    header.valid := isActive(replying) || reporter.io.announce.valid
    header.status := Mux(isActive(replying), status, U(ReplyStatus.PARTIAL))
    header.argument := matches.asBits
    header.length := Mux(isActive(replying), U(0), U(reporter.bytes)).resized
    reporter.io.announce.ready := header.ready
    reply << header.halfPipe()
    replying.whenIsActive(when(header.ready)(goto(idle)))

    command.ready := isActive(idle)
    divider.io.cmd.valid := isActive(measuring)
    pipeline.io.forgetTrapdoors := RegNext(isActive(measuring) && isLoad) init False
    pipeline.io.restart := RegNext(isActive(measuring)) init False
    io.busy := RegNext(!isActive(idle)) init False

    val words = io.port.payload.continueWhen(isActive(loading) || isActive(scanning))
    val Seq(ciphertexts, trapdoors) =
      StreamDemux(words.pipelined(StreamPipe.FULL), isLoad.asUInt, 2).toSeq
    pipeline.io.ciphertexts << ciphertexts
    pipeline.io.trapdoors << trapdoors
  }

  private def count(counter: UInt, step: UInt): Unit = counter := counter + (RegNext(step) init 0)
  count(io.counters.cycles, io.busy.asUInt)
  count(io.counters.tests, pipeline.io.trapdoorCount.andMask(pipeline.io.finishing))
  count(io.counters.probes, pipeline.io.probes)
  count(io.counters.confirms, pipeline.io.verdict.lastFire.asUInt)
  when(RegNext(io.clearCounters) init True)(io.counters.clearAll())
}
