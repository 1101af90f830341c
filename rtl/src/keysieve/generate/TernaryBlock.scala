package keysieve.generate

import keysieve.ternary.{TernaryConfig, TernaryMultiplier}
import spinal.core.Component

object TernaryBlock extends Block {
  private def config(parameters: Parameters) = TernaryConfig(
    parameters.int("LANES", 16),
    parameters.int("WIDTH", 12),
    parameters.int("N", 2048),
    parameters.int("WEIGHT", 512),
    parameters.target
  )

  def build(parameters: Parameters): Component = new TernaryMultiplier(config(parameters))

  def describe(parameters: Parameters): String = {
    val c = config(parameters)
    s"""A sparse ternary polynomial times a dense one, modulo x^n + 1 and 2^${c.width}.
       |
       |${Block.Streams}
       |
       |job      logN: log2 n, for n from ${2 * c.lanes} to ${c.maxN}; weight: terms, 1 to ${c.maxWeight}
       |terms    position: below n; negative: 1 for -1
       |dense    n coefficients, taken alongside the terms
       |product  n coefficients
       |wipe     zeroes both memories, as reset does
       |
       |Ordering: with R = n / ${c.lanes}, dense and product run 0, R, 2 R, ..., then 1, R + 1, ...
       |
       |Latency: n cycles to load, then n weight / ${c.lanes} while the product leaves, whatever the data.
       |A weight below ${c.lanes + 12} takes as long as that one.""".stripMargin
  }
}
