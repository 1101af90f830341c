package keysieve.generate

import keysieve.shake.Shake
import spinal.core.Component

object ShakeBlock extends Block {
  def build(parameters: Parameters): Component = new Shake

  def describe(parameters: Parameters): String =
    s"""SHAKE128 and SHAKE256 (FIPS 202).
       |
       |${Block.Streams}
       |
       |command  shake256: 1 for SHAKE256, 0 for SHAKE128
       |         digestWords: 64-bit words to squeeze; 0 squeezes until reset
       |message  data: eight bytes; last: the message's final word
       |         bytes: how many of the final word count, 0 to 8
       |digest   fragment: eight bytes; last: the digest's final word
       |
       |Ordering: a word's first byte is in its low bits. Digests come in the order of the commands.
       |
       |Latency: 24 cycles a permutation, with input, output and the next message overlapped. The first
       |word of a one-block message's digest comes about 50 cycles after its command.""".stripMargin
}
