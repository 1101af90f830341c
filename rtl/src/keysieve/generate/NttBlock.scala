package keysieve.generate

import keysieve.ntt.{NttConfig, NttEngine}
import keysieve.peks.PeksSet
import keysieve.spec.Ntt.Op
import spinal.core.Component

object NttBlock extends Block {
  private def config(parameters: Parameters) = NttConfig(
    parameters.int("N", 1024),
    parameters.int("Q", PeksSet.sieved.head.q),
    parameters.int("BUTTERFLIES", 4),
    parameters.target
  )

  def build(parameters: Parameters): Component = new NttEngine(config(parameters))

  def describe(parameters: Parameters): String = {
    val c = config(parameters)
    val transform = c.words / 2 * spinal.core.log2Up(c.maxN)
    s"""Negacyclic NTT and convolution modulo ${c.q}, for N from ${c.minN} to ${c.maxN}.
       |
       |${Block.Streams}
       |
       |job     op: ${Op.FORWARD} forward, ${Op.INVERSE} inverse, ${Op.MULTIPLY} multiply, ${Op.CONVOLVE} convolve, ${Op.WIPE} wipe
       |        logN: log2 N
       |        logSpacing: inverse and convolve give only every 2^this-th coefficient (at least ${c.minN})
       |        reuse: convolve takes no b, and uses that of the job before last
       |input   a, then b if the job takes one: ${c.butterflies} coefficients in [0, q) a word, the lowest in lane 0
       |output  the result, in the same form. Jobs finish in order
       |
       |Ordering: forward takes natural order to out[i] = a(psi^(2 brv(i) + 1)), where brv reverses
       |log2 N bits and psi = ${c.psi}^(${c.maxN} / N). Inverse undoes it, with the factor 1/N.
       |
       |Latency at N = ${c.maxN}: ${c.words} cycles in, $transform for each transform, ${c.words} out, and about 50 more.
       |In a batch, input and output overlap the transforms.""".stripMargin
  }
}
