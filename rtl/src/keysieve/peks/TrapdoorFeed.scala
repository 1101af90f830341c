package keysieve.peks

import spinal.core._

/** How t travels to Confirm: `lanes` signed coefficients to a word, the first in the low bits.
  *
  * One lane gives t_0, t_1 and so on. More give the order of a polyphase convolution (see
  * [[keysieve.ntt.NttJob]]): with m = N / bCount, place m j + r holds t_(m j - r). There t_(-r) is
  * -t_(N - r), which needs one more bit.
  */
case class TrapdoorFeed(sets: Seq[PeksSet], lanes: Int) {
  val polyphase: Boolean = lanes > 1

  /** The m of the order. */
  def phases(set: PeksSet): Int = if (polyphase) set.n / set.bCount else 1
  require(
    lanes > 0 && sets.forall(phases(_) % lanes == 0),
    "FEED must divide N / the number of coefficients in B"
  )

  val bits: Int = sets.map(_.tBits).max + polyphase.toInt
  def Word = Bits(lanes * bits bits)
}
