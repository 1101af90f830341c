package keysieve.engines

import keysieve.ntt.{NttConfig, NttPort}
import keysieve.shake.ShakePort
import spinal.core._
import spinal.lib._

/** A client's way to the NTT and SHAKE engines. Results come a coefficient at a time. */
case class EnginePort(config: NttConfig, inputLanes: Int = 1) extends Bundle with IMasterSlave {
  val ntt = NttPort(config, inputLanes, outputLanes = 1)
  val shake = ShakePort()

  override def asMaster(): Unit = master(ntt, shake)
}
