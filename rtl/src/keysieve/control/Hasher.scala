package keysieve.control

import keysieve.mover.{Move, Word}
import keysieve.shake.ShakePort
import keysieve.spec.Control.Source
import spinal.core._
import spinal.lib._

/** The SHAKE core as the mover sees it: a sink of 32-bit words, and four sources that read its output.
  *
  * A sampler reads ahead while it is the source. So take any plain words first, and one kind of
  * sample after them.
  */
class Hasher(q: Int, maxN: Int) extends Component {
  val io = new Bundle {
    val start = slave Flow UInt(Word.Width bits)
    val shake256 = in Bool ()
    val stop = in Bool ()
    val message = slave Stream Word()
    val move = in(Move())
    val moving = in Bool ()
    val words, uniform, trits, terms = master Stream Word()
    val shake = master(ShakePort())
  }

  private def reads(source: Int) = RegNext(io.moving && io.move.source.is(source)) init False
  val readsUniform = reads(Source.UNIFORM)
  val readsTrits = reads(Source.TRITS)
  val readsTerms = reads(Source.TERMS)

  val termSampler = new TermSampler(maxN)
  termSampler.io.enable := readsTerms
  termSampler.io.span := io.move.span.resized
  termSampler.io.count := io.move.count.resized
  io.terms << termSampler.io.terms

  val session = new ResetArea(RegNext(io.stop) init False, cumulative = true) {
    import io.shake.{command, message}
    command.valid := RegInit(False) setWhen io.start.valid clearWhen command.fire
    command.shake256 := io.shake256
    command.digestWords := 0

    val input = io.message.halfPipe()
    val bytesLeft = Reg(UInt(Word.Width bits))
    val open, holdsLow, holdsBoth = RegInit(False)
    val low, high = Reg(Word()) init 0

    // A word takes two cycles or more, which gives these time to follow.
    val settled = RegNext(!io.start.valid && !message.fire)
    val last = RegNext(bytesLeft <= 8)
    val bytes = RegNext(bytesLeft.resize(4))
    val complete = holdsBoth || last && bytes <= Mux(holdsLow, U(4), U(0))
    val offering = RegInit(False) setWhen (open && settled && complete) clearWhen message.fire

    input.ready := open && !holdsBoth && !offering
    when(input.fire) {
      when(holdsLow)(high := input.payload).otherwise(low := input.payload)
      holdsLow := True
      holdsBoth := holdsLow
    }
    message.valid := offering
    message.data := high ## low
    message.last := last
    message.bytes := bytes
    when(message.fire) {
      Seq(holdsLow, holdsBoth).foreach(_ := False)
      bytesLeft := bytesLeft - 8
      open := !last
    }
    when(io.start.valid) {
      bytesLeft := io.start.payload
      open := True
    }

    val halves = Stream(Word())
    StreamWidthAdapter(io.shake.digest.toStreamOfFragment, halves)
    val squeezed = halves.pipelined(StreamPipe.FULL)
    val reader = OHToUInt(Seq(False, readsUniform, readsTrits, readsTerms))
    val Seq(plain, toUniform, toTrits, toTerms) = StreamDemux(squeezed, RegNext(reader), 4).toSeq
    io.words << plain
    termSampler.io.words << toTerms

    val candidate = toUniform.map(_.resize(log2Up(q)).asUInt).pipelined(StreamPipe.FULL)
    io.uniform << candidate
      .takeWhen(candidate.payload < q)
      .map(_.asBits.resize(Word.Width))
      .pipelined(StreamPipe.FULL)

    val tritSampler = new TritSampler(q)
    tritSampler.io.words << toTrits.halfPipe()
    tritSampler.io.align := !readsTrits
    io.trits << tritSampler.io.values
  }
}
