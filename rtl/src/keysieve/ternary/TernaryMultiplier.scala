package keysieve.ternary

import keysieve.primitives.Ram
import spinal.core._
import spinal.lib._

/** A list of signed positions times a dense polynomial, modulo x^n + 1 and 2^width.
  *
  * With R = n / lanes and y = x^R, a polynomial is R rows: row j is the polynomial in y whose lane
  * l is coefficient l R + j. Times x^(u R + v), row j - v moves to row j and is rotated by u lanes,
  * or by u + 1 if j < v. So each term costs one aligned read for each row of the product, and the
  * sums stay in registers. `dense` and `product` run row by row: 0, R, 2 R, ..., 1, R + 1, ...
  *
  * Without stalls a job takes n cycles to load and n weight / lanes to multiply, while the product
  * leaves. Positions and signs only choose data and on-chip addresses, never the timing.
  */
class TernaryMultiplier(config: TernaryConfig) extends Component {
  import config._

  val io = new Bundle {
    val job = slave Stream TernaryJob(config)
    val terms = slave Stream Term(maxN)
    val dense = slave Stream coefficient
    val product = master Stream coefficient

    /** Zeroes both memories, as a reset does; taken between jobs. */
    val wipe = slave(Event)
  }

  /** A term with its position split into u and v. */
  case class SplitTerm() extends Bundle {
    val negative = Bool()
    val lane = UInt(laneBits bits)
    val row = UInt(rowBits bits)
  }

  val termMemory = new Ram(SplitTerm().getBitsWidth, maxWeight, target)
  val rowMemory = new Ram(lanes * width, maxRows, target)
  val accumulator = new RowAccumulator(config)

  val wiping = RegInit(True)
  val loadingTerms, loadingRows, loading, multiplying = RegInit(False)
  val sumOwed = RegInit(False)

  val logRows = Reg(UInt(log2Up(rowBits + 1) bits)) init 0
  val lastRow = Reg(UInt(rowBits bits)) init 0
  val lastTerm = Reg(UInt(log2Up(maxWeight) bits)) init 0
  val termIndex = Reg(lastTerm) init 0
  val rowIndex = Reg(lastRow) init 0
  val atLastTerm = termIndex === lastTerm
  val atLastRow = rowIndex === lastRow

  def nextTerm(): Unit = termIndex := Mux(atLastTerm, U(0), termIndex + 1)
  def nextRow(): Unit = rowIndex := (rowIndex + 1) & lastRow

  val idle = !(wiping || loading || multiplying || sumOwed)
  io.wipe.ready := idle
  io.job.ready := idle && !io.wipe.valid
  when(io.job.fire) {
    val rows = io.job.logN - laneBits
    logRows := rows.resized
    lastRow := Vec.tabulate(rowBits)(rows > _).asBits.asUInt
    lastTerm := (io.job.weight - 1).resized
    Seq(loading, loadingTerms, loadingRows).foreach(_ := True)
  }

  val termLoader = new Area {
    val term = io.terms.haltWhen(!loadingTerms).toFlow
    val split = Reg(SplitTerm())
    split.negative := term.negative
    split.lane := (term.position >> logRows).resized
    split.row := term.position.resize(rowBits) & lastRow
    when(term.valid) {
      nextTerm()
      loadingTerms.clearWhen(atLastTerm)
    }
  }

  val rowLoader = new Area {
    val value = io.dense.haltWhen(!loadingRows).toFlow
    val lane = Counter(lanes, value.valid)
    val row = Reg(config.row)
    when(value.valid)(row := Vec(row.tail :+ value.payload))
    when(lane.willOverflow) {
      nextRow()
      loadingRows.clearWhen(atLastRow)
    }
  }

  when(loading && !loadingTerms && !loadingRows) {
    loading := False
    multiplying := True
  }

  val product = new Area {
    val issue = multiplying && !(atLastTerm && sumOwed)
    when(issue) {
      nextTerm()
      when(atLastTerm) {
        nextRow()
        sumOwed := True
        multiplying.clearWhen(atLastRow)
      }
    }

    termMemory.io.readAddress := termIndex
    val term = termMemory.io.readData.as(SplitTerm())
    val difference = Delay(rowIndex, Ram.Latency) -^ term.row
    val rotation = term.lane +^ difference.msb.asUInt
    rowMemory.io.readAddress := RegNext(difference.resize(rowBits) & lastRow)

    val toRow = 1 + Ram.Latency
    val step = accumulator.io.step
    step.valid := Delay(issue, Ram.Latency + toRow, init = False)
    step.last := Delay(atLastTerm, Ram.Latency + toRow)
    step.rotation := Delay(rotation.resize(laneBits), toRow)
    step.negative := Delay(term.negative ^ rotation.msb, toRow)
    accumulator.io.row.assignFromBits(rowMemory.io.readData)

    io.product << accumulator.io.sum.toStreamOfFragment
    sumOwed.clearWhen(accumulator.io.sum.lastFire)
  }

  // The sweep outlasts the memories, so that their zeros also flush the pipeline behind them.
  val wiper = new Area {
    val flushCycles = 16
    val address = Counter((maxWeight max maxRows) + flushCycles, wiping)
    wiping.setWhen(io.wipe.fire).clearWhen(address.willOverflow)
  }

  private def connect(memory: Ram, valid: Bool, address: UInt, data: Data): Unit = {
    when(wiping)(data.clearAll())
    memory.io.write.valid := RegNext(valid || wiping) init False
    memory.io.write.address := RegNext(
      Mux(wiping, wiper.address.value.resize(widthOf(address)), address)
    )
    memory.io.write.data := data.asBits
  }
  connect(termMemory, termLoader.term.valid, termIndex, termLoader.split)
  connect(rowMemory, rowLoader.lane.willOverflow, rowIndex, rowLoader.row)
}
