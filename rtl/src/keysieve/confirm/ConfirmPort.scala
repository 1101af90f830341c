package keysieve.confirm

import keysieve.ntt.NttConfig
import keysieve.peks._
import keysieve.primitives.Target
import spinal.core._
import spinal.lib._

/** The shape of Confirm. Its sets may differ only in N, and a port chooses by position.
  *
  * @param lanes
  *   coefficients that the NTT engine is given in a cycle
  */
case class ConfirmConfig(sets: Seq[PeksSet], target: Target, butterflies: Int, lanes: Int = 1) {
  require(
    sets.map(s => (s.q, s.aBits, s.bCount, s.bBits, s.tBits)).distinct.size == 1,
    s"${sets.map(_.name).mkString(" and ")} need different datapaths: build one at a time"
  )
  require(lanes <= butterflies, "FEED must be at most BUTTERFLIES")

  /** For the parameters that the sets have in common. */
  val common: PeksSet = sets.head
  val feed: TrapdoorFeed = TrapdoorFeed(sets, lanes)

  private val polyphaseSpacings = sets.map(feed.phases).filter(_ > 1).map(log2Up(_))
  val ntt: NttConfig =
    NttConfig(sets.map(_.n).max, common.q, butterflies, target, polyphaseSpacings)
}

/** Eight bytes of pack(y, 1), which on a match is k. */
case class Verdict() extends Bundle {
  val matched = Bool()
  val key = Bits(64 bits)
}

/** A job takes a ciphertext and, unless it reuses one, a trapdoor. Verdicts keep the jobs' order. */
case class ConfirmPort(config: ConfirmConfig) extends Bundle with IMasterSlave {

  /** Holds still from before the first job until after the last verdict. */
  val set = UInt(log2Up(config.sets.size) bits)

  /** True to reuse the trapdoor of the job before last. */
  val job = Stream(Bool())

  /** The packed bytes A, B and tag, the first in the low bits. */
  val ciphertext = Stream(Bits(64 bits))

  /** t, in the order of [[TrapdoorFeed]]. It is taken after A. */
  val trapdoor = Stream(config.feed.Word)
  val verdict = Stream(Fragment(Verdict()))

  override def asMaster(): Unit = {
    out(set)
    master(job, ciphertext, trapdoor)
    slave(verdict)
  }
}
