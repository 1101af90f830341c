package keysieve.control

import keysieve.primitives.{Rom, SmallMemory, Target}
import keysieve.spec.Control._
import spinal.core._
import spinal.lib._

import java.nio.file.{Files, Path, Paths}

/** VexRiscv's smallest ready-made configuration: RV32I, no caches, two Wishbone buses. */
private class VexRiscv(target: Target) extends BlackBox {
  class Wishbone extends Bundle {
    val CYC, STB, WE = out Bool ()
    val ACK, ERR = in Bool ()
    val ADR = out UInt (30 bits)
    val DAT_MISO = in Bits (32 bits)
    val DAT_MOSI = out Bits (32 bits)
    val SEL = out Bits (4 bits)
    val CTI = out Bits (3 bits)
    val BTE = out Bits (2 bits)
  }

  val clk, reset, timerInterrupt, softwareInterrupt = in Bool ()
  val externalResetVector, externalInterruptArray = in Bits (32 bits)
  val iBusWishbone, dBusWishbone = new Wishbone
  mapCurrentClockDomain(clk, reset)

  /** Its register file is a [[SmallMemory]] too. */
  private val source = if (target == Target.UltraScale) "VexRiscv_lut_ram.v" else "VexRiscv.v"
  addRTLPath(ControlCpu.built(source).toString)
}

case class RegisterAccess() extends Bundle {
  val index = UInt(log2Up(Register.bytes / 4) bits)
  val write = Bool()
  val data = Bits(32 bits)
}

/** An access holds until `done`, which brings the value read. */
case class CpuPort() extends Bundle with IMasterSlave {
  val access = Flow(RegisterAccess())
  val done = Flow(Bits(32 bits))

  override def asMaster(): Unit = {
    master(access)
    slave(done)
  }
}

trait Cpu extends Component {
  def io: CpuPort
}

/** The processor with its firmware and its stack. One access runs at a time, fully registered: the
  * firmware only sequences, so its speed matters less than the core's clock.
  *
  * @param fastClock
  *   the ROM needs its output register, and so is given each address a cycle sooner
  */
class ControlCpu(target: Target, fastClock: Boolean) extends Cpu {
  val io: CpuPort = master(CpuPort())

  private val cpu = new VexRiscv(target).setName("cpu")
  cpu.externalResetVector := ROM_BASE
  cpu.externalInterruptArray := 0
  cpu.timerInterrupt := False
  cpu.softwareInterrupt := False
  private val (fetch, data) = (cpu.iBusWishbone, cpu.dBusWishbone)

  val wanted = Mux(data.STB, data.ADR, fetch.ADR)
  val busy = RegInit(False)
  val starting = RegInit(False)
  val forData, write = Reg(Bool())
  val address = Reg(UInt(log2Up(REGISTERS_BASE) - 1 bits))
  val writeData = RegNext(data.DAT_MOSI)
  val byteEnables = RegNext(data.SEL)
  starting := False
  when(!busy) {
    busy := data.STB || fetch.STB
    starting := data.STB || fetch.STB
    forData := data.STB
    write := data.STB && data.WE
    address := wanted.resized
  }
  val inRam = address(log2Up(RAM_BASE / 4))
  val inRegisters = address(log2Up(REGISTERS_BASE / 4))

  val fromRom =
    if (fastClock) Rom(ControlCpu.firmware, 32, target)(wanted.resize(log2Up(ROM_BYTES / 4)))
    else {
      val rom = Mem(Bits(32 bits), ROM_BYTES / 4).initBigInt(ControlCpu.firmware).setName("rom")
      rom.readSync(address.resized)
    }
  val ram = SmallMemory(Mem(Bits(32 bits), RAM_BYTES / 4), target).addAttribute("no_rw_check")
  ram.write(address.resized, writeData, starting && write && inRam, byteEnables)
  val fromMemory = Mux(inRam, ram.readSync(address.resized), fromRom)

  io.access.valid := RegInit(False) setWhen (starting && inRegisters) clearWhen io.done.valid
  io.access.index := address.resized
  io.access.write := write
  io.access.data := writeData

  val finishing = (RegNext(starting && !inRegisters) init False) || io.done.valid
  val readData = RegNext(Mux(inRegisters, io.done.payload, fromMemory))
  fetch.ACK := RegNext(finishing && !forData) init False
  data.ACK := RegNext(finishing && forData) init False
  busy.clearWhen(fetch.ACK || data.ACK)
  for (bus <- Seq(fetch, data)) {
    bus.DAT_MISO := readData
    bus.ERR := False
  }
}

object ControlCpu {

  /** A file that `make` leaves beside the firmware. */
  def built(name: String): Path = Paths.get(System.getProperty("keysieve.build"), "firmware", name)

  private def firmware: Seq[BigInt] = {
    val image = Files.readAllBytes(built("firmware.bin")).padTo(ROM_BYTES, 0.toByte)
    image.grouped(4).map(word => BigInt(1, word.reverse)).toSeq
  }
}
