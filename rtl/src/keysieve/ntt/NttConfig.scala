package keysieve.ntt

import keysieve.arithmetic.Barrett
import keysieve.primitives.Target
import spinal.core._

/** The shape of an NTT engine for Z_q[x] / (x^N + 1).
  *
  * @param maxN
  *   the largest N; each job names its own, from [[minN]] up
  * @param q
  *   a prime, 1 modulo 2 maxN
  * @param butterflies
  *   butterflies at work in a cycle, and coefficients in a word of memory or of a stream
  * @param polyphaseSpacings
  *   the values of `logSpacing` at which a job may be polyphase (see [[NttJob]])
  */
case class NttConfig(
    maxN: Int,
    q: Int,
    butterflies: Int,
    target: Target,
    polyphaseSpacings: Seq[Int] = Nil
) {
  require(
    butterflies > 0 && isPow2(butterflies) && butterflies <= 32,
    "BUTTERFLIES must be a power of two up to 32"
  )

  val minN: Int = 8 * butterflies
  require(
    minN <= maxN && maxN <= 32768 && isPow2(maxN),
    s"N must be a power of two from $minN (8 times BUTTERFLIES) to 32768"
  )
  require(q > 0 && BigInt(q).isProbablePrime(64), s"Q must be prime, and $q is not")
  require(q % (2 * maxN) == 1, s"Q must be 1 modulo 2N = ${2 * maxN}, and $q is not")

  val polyphase: Boolean = polyphaseSpacings.nonEmpty
  val width: Int = log2Up(q)
  val logLanes: Int = log2Up(butterflies)
  val wordWidth: Int = width * butterflies

  /** Words in the largest polynomial. */
  val words: Int = maxN / butterflies

  val reducer: Barrett = Barrett(q, 2 * width)

  /** g^((q - 1) / 2 maxN) for the least primitive root g. Its square is the root for maxN / 2. */
  val psi: BigInt = {
    val order = q - 1
    val divisors = (1 to math.sqrt(order).toInt).filter(order % _ == 0)
    val proper = divisors.flatMap(d => Seq(d, order / d)).filter(_ < order)
    val root = LazyList.from(2).map(BigInt(_)).find(g => proper.forall(g.modPow(_, q) != 1)).get
    root.modPow(order / (2 * maxN), q)
  }

  def Coefficient = UInt(width bits)
  def Word = Vec.fill(butterflies)(Coefficient)
  def WordIndex = UInt(log2Up(words) bits)
  def LogN = UInt(4 bits)

  /** The index of the last word of a polynomial. */
  def lastWord(logN: UInt): UInt =
    Vec.tabulate(log2Up(words))(bit => logN > bit + logLanes).asBits.asUInt
}
