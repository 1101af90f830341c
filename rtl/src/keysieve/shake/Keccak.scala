package keysieve.shake

import spinal.core._

/** A round of Keccak-f[1600], in the symbols of FIPS 202. Lane (x, y) is number x + 5 y. */
object Keccak {
  val Rounds = 24
  val Lanes = 25

  /** Bit 2^j - 1 of round i's constant is output j + 7 i of an LFSR; the other bits are zero. */
  val roundConstants: Seq[BigInt] = {
    val lfsr = Iterator.iterate(1)(state => state << 1 ^ (state >> 7) * 0x171).map(_ & 1)
    val rounds = lfsr.grouped(7).take(Rounds).toSeq
    rounds.map(_.zipWithIndex.map { case (bit, j) => BigInt(bit) << ((1 << j) - 1) }.sum)
  }

  private val rotations: Map[(Int, Int), Int] = {
    val tour = Seq.iterate((1, 0), Lanes - 1) { case (x, y) => (y, (2 * x + 3 * y) % 5) }
    tour.zipWithIndex.map { case (lane, t) => lane -> (t + 1) * (t + 2) / 2 % 64 }.toMap
  }.withDefaultValue(0)

  private def lanes(f: (Int, Int) => Bits) = Vec.tabulate(Lanes)(i => f(i % 5, i / 5))
  private def at(a: Vec[Bits])(x: Int, y: Int) = a(x % 5 + 5 * y)

  /** These two are modules so that synthesis can map each apart. Left to itself, it repeats their
    * XORs in many LUTs, and an ECP5 runs out of wires.
    */
  class KeccakParities extends Component {
    val state = in Vec (Bits(64 bits), Lanes)
    val c = Vec.tabulate(5)(x => (0 until 5).map(at(state)(x, _)).reduce(_ ^ _))
    val d = out(Vec.tabulate(5)(x => c((x + 4) % 5) ^ c((x + 1) % 5).rotateLeft(1)))
  }

  class KeccakTheta extends Component {
    val state = in Vec (Bits(64 bits), Lanes)
    val parities = new KeccakParities
    parities.state := state
    val result = out(lanes((x, y) => at(state)(x, y) ^ parities.d(x)))
  }

  class Round(state: Vec[Bits], constant: Bits) extends Area {
    val theta = new KeccakTheta
    theta.state := state
    val rho = lanes((x, y) => at(theta.result)(x, y).rotateLeft(rotations((x, y))))
    val pi = lanes((x, y) => at(rho)(x + 3 * y, x))
    val chi = lanes((x, y) => at(pi)(x, y) ^ (~at(pi)(x + 1, y) & at(pi)(x + 2, y)))
    val iota = Vec((chi.head ^ constant) +: chi.tail)
  }
}
