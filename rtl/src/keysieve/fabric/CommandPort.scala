package keysieve.fabric

import spinal.core._
import spinal.lib._

/** A command's header, already checked. `length` counts payload bytes. */
case class Command() extends Bundle {
  val opcode = UInt(8 bits)
  val argument = Bits(32 bits)
  val length = UInt(CommandPort.LengthWidth bits)
}

/** A reply's header. `status` is a reply status of the protocol; `length` counts payload bytes. */
case class Reply() extends Bundle {
  val status = UInt(8 bits)
  val argument = Bits(32 bits)
  val length = UInt(CommandPort.LengthWidth bits)
}

object Reply {
  def bare(status: Int): Reply = {
    val reply = Reply()
    reply.status := status
    reply.argument := 0
    reply.length := 0
    reply
  }
}

object CommandPort {
  val LengthWidth = 32
  val ReplyWidth = 32
}

/** How the fabric (master) hands commands to a unit, one at a time.
  *
  *   1. The unit takes `command`, whose fields then hold still until its final reply is taken.
  *   1. `payload` brings the bytes, little-endian, in as few words as hold them.
  *   1. `checked` rises once all of the payload has arrived and holds until the final reply is
  *      taken. `intact` then says whether its checksum was right.
  *   1. The unit sends any number of replies with the status "partial", then one with another.
  *      Each is followed on `replyPayload` by as few words as hold its length.
  *
  * A unit may give its final reply at any time: the fabric discards the payload that was left
  * unread, and replaces the status if the checksum was wrong.
  */
case class CommandPort(payloadWidth: Int) extends Bundle with IMasterSlave {
  val command = Stream(Command())
  val payload = Stream(Bits(payloadWidth bits))
  val checked = Bool()
  val intact = Bool()
  val reply = Stream(Reply())
  val replyPayload = Stream(Bits(CommandPort.ReplyWidth bits))

  override def asMaster(): Unit = {
    master(command, payload)
    out(checked, intact)
    slave(reply, replyPayload)
  }
}
