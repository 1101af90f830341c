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

  val clusters =
    for (engines <- (0 until config.engines).grouped(config.enginesPerBuffer).toSeq) yield {
      val cluster = new Cluster(config, engines)
      cluster.io.set := io.set
      cluster.io.exact := io.exact
      cluster.io.trapdoorCount := trapdoors.io.count
      cluster.io.trapdoorWrite := trapdoors.io.write
      cluster.io.bufferWrite := ciphertexts.io.write
      cluster.io.recallRead << recall.io.reads
      cluster
    }

  /** Survivors pass as they come; a slot is finished when both sides say so. */
  private def merge(left: Stream[SieveEvent], right: Stream[SieveEvent]): Stream[SieveEvent] = {
    val merged = Stream(SieveEvent(config))
    val leftSurvivor = left.valid && !left.finished
    val rightSurvivor = right.valid && !right.finished
    val bothFinished = left.valid && left.finished && right.valid && right.finished
    merged.valid := leftSurvivor || rightSurvivor || bothFinished
    merged.payload := Mux(leftSurvivor, left.payload, right.payload)
    left.ready := merged.ready && (leftSurvivor || bothFinished)
    right.ready := merged.ready && (rightSurvivor && !leftSurvivor || bothFinished)
    merged.halfPipe()
  }

  private def either(left: Flow[SInt], right: Flow[SInt]): Flow[SInt] = {
    val merged = Flow(left.payloadType)
    merged.assignFromBits(left.asBits | right.asBits)
    merged.m2sPipe()
  }

  recall.io.returned << clusters.flatMap(_.io.recalled).reduceBalancedTree(either)

  val events = clusters.flatMap(_.io.events).reduceBalancedTree(merge)
  val slotFreed = events.fire && events.finished
  val oldest = Counter(config.slots, slotFreed)
  ciphertexts.io.slotFreed := slotFreed
  io.results.arbitrationFrom(events)
  io.results.finished := events.finished
  io.results.ahead := events.slot - oldest.value
  io.results.trapdoor := events.trapdoor

  io.probes := RegNext(CountOne(clusters.flatMap(_.io.probed.asBools))) init 0
}
