package keysieve.generate

import keysieve.confirm.{Confirm, ConfirmConfig, ConfirmPort}
import keysieve.engines.SharedEngines
import keysieve.peks.TrapdoorFeed
import spinal.core._
import spinal.lib._

class ConfirmWithEngines(config: ConfirmConfig) extends Component {
  val io: ConfirmPort = slave(ConfirmPort(config))

  val confirm = new Confirm(config)
  confirm.io.tests <> io

  val engines = new SharedEngines(config.ntt, Seq(config.lanes))
  engines.io.owner := 0
  engines.io.resetShake := False
  engines.io.ports.head <> confirm.io.engines
}

object ConfirmBlock extends Block {
  private def config(parameters: Parameters) = ConfirmConfig(
    parameters.sets,
    parameters.target,
    parameters.int("BUTTERFLIES", 8),
    parameters.int("FEED", 1)
  )

  private def trapdoorOrder(feed: TrapdoorFeed) =
    if (!feed.polyphase) "signed coefficients, t_0 first"
    else
      s"""${feed.lanes} signed coefficients of ${feed.bits} bits, the first in the low bits. With m = N / ${feed.sets.head.bCount},
         |            place m j + r holds t_(m j - r), and t_(-r) is -t_(N - r)""".stripMargin

  def build(parameters: Parameters): Component = new ConfirmWithEngines(config(parameters))

  def describe(parameters: Parameters): String =
    s"""The PEKS paper's Test, with NTT and SHAKE engines of its own.
       |
       |${Block.Streams}
       |
       |set         a position in ${config(parameters).sets
        .map(_.name)
        .mkString(", ")}, from 0. Change it only while idle
       |job         1 to reuse the trapdoor of the job before last, and take none
       |ciphertext  packed A, B and tag
       |trapdoor    ${trapdoorOrder(config(parameters).feed)}
       |verdict     matched, with each eight bytes of the decrypted key; last marks the final ones
       |
       |Ordering: a word's first byte is in its low bits. Verdicts keep the order of the jobs.
       |
       |Latency: up to N cycles for A and N / FEED for t, then one convolution and one hash. Jobs overlap.""".stripMargin
}
