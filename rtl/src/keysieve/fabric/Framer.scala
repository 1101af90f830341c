package keysieve.fabric

import keysieve.spec.{Field, Protocol}
import spinal.core._
import spinal.lib._
import spinal.lib.fsm._

/** A reply, and the command that it answers. */
case class AddressedReply() extends Bundle {
  val opcode = UInt(Protocol.Header.opcode.bits bits)
  val sequence = Bits(Protocol.Header.sequence.bits bits)
  val reply = Reply()
}

/** Makes reply frames, a 32-bit word a cycle. `last` marks the end of each, for links that send
  * packets.
  */
class Framer extends Component {
  private val width = CommandPort.ReplyWidth

  val io = new Bundle {
    val header = slave Stream AddressedReply()
    val payload = slave Stream Bits(width bits)
    val output = master Stream Fragment(Bits(width bits))
  }

  private def encode(header: AddressedReply): Bits = {
    val bits = Bits(8 * Protocol.Header.bytes bits)
    def put(field: Field, value: Data) = bits(field.lowBit, field.bits bits) := value.asBits
    put(Protocol.Header.magic, B(Protocol.MAGIC, Protocol.Header.magic.bits bits))
    put(Protocol.Header.opcode, header.opcode)
    put(Protocol.Header.status, header.reply.status)
    put(Protocol.Header.sequence, header.sequence)
    put(Protocol.Header.argument, header.reply.argument)
    put(Protocol.Header.length, header.reply.length)
    bits
  }

  /** Words before the checksum stage, which fills in those marked `isCheck`. */
  case class Unchecked() extends Bundle {
    val data = Bits(width bits)
    val isCheck = Bool()
  }
  val words = Stream(Fragment(Unchecked()))

  val fsm = new StateMachine {
    setEncoding(binaryOneHot)
    val idle = makeInstantEntry()
    val inHeader, headerCheck, inPayload, payloadCheck = new State
    val header = RegNextWhen(io.header.payload, isActive(idle))
    val headerWords = encode(header).subdivideIn(width bits)
    val headerWord = Counter(headerWords.size)
    val payloadWords = new WordCountdown(width / 8)

    idle.whenIsActive(when(io.header.valid)(goto(inHeader)))
    inHeader.whenIsActive(when(words.ready) {
      headerWord.increment()
      payloadWords.load(header.reply.length)
      when(headerWord.willOverflowIfInc)(goto(headerCheck))
    })
    headerCheck.whenIsActive(when(words.ready) {
      when(payloadWords.done)(goto(payloadCheck)).otherwise(goto(inPayload))
    })
    inPayload.whenIsActive(when(words.fire) {
      payloadWords.step()
      when(payloadWords.last)(goto(payloadCheck))
    })
    payloadCheck.whenIsActive(when(words.ready)(goto(idle)))

    io.header.ready := isActive(idle)
    io.payload.ready := isActive(inPayload) && words.ready
    words.valid := Mux(isActive(inPayload), io.payload.valid, !isActive(idle))
    words.data := Mux(isActive(inPayload), io.payload.payload, headerWords(headerWord))
    words.isCheck := isActive(headerCheck) || isActive(payloadCheck)
    words.last := isActive(payloadCheck)
  }

  val checksum = new Area {
    val input = words.pipelined(StreamPipe.FULL)
    val crc = new Crc32c(width)
    when(input.fire && !input.isCheck)(crc.absorb(input.data))
    when(input.fire && input.last)(crc.restart())

    val output = Stream(Fragment(Bits(width bits)))
    output.arbitrationFrom(input)
    output.fragment := Mux(input.isCheck, crc.value, input.data)
    output.last := input.last
    io.output << output.pipelined(StreamPipe.FULL)
  }
}
