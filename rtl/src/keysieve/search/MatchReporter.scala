package keysieve.search

import keysieve.confirm.Verdict
import keysieve.fabric.CommandPort
import keysieve.sieve.SieveConfig
import keysieve.spec.Protocol
import spinal.core._
import spinal.lib._
import spinal.lib.fsm._

/** Turns each true verdict into a partial reply, and drops the others. */
class MatchReporter(config: SieveConfig, keyBytes: Int) extends Component {
  val bytes: Int = Protocol.Match.bytes + keyBytes

  val io = new Bundle {
    val pair = in(Pair(config))
    val verdict = slave Stream Fragment(Verdict())
    val announce = master(Event)
    val payload = master Stream Bits(CommandPort.ReplyWidth bits)
  }

  val fsm = new StateMachine {
    setEncoding(binaryOneHot)
    val idle = makeInstantEntry()
    val announcing, ciphertext, trapdoor, lowKey, highKey = new State

    io.announce.valid := isActive(announcing)
    io.verdict.ready := False
    io.payload.setIdle()

    private def send(word: Bits)(next: => Unit): Unit = {
      io.payload.valid := io.verdict.valid
      io.payload.payload := word.resized
      when(io.payload.fire)(next)
    }

    idle.whenIsActive(when(io.verdict.valid) {
      when(io.verdict.matched)(goto(announcing)).otherwise(io.verdict.ready := True)
    })
    announcing.whenIsActive(when(io.announce.ready)(goto(ciphertext)))
    ciphertext.whenIsActive(send(io.pair.ciphertext.asBits)(goto(trapdoor)))
    trapdoor.whenIsActive(send(io.pair.trapdoor.asBits)(goto(lowKey)))
    lowKey.whenIsActive(send(io.verdict.key.takeLow(32))(goto(highKey)))
    highKey.whenIsActive(send(io.verdict.key.takeHigh(32)) {
      io.verdict.ready := True
      when(io.verdict.last)(goto(idle)).otherwise(goto(lowKey))
    })
  }
}
