package keysieve.streams

import spinal.core._
import spinal.lib._

/** Makes a stream of a fixed-latency pipeline in LUTs. Its clock enable comes from a register. */
object Stallable {
  def apply[A <: Data, B <: Data](input: Stream[A], latency: Int)(pipeline: A => B): Stream[B] = {
    val result = new ClockEnableArea(input.ready) { val value = pipeline(input.payload) }.value
    val output = Stream(cloneOf(result))
    output.valid := Delay(input.valid, latency, when = output.ready, init = False)
    output.payload := result
    input.ready := output.ready
    output.pipelined(StreamPipe.FULL)
  }
}
