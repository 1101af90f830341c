package keysieve.control

import keysieve.mover.Word
import keysieve.spec.Rlizard.TERM_NEGATIVE
import spinal.core._
import spinal.lib._

/** Uniform values in {-1, 0, 1} modulo q: each byte below 243 is five base-3 digits, least
  * significant first, less one. Only the skipped bytes affect the timing, and they give no digit.
  */
class TritSampler(q: Int) extends Component {
  private val Digits = 5
  private val Limit = BigInt(3).pow(Digits).toInt

  val io = new Bundle {
    val words = slave Stream Word()
    val values = master Stream Word()

    /** Between polynomials: drops what is left of a byte that was begun. */
    val align = in Bool ()
  }

  val bytes = Stream(Bits(8 bits))
  StreamWidthAdapter(io.words, bytes)
  val kept = bytes.m2sPipe()

  val table = Vec.tabulate(256) { byte =>
    val digits = Iterator.iterate(byte)(_ / 3).take(Digits).map(_ % 3)
    B(digits.zipWithIndex.map { case (digit, i) => digit << 2 * i }.sum, 2 * Digits bits)
  }
  val accepted = kept
    .translateWith(table(kept.payload.asUInt))
    .takeWhen(kept.payload.asUInt < Limit)
    .halfPipe()

  val digits = Reg(Bits(2 * Digits bits)) init 0
  val left = Reg(Bits(Digits bits)) init 0
  accepted.ready := !left(0) || io.values.ready && !left(1)
  when(io.values.ready) {
    digits := digits |>> 2
    left := left |>> 1
  }
  when(io.align && !left.msb)(left := 0)
  when(accepted.fire) {
    digits := accepted.payload
    left.setAll()
  }

  io.values.valid := left(0)
  io.values.payload := B(q - 1, Word.Width bits).andMask(digits(1 downto 0) === 0) | digits(
    1
  ).asBits.resized
}

/** `count` distinct signed positions below `span`, by Floyd's method, in constant time.
  *
  * For m = span - count + 1, ..., span, a word w gives the position floor((w >> 1) m / 2^31), or
  * m - 1 if that is taken, and the sign w & 1. The product takes a cycle for each bit of m.
  */
class TermSampler(maxN: Int) extends Component {
  private val positionBits = log2Up(maxN)

  val io = new Bundle {
    val span, count = in UInt (positionBits + 1 bits)
    val words = slave Stream Word()
    val terms = master Stream Word()

    /** While this is low the sampler forgets the positions, which takes maxN cycles. */
    val enable = in Bool ()
  }

  val taken = Mem(Bool(), maxN)
  val sweep = Counter(maxN)
  val clean = RegInit(False)
  val drawing = RegNext(io.enable && clean) init False

  val highest = Reg(UInt(positionBits bits))
  val factor = Reg(UInt(positionBits + 1 bits))
  val word = Reg(Word())
  val product = Reg(UInt(Word.Width - 1 bits))
  val position = Reg(UInt(positionBits bits))

  // One bit walks through the steps: the multiplication, the look-up, the choice and the offer.
  val multiplySteps = widthOf(factor)
  val step = Reg(Bits(multiplySteps + 3 bits)) init 0
  val Seq(choosing, offering) = step.asBools.takeRight(2).toSeq
  val candidate =
    product.takeHigh(widthOf(product) + widthOf(factor) - 31).asUInt.resize(positionBits)
  val collides = taken.readSync(candidate)

  val busy = RegInit(False)
  io.words.ready := drawing && !busy
  when(!offering || io.terms.ready)(step := (step ## io.words.fire).resized)
  when(io.words.fire) {
    busy := True
    word := io.words.payload
    factor := highest +^ 1
    product := 0
  }
  when(step.takeLow(multiplySteps).orR) {
    product := (product +^ (word >> 1).asUInt.andMask(factor.lsb)) >> 1
    factor := factor |>> 1
  }
  when(choosing)(position := Mux(collides, highest, candidate))

  io.terms.valid := offering
  io.terms.payload := position.asBits.resize(Word.Width) | B(TERM_NEGATIVE, Word.Width bits)
    .andMask(word.lsb)
  when(io.terms.fire) {
    busy := False
    highest := highest + 1
  }

  taken.write(Mux(drawing, position, sweep.value), drawing, enable = offering || !clean)
  when(!clean) {
    sweep.increment()
    clean := sweep.willOverflow
  }
  when(!drawing) {
    highest := (io.span - io.count).resized
    Seq(step, word, product, position).foreach(_.clearAll())
    busy := False
  }
  clean.clearWhen(drawing && !io.enable)
}
