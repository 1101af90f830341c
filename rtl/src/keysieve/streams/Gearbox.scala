package keysieve.streams

import spinal.core._
import spinal.lib._

/** Cuts words into values of `width` bits, least significant first, one value a cycle. */
object Gearbox {
  def apply(words: Stream[Bits], width: Int): Stream[Bits] = new Composite(words, "gearbox") {
    private val wordWidth = widthOf(words.payload)
    private val period = wordWidth / BigInt(wordWidth).gcd(width).toInt
    private def wordEnding(value: Int) = ((value + 1) * width - 1) / wordWidth

    val values = Stream(Bits(width bits))
    val phase = Counter(period, values.fire)

    /** A value may begin in the word before. */
    val window = words.payload ## RegNextWhen(words.payload.takeHigh(width), words.fire)
    val cuts =
      Vec.tabulate(period)(i => window((i + 1) * width - wordEnding(i) * wordWidth, width bits))
    val emptiesWord = Vec.tabulate(period)(i => Bool(wordEnding(i + 1) > wordEnding(i)))

    values.valid := words.valid
    values.payload := cuts(phase)
    words.ready := values.ready && emptiesWord(phase)
    val output = values.pipelined(StreamPipe.FULL)
  }.output
}

/** Sends each run of words to the output whose turn it is, round and round. */
object Splitter {
  def apply[T <: Data](input: Stream[T], lengths: UInt*): Seq[Stream[T]] =
    new Composite(input, "splitter") {
      val turn = Counter(lengths.size)
      val lasts = Vec(lengths.map(n => RegNext((n - 1).resize(lengths.map(widthOf(_)).max))))
      val position = Reg(lasts.head) init 0
      when(input.fire) {
        position := position + 1
        when(position === lasts(turn)) {
          position := 0
          turn.increment()
        }
      }
      val outputs = StreamDemux(input, turn, lengths.size).toSeq
    }.outputs
}
