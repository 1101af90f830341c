package keysieve.primitives

import keysieve.primitives.VendorCell.{Description, high, low, zero}
import spinal.core._
import spinal.lib._

case class RamWrite(width: Int, depth: Int) extends Bundle {
  val address = UInt(log2Up(depth) bits)
  val data = Bits(width bits)
}

/** What a memory is for. Only UltraScale+ has a choice: everywhere else each is a block RAM. */
sealed trait RamUse

object RamUse {
  case object Ordinary extends RamUse
  case object WideAndShallow extends RamUse
  case object Bulk extends RamUse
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
    case Target.UltraScale =>
      (use, Ramb36e2.widthFor(depth)) match {
        case (RamUse.WideAndShallow, _) => inferred("distributed")
        case (RamUse.Bulk, _) =>
          val tiers =
            (0 until depth by Ram.UltraRamDepth).indices.map(i => sliced(72)(uram288(_, i)))
          if (tiers.size == 1) tiers.head
          else tiers.read(Delay(tierOf(io.readAddress), Ram.Latency))
        case (_, Some(cellWidth)) => sliced(cellWidth)(ramb36e2(_, cellWidth))
        case _ => inferred("block")
      }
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

  private def ramb36e2(data: Bits, cellWidth: Int): Bits = {
    val write = Flow(RamWrite(widthOf(data), depth))
    write.valid := io.write.valid
    write.address := io.write.address
    write.data := data
    Ramb36e2(cellWidth, io.readAddress, write)
  }

  private def tierOf(address: UInt) = address >> log2Up(Ram.UltraRamDepth).min(widthOf(address))

  /** 4,096 words of 72 bits. Port A reads and port B writes. */
  private def uram288(data: Bits, tier: Int): Bits = {
    val cascade = Seq("ADDR" -> 23, "BWE" -> 9, "DIN" -> 72, "DOUT" -> 72) ++
      Seq("DBITERR", "EN", "RDACCESS", "RDB_WR", "SBITERR").map(_ -> 1)
    val unusedOnEachPort = cascade.map { case (bus, bits) => s"CAS_IN_$bus" -> bits } ++
      Seq("RST", "INJECT_SBITERR", "INJECT_DBITERR").map(_ -> 1)
    val unused = for ((bus, bits) <- unusedOnEachPort; port <- "AB") yield s"${bus}_$port" -> bits
    val cell = Description(
      "URAM288",
      Seq("OREG_A" -> "TRUE"),
      Seq("CLK"),
      Seq(
        ("ADDR_A", 23, io.readAddress.asBits.resize(log2Up(Ram.UltraRamDepth))),
        ("ADDR_B", 23, io.write.address.asBits.resize(log2Up(Ram.UltraRamDepth))),
        ("DIN_B", 72, data),
        ("EN_B", 1, (io.write.valid && tierOf(io.write.address) === tier).asBits),
        ("BWE_B", 9, B"9'x1ff")
      ) ++ zero("DIN_A" -> 72, "BWE_A" -> 9) ++ zero(unused: _*) ++ low("RDB_WR_A", "SLEEP") ++
        high("EN_A", "RDB_WR_B", "OREG_CE_A", "OREG_CE_B", "OREG_ECC_CE_A", "OREG_ECC_CE_B"),
      Seq("DOUT_A" -> 72)
    )
    VendorCell(target, cell)("DOUT_A")
  }
}

object Ram {
  val Latency = 2

  /** The widths and depths of a DP16KD. */
  private val Ecp5Shapes = Seq(36, 18, 9, 4, 2, 1).zip(LazyList.iterate(512)(_ * 2))

  private val UltraRamDepth = 4096
}
