package keysieve.primitives

import keysieve.primitives.VendorCell.{Description, high, low, zero}
import spinal.core._
import spinal.lib._

case class RamWrite(width: Int, depth: Int) extends Bundle {
  val address = UInt(log2Up(depth) bits)
  val data = Bits(width bits)
}

/** What a memory is for. Only UltraScale+ has a choice: everywhere else each is a block RAM. */
sealed abstract class RamUse(val ultraScaleStyle: String)

object RamUse {
  case object Ordinary extends RamUse("block")
  case object WideAndShallow extends RamUse("distributed")
  case object Bulk extends RamUse("ultra")
}

/** One write port and one read port, read through an output register.
  *
  * It never stalls. A read of the address being written in the same cycle is undefined.
  */
class Ram(width: Int, depth: Int, target: Target, use: RamUse = RamUse.Ordinary) extends Component {
  val io = new Bundle {
    val write = slave Flow RamWrite(width, depth)
    val readAddress = in UInt (log2Up(depth) bits)
    val readData = out Bits (width bits)
  }

  private def sliced(cellWidth: Int)(cell: Bits => Bits): Bits =
    Cat(io.write.data.subdivideIn(cellWidth bits, strict = false).map(cell)).resize(width)

  io.readData := (target match {
    case Target.Ecp5 =>
      val (cellWidth, cellDepth) = Ram.Ecp5Shapes.find(_._2 >= depth).getOrElse {
        throw new IllegalArgumentException(s"an ECP5 block RAM cannot be $depth words deep")
      }
      sliced(cellWidth)(dp16kd(_, cellWidth, cellDepth))
    case Target.UltraScale if use == RamUse.Ordinary && depth <= 512 => sliced(72)(ramb36e2)
    case Target.UltraScale => inferred(use.ultraScaleStyle)
    case _ => inferred("block")
  })

  private def inferred(style: String): Bits = {
    val words = Mem(Bits(width bits), depth).setName("words")
    words.addAttribute("ram_style", style).addAttribute("no_rw_check")
    words.write(io.write.address, io.write.data, io.write.valid)
    RegNext(words.readSync(io.readAddress))
  }

  /** Port A writes and port B reads. At 36 bits, each borrows the other's data pins. */
  private def dp16kd(data: Bits, cellWidth: Int, cellDepth: Int): Bits = {
    def aligned(address: UInt) = (address << (14 - log2Up(cellDepth))).asBits.resize(14)
    val byteEnables = B(if (cellWidth >= 18) (1 << cellWidth / 9) - 1 else 0, 14 bits)
    val cell = Description(
      "DP16KD",
      Seq("A", "B").flatMap(p => Seq(s"DATA_WIDTH_$p" -> cellWidth, s"REGMODE_$p" -> "OUTREG")),
      Seq("CLKA", "CLKB"),
      Seq(
        ("ADA", 14, aligned(io.write.address) | byteEnables),
        ("ADB", 14, aligned(io.readAddress)),
        ("DIA", 18, data),
        ("DIB", 18, data.resize(36) >> 18),
        ("CEA", 1, io.write.valid.asBits)
      ) ++ zero("CSA" -> 3, "CSB" -> 3) ++ high("WEA", "CEB", "OCEA", "OCEB") ++
        low("WEB", "RSTA", "RSTB"),
      Seq("DOA" -> 18, "DOB" -> 18)
    )
    val outputs = VendorCell(target, cell)
    if (cellWidth == 36) outputs("DOB") ## outputs("DOA") else outputs("DOB").resize(cellWidth)
  }

  /** 512 words of 72 bits. Port A reads and port B writes, each through the pins of both. */
  private def ramb36e2(data: Bits): Bits = {
    val word = data.resize(72)
    val cell = Description(
      "RAMB36E2",
      Seq("READ_WIDTH_A" -> 72, "WRITE_WIDTH_B" -> 72, "DOA_REG" -> 1, "DOB_REG" -> 1) :+
        "CLOCK_DOMAINS" -> "COMMON",
      Seq("CLKARDCLK", "CLKBWRCLK"),
      Seq(
        ("ADDRARDADDR", 15, (io.readAddress << 6).asBits),
        ("ADDRBWRADDR", 15, (io.write.address << 6).asBits),
        ("DINADIN", 32, word),
        ("DINBDIN", 32, word >> 32),
        ("DINPADINP", 4, word >> 64),
        ("DINPBDINP", 4, word >> 68),
        ("ENBWREN", 1, io.write.valid.asBits),
        ("WEBWE", 8, B"xff")
      ) ++ zero("WEA" -> 4) ++ high("ENARDEN", "ADDRENA", "ADDRENB", "REGCEAREGCE", "REGCEB") ++
        low("RSTRAMARSTRAM", "RSTRAMB", "RSTREGARSTREG", "RSTREGB", "SLEEP"),
      Seq("DOUTADOUT" -> 32, "DOUTBDOUT" -> 32, "DOUTPADOUTP" -> 4, "DOUTPBDOUTP" -> 4)
    )
    Cat(cell.outputs.map(_._1).map(VendorCell(target, cell)))
  }
}

object Ram {
  val Latency = 2

  /** The widths and depths of a DP16KD. */
  private val Ecp5Shapes = Seq(36, 18, 9, 4, 2, 1).zip(LazyList.iterate(512)(_ * 2))
}
