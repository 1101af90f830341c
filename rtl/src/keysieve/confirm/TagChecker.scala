package keysieve.confirm

import keysieve.shake.ShakePort
import keysieve.spec.Peks
import keysieve.streams.SmallFifo
import spinal.core._
import spinal.lib._
import spinal.lib.fsm._

/** Compares H2(y, B) with the tag, then gives y with the verdict. */
class TagChecker(keyWords: Int, bWords: Int) extends Component {
  val io = new Bundle {
    val key, b, tag = slave Stream Bits(64 bits)
    val shake = master(ShakePort())
    val verdict = master Stream Fragment(Verdict())
  }
  import io.shake.{command, digest, message}

  val kept = SmallFifo(Bits(64 bits), keyWords)
  kept.io.push << io.key.asFlow.takeWhen(io.key.ready).toStream

  val fsm = new StateMachine {
    setEncoding(binaryOneHot)
    val idle = makeInstantEntry()
    val starting, domain, key, b, comparing, reporting = new State
    val keyWord = Counter(keyWords, io.key.fire || io.verdict.fire)
    val bWord = Counter(bWords, io.b.fire)
    val matched = Reg(Bool())

    command.valid := isActive(starting)
    command.shake256 := True
    command.digestWords := Peks.TAG_BYTES / 8

    message.valid := isActive(domain) || isActive(key) && io.key.valid || isActive(b) && io.b.valid
    message.data := Mux(isActive(key), io.key.payload, io.b.payload)
    when(isActive(domain))(message.data := B(BigInt(Peks.DOMAIN_H2.getBytes.reverse)).resized)
    message.last := bWord.willOverflowIfInc
    message.bytes := 8
    io.key.ready := isActive(key) && message.ready
    io.b.ready := isActive(b) && message.ready

    val compared = StreamJoin(digest, io.tag)
      .translateWith(digest.last ## (digest.fragment === io.tag.payload))
      .toFlow
      .stage()
    val Seq(equal, lastCompared) = compared.payload.asBools.toSeq

    io.verdict.arbitrationFrom(kept.io.pop.continueWhen(isActive(reporting)))
    io.verdict.matched := matched
    io.verdict.key := kept.io.pop.payload
    io.verdict.last := keyWord.willOverflowIfInc

    idle.whenIsActive(when(io.key.valid)(goto(starting)))
    starting.whenIsActive(when(command.ready)(goto(domain)))
    domain.whenIsActive {
      matched := True
      when(message.ready)(goto(key))
    }
    key.whenIsActive(when(keyWord.willOverflow)(goto(b)))
    b.whenIsActive(when(bWord.willOverflow)(goto(comparing)))
    comparing.whenIsActive(when(compared.valid) {
      matched.clearWhen(!equal)
      when(lastCompared)(goto(reporting))
    })
    reporting.whenIsActive(when(keyWord.willOverflow)(goto(idle)))
  }
}
