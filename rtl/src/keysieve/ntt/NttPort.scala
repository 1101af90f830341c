package keysieve.ntt

import keysieve.spec.Ntt.Op
import spinal.core._
import spinal.lib._

/** `op` is one of [[keysieve.spec.Ntt.Op]]. */
case class NttJob(config: NttConfig) extends Bundle {
  val op = UInt(3 bits)
  val logN = config.LogN

  /** INVERSE and CONVOLVE give only the coefficients at multiples of 2^this, and sooner. */
  val logSpacing = config.LogN

  /** CONVOLVE takes no b, and uses that of the job before last, a CONVOLVE of the same N. */
  val reuse = Bool()

  /** With m = 2^logSpacing, CONVOLVE takes a and b each as m interleaved polynomials of N / m
    * coefficients, and gives the mean of the m products. That spares each forward transform its
    * last logSpacing layers. If place m j + r of b holds m t_(m j - r), the result is every m-th
    * coefficient of a t.
    */
  val polyphase = config.polyphase generate Bool()

  def is(ops: Int*): Bool = ops.map(op === _).orR
  def loadsB: Bool = is(Op.MULTIPLY, Op.WIPE) || is(Op.CONVOLVE) && !reuse
}

/** Jobs take their input and give their output in order. Coefficients are in [0, q), and the lowest
  * index comes first, in lane 0.
  */
case class NttPort(config: NttConfig, inputLanes: Int, outputLanes: Int)
    extends Bundle
    with IMasterSlave {
  val job = Stream(NttJob(config))
  val input = Stream(Vec.fill(inputLanes)(config.Coefficient))
  val output = Stream(Vec.fill(outputLanes)(config.Coefficient))

  override def asMaster(): Unit = {
    master(job, input)
    slave(output)
  }
}
