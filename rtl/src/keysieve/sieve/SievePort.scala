package keysieve.sieve

import spinal.core._
import spinal.lib._

/** What became of a ciphertext: a trapdoor survived against it, or it has met every trapdoor.
  *
  * Ciphertexts finish in the order they came. A survivor's ciphertext is `ahead` places after the
  * oldest one that has not finished.
  */
case class SieveResult(config: SieveConfig) extends Bundle {
  val finished = Bool()
  val ahead = config.Slot
  val trapdoor = config.TrapdoorIndex
}

/** The ports of a sieve, seen from its user. `set` and `exact` hold still while any ciphertext is
  * unfinished, and trapdoors are loaded only while none is.
  */
case class SievePort(config: SieveConfig) extends Bundle with IMasterSlave {
  val set = config.SetIndex

  /** Every test survives. */
  val exact = Bool()

  /** Forgets the trapdoors. It must follow a change of `set`. */
  val clear = Bool()
  val trapdoors = Stream(Bits(config.inputWidth bits))
  val trapdoorCount = config.TrapdoorCount

  /** Each ciphertext begins a new word. At most `slots` are unfinished. */
  val ciphertexts = Stream(Bits(config.inputWidth bits))
  val results = Stream(SieveResult(config))

  /** Asks for a loaded trapdoor's coefficients, which come back on `recalled` in the feed's order. */
  val recall = Stream(config.TrapdoorIndex)
  val recalled = Stream(config.feed.Word)

  /** The number of probes that finished in this cycle. */
  val probes = UInt(log2Up(config.engines + 1) bits)

  override def asMaster(): Unit = {
    out(set, exact, clear)
    master(trapdoors, ciphertexts, recall)
    slave(results, recalled)
    in(trapdoorCount, probes)
  }
}
