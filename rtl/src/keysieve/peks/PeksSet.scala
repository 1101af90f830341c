package keysieve

import keysieve.spec.Peks
import spinal.core._

/** The PEKS parameter sets, with the sizes that follow from them. */
package object peks {
  type PeksSet = Peks.SetsRow

  object PeksSet {
    val all: Seq[PeksSet] = Peks.sets

    /** The sets with a sieve. They share a modulus, so one core serves them all. */
    val sieved: Seq[PeksSet] = all.filter(_.probes > 0)
  }

  implicit class PeksSizes(private val set: PeksSet) extends AnyVal {
    def trapdoorBytes: Int = set.n * set.tBits / 8
    def aBytes: Int = set.n * set.aBits / 8
    def bBytes: Int = set.bCount * set.bBits / 8
    def ciphertextBytes: Int = aBytes + bBytes + Peks.TAG_BYTES
  }

  implicit class PeksChoice(private val sets: Seq[PeksSet]) extends AnyVal {

    /** A constant of the set at position `index`. */
    def select(index: UInt)(f: PeksSet => Int): UInt = {
      val values = sets.map(set => U(f(set), log2Up(sets.map(f).max + 1).max(1) bits))
      if (sets.size == 1) values.head else Vec(values)(index)
    }
  }
}
