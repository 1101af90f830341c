package keysieve.confirm

import keysieve.arithmetic.ShiftAdd
import keysieve.engines.EnginePort
import keysieve.peks._
import keysieve.primitives.SmallMemory
import keysieve.spec.{Ntt, Peks}
import keysieve.streams.{Gearbox, Splitter, Stallable}
import spinal.core._
import spinal.lib._

/** The paper's Test: y = round(B - A t), then H2(y, B) against the tag.
  *
  * The product is a job for the NTT engine, which gives only the coefficients that B has. B and the
  * tag wait for it in a queue, so up to three tests are under way.
  */
class Confirm(config: ConfirmConfig) extends Component {
  import config.common.{aBits, bBits, bCount, q}
  import config.{feed, lanes}

  val io = new Bundle {
    val tests = slave(ConfirmPort(config))
    val engines = master(EnginePort(config.ntt, config.lanes))
  }
  import io.engines.ntt

  private def bySet(f: PeksSet => Int) = config.sets.select(io.tests.set)(f)
  private val (bWords, tagWords) = (config.common.bBytes / 8, Peks.TAG_BYTES / 8)
  private def queued(words: Stream[Bits], depth: Int) =
    SmallMemory.queue(words, depth, config.target)

  /** expand(y, bits) = (y q + 2^(bits - 1)) >> bits, for `count` packed values a cycle. */
  private def expanded(words: Stream[Bits], bits: Int, count: Int): Stream[Vec[UInt]] =
    Stallable(Gearbox(words, count * bits), ShiftAdd.latency(ShiftAdd.digits(q).size + 1)) { ys =>
      Vec(ys.subdivideIn(count slices).map { y =>
        val terms = ShiftAdd.multiples(y.asUInt, q) :+ ShiftAdd.Term(U(1L << (bits - 1)))
        ShiftAdd.sum(terms, bits + config.ntt.width) >> bits
      })
    }

  /** m t modulo q. A polyphase convolution gives a mean of m products, and we need their sum. */
  private def scaled(t: SInt): UInt = {
    val bySets = config.sets.map(set => (t << log2Up(feed.phases(set))).resize(config.ntt.width))
    val multiple = if (feed.polyphase) Vec(bySets)(io.tests.set) else bySets.head
    multiple.asUInt + U(q).andMask(t.msb)
  }

  val ciphertext = Splitter(io.tests.ciphertext, bySet(_.aBytes / 8), U(bWords + tagWords))
  val tails = queued(ciphertext(1), 2 << log2Up(bWords + tagWords)).pipelined(StreamPipe.FULL)
  val tail = Splitter(tails, U(bWords), U(tagWords))

  val feeder = new Area {
    val a = Stream(Vec.fill(lanes)(config.ntt.Coefficient))
    private val inOneWord = lanes.min(Integer.highestOneBit(64 / aBits))
    StreamWidthAdapter(expanded(ciphertext(0).pipelined(StreamPipe.FULL), aBits, inOneWord), a)
    val t = io.tests.trapdoor
      .map(word => Vec(word.asSInt.subdivideIn(lanes slices).map(scaled)))
      .pipelined(StreamPipe.FULL)

    val feeding, onT = RegInit(False)
    val reuse = RegNextWhen(io.tests.job.payload, io.tests.job.fire)
    ntt.job.arbitrationFrom(io.tests.job.haltWhen(feeding))
    ntt.job.op := Ntt.Op.CONVOLVE
    ntt.job.logN := bySet(_.logN).resized
    ntt.job.logSpacing := bySet(set => log2Up(set.n / bCount)).resized
    ntt.job.reuse := io.tests.job.payload
    if (feed.polyphase) ntt.job.polyphase := True
    feeding.setWhen(ntt.job.fire)

    val lastIndex = RegNext(bySet(_.n / lanes - 1))
    val index = Reg(lastIndex) init 0
    val last = RegInit(False)
    ntt.input << StreamMux(onT.asUInt, Seq(a, t)).continueWhen(feeding)
    when(ntt.input.fire) {
      index := (index + 1) & lastIndex
      last := index === lastIndex - 1
      when(last) {
        onT := !onT && !reuse
        feeding := !onT && !reuse
      }
    }
  }

  val (bToRound, bToHash) = StreamFork2(tail(0).halfPipe())

  /** q < 4 (d mod q) < 3q, which for d in (-q, q) is q < 4 |d| < 3q. */
  val rounder = new Area {
    val pairs = StreamJoin(expanded(bToRound, bBits, 1), ntt.output)
    val bits = Stallable(pairs, 2) { pair =>
      val d = RegNext((pair._1.head -^ pair._2.head).asSInt)
      val (low, high) = (q / 4, 3 * q / 4)
      RegNext(d > low && d <= high || d < -low && d >= -high).asBits
    }
    val words = Stream(Bits(64 bits))
    StreamWidthAdapter(bits, words)
  }

  val tagChecker = new TagChecker(bCount / 64, bWords)
  tagChecker.io.key << rounder.words
  tagChecker.io.b << queued(bToHash, 1 << log2Up(bWords)).halfPipe()
  tagChecker.io.tag << tail(1).halfPipe()
  io.engines.shake <> tagChecker.io.shake
  io.tests.verdict << tagChecker.io.verdict
}
