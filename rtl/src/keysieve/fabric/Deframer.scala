package keysieve.fabric

import keysieve.spec.{Field, Protocol}
import spinal.core._
import spinal.lib._
import spinal.lib.fsm._

/** Takes command frames apart, one at a time, at a word a cycle.
  *
  * The header is checked before anything acts on it. The payload streams through, and its verdict
  * follows. After a bad header the frame boundaries are unknown. Hunting for the next one could run
  * a frame that a sender hid inside a ciphertext, so all input is dropped until reset.
  */
class Deframer(width: Int) extends Component {
  val io = new Bundle {
    val input = slave Stream Bits(width bits)

    /** From a good header until `release`, which may be given once `checked` is up. */
    val command = master Flow Command()
    val sequence = out Bits (Protocol.Header.sequence.bits bits)
    val payload = master Stream Bits(width bits)
    val checked = out Bool ()
    val intact = out(Reg(Bool()))
    val release = in Bool ()
    val lost = out Bool ()
  }

  private val wordBytes = width / 8
  private val headerWords = (Protocol.Header.bytes / wordBytes).max(1)

  val header = Reg(Bits(headerWords * width bits))
  private def field(field: Field) = header(field.lowBit, field.bits bits)
  io.command.opcode := field(Protocol.Header.opcode).asUInt
  io.command.argument := field(Protocol.Header.argument)
  io.command.length := field(Protocol.Header.length).asUInt
  io.sequence := field(Protocol.Header.sequence)

  val crc = new Crc32c(width)
  val checkMatches = io.input.payload === crc.value.resize(width)
  val payloadWords = new WordCountdown(wordBytes)
  io.payload.payload := io.input.payload

  val fsm = new StateMachine {
    setEncoding(binaryOneHot)
    val start = makeInstantEntry()
    val inHeader, headerCheck, judging, inPayload, payloadCheck, holding, lost = new State
    val headerWord = Counter(headerWords)

    start.whenIsActive(goto(inHeader))
    inHeader.whenIsActive(when(io.input.valid) {
      header := (io.input.payload ## header) >> width
      headerWord.increment()
      when(headerWord.willOverflowIfInc)(goto(headerCheck))
    })
    headerCheck.whenIsActive(when(io.input.valid) {
      io.intact := checkMatches && field(Protocol.Header.magic) === Protocol.MAGIC
      payloadWords.load(io.command.length)
      goto(judging)
    })
    judging.whenIsActive {
      goto(inPayload)
      when(payloadWords.done)(goto(payloadCheck))
      when(!io.intact)(goto(lost))
    }
    inPayload.whenIsActive(when(io.payload.fire) {
      payloadWords.step()
      when(payloadWords.last)(goto(payloadCheck))
    })
    payloadCheck.whenIsActive(when(io.input.valid) {
      io.intact := checkMatches
      goto(holding)
    })
    holding.whenIsActive(when(io.release)(goto(start)))

    private def inAnyOf(states: State*) = states.map(isActive).orR
    io.input.ready := inAnyOf(inHeader, headerCheck, payloadCheck, lost) ||
      isActive(inPayload) && io.payload.ready
    io.payload.valid := isActive(inPayload) && io.input.valid
    io.command.valid := inAnyOf(inPayload, payloadCheck, holding)
    io.checked := isActive(holding)
    io.lost := isActive(lost)

    when(isActive(inHeader) && io.input.valid || io.payload.fire)(crc.absorb(io.input.payload))
    when(isActive(start))(crc.restart())
  }
}
