package keysieve.ternary

import spinal.core._
import spinal.lib._

/** Plus or minus y^rotation, with y^lanes = -1, and whether it is the last term of a sum. */
case class RowStep(config: TernaryConfig) extends Bundle {
  val rotation = UInt(config.laneBits bits)
  val negative = Bool()
  val last = Bool()
}

/** Sums rotated rows, one a cycle, and gives each sum lane by lane. It cannot stall: a sum must
  * have left before the last step of the next arrives.
  */
class RowAccumulator(config: TernaryConfig) extends Component {
  import config._

  val io = new Bundle {
    val step = slave Flow RowStep(config)
    val row = in(config.row)
    val sum = master Stream Fragment(coefficient)
  }

  // Two bits of the rotation in each cycle: a four-way choice is one level of logic.
  val (step, rotated) = (0 until laneBits by 2).foldLeft((io.step, io.row)) {
    case ((step, row), low) =>
      val amount = step.rotation(low, 2 min (laneBits - low) bits)
      val choices = (lane: Int) =>
        Vec.tabulate(1 << widthOf(amount))(by => row((lane - (by << low)) & (lanes - 1)))
      (step.stage(), RegNext(Vec.tabulate(lanes)(choices(_)(amount))))
  }

  val wrapped = ~(B(lanes bits, default -> True) |<< step.rotation)
  val adding = step.stage()
  val closing = adding.valid && adding.last
  val outgoing = Vec.fill(lanes)(Reg(coefficient) init 0)
  val waiting = Reg(Bits(lanes bits)) init 0

  io.sum.valid := waiting(0)
  io.sum.last := !waiting(1)
  io.sum.fragment := outgoing(0)
  when(io.sum.fire) {
    waiting := waiting |>> 1
    outgoing := Vec(outgoing.tail :+ U(0, width bits))
  }
  when(closing)(waiting.setAll())

  for (lane <- 0 until lanes) {
    val subtract = RegNext(step.negative ^ wrapped(lane))
    val addend = RegNext(rotated(lane))
    val partial = Reg(coefficient) init 0
    val total = partial + Mux(subtract, ~addend, addend) + subtract.asUInt
    when(adding.valid)(partial := total)
    when(closing) {
      partial := 0
      outgoing(lane) := total
    }
  }
}
