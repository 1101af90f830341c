package keysieve.core

import keysieve.confirm.ConfirmConfig
import keysieve.peks.PeksSet
import keysieve.primitives.Target
import keysieve.sieve.SieveConfig
import keysieve.spec.{Coprocessor, Field, Pcie, Protocol, Rlizard}
import keysieve.ternary.TernaryConfig

/** The shape of a core. Its link is as wide as its sieve's input. */
case class CoreConfig(
    sieve: SieveConfig,
    butterflies: Int = 8,
    ternaryLanes: Int = 16,
    halfRateCpu: Boolean = false
) {
  val linkWidth: Int = sieve.inputWidth
  val sieveEngines: Int = if (sieve.sieved) sieve.engines else 0
  val confirm: ConfirmConfig =
    ConfirmConfig(sieve.sets, sieve.target, butterflies, sieve.recallLanes)
  val ternary: TernaryConfig = TernaryConfig(
    ternaryLanes,
    Rlizard.sets.map(_.qBits).max,
    Rlizard.sets.map(_.n).max,
    Coprocessor.MAX_WEIGHT,
    sieve.target
  )

  /** The protocol's identity layout, as a little-endian number. */
  def identity: BigInt = {
    import Protocol.Identity
    def put(field: Field, value: Int) = BigInt(value) << field.lowBit

    val capacityBits = Identity.capacities.bits / Protocol.SET_IDS
    put(Identity.version, Protocol.VERSION) + put(Identity.engines, sieveEngines) +
      put(Identity.lanes, sieveEngines * SieveConfig.Lanes) +
      sieve.sets
        .map(set => put(Identity.capacities, sieve.capacity(set)) << set.id * capacityBits)
        .sum
  }
}

object CoreConfig {

  /** Eight butterflies outrun a Confirm that is fed a coefficient a cycle. */
  def balanced(sieve: SieveConfig, butterflies: Int, ternaryLanes: Int): CoreConfig = {
    val recallLanes = if (sieve.sieved && butterflies >= 8) 4 else 1
    CoreConfig(sieve.copy(recallLanes = recallLanes), butterflies, ternaryLanes)
  }

  /** Half the trapdoors, to fit the block RAM. Two butterflies keep up with all that USB can bring. */
  def ecpix5(target: Target): CoreConfig =
    CoreConfig(
      SieveConfig(PeksSet.sieved, target, trapdoorsPerEngine = 32),
      butterflies = 2,
      halfRateCpu = true
    )

  /** The trapdoors fill an engine's block RAMs, whose number is set by the width of a row. */
  def server(engines: Int, linkWidth: Int, target: Target, dies: Int = 1): CoreConfig = {
    val trapdoors = Pcie.TRAPDOOR_COEFFICIENTS / PeksSet.sieved.map(_.n).min
    CoreConfig(
      SieveConfig(PeksSet.sieved, target, engines, linkWidth, trapdoors, dies = dies),
      butterflies = 4
    )
  }
}
