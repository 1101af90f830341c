package keysieve.sieve

import spinal.core._
import spinal.lib._

/** Anything that stands between the link and Confirm: it keeps trapdoors and names the tests that
  * need confirming.
  */
trait Filter extends Component {
  def io: SievePort
}

/** A survivor, or the news that some engines have finished with a slot. */
case class SieveEvent(config: SieveConfig) extends Bundle {
  val finished = Bool()
  val slot = config.Slot
  val trapdoor = config.TrapdoorIndex
}

/** Tests every ciphertext against every loaded trapdoor, and reports those that pass all 16 probes.
  * Nothing is dropped: when `results` stalls, so do the engines and then the input.
  */
class Sieve(config: SieveConfig) extends Filter {
  require(config.sieved, "only the peks sets have a sieve")
  val io: SievePort = slave(SievePort(config))

  val trapdoors = new TrapdoorLoader(config)
  trapdoors.io.set := io.set
  trapdoors.io.clear := io.clear
  trapdoors.io.words << io.trapdoors
  io.trapdoorCount := trapdoors.io.count

  val ciphertexts = new CiphertextLoader(config)
  ciphertexts.io.set := io.set
  ciphertexts.io.words << io.ciphertexts

  val recall = new Recall(config)
  recall.io.set := io.set
  recall.io.trapdoor << io.recall
  recall.io.coefficients >> io.recalled

  val engines = new Branch(config, 0 until config.engines)
  engines.io.broadcast.set := io.set
  engines.io.broadcast.exact := io.exact
  engines.io.broadcast.trapdoorCount := trapdoors.io.count
  engines.io.broadcast.trapdoorWrite := trapdoors.io.write
  engines.io.broadcast.bufferWrite := ciphertexts.io.write
  engines.io.broadcast.recallRead << recall.io.reads
  recall.io.returned << engines.io.recalled

  val events = engines.io.events
  val slotFreed = events.fire && events.finished
  val oldest = Counter(config.slots, slotFreed)
  ciphertexts.io.slotFreed := slotFreed
  io.results.arbitrationFrom(events)
  io.results.finished := events.finished
  io.results.ahead := events.slot - oldest.value
  io.results.trapdoor := events.trapdoor

  io.probes := engines.io.probes
}
