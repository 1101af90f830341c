package keysieve.shake

import spinal.core._
import spinal.lib._

/** SHAKE128 and SHAKE256, at a round a cycle and 24 cycles a permutation.
  *
  * The sponge waits before its last round. That round then does everything at once: its result goes
  * to the output buffer, and the state becomes that result, or zero at the end of a message, plus
  * the next block. So absorbing, squeezing and changing messages take no cycle of their own.
  *
  * Reset abandons all work, and zeroes the state and both buffers within three cycles.
  */
class Shake extends Component {
  val io: ShakePort = slave(ShakePort())

  val padder = new Padder
  padder.io.command << io.command
  padder.io.message << io.message
  val block = padder.io.block

  // Each of these steers the whole state, so each is decided a cycle ahead.
  val advance = RegInit(True)
  val keep, absorb = RegInit(False)
  val capture = RegInit(False)
  val scrub = RegNext(False) init True
  val constant = Reg(Bits(64 bits))

  val state = Vec.fill(Keccak.Lanes)(Reg(Bits(64 bits)))
  val round = new Keccak.Round(state, constant)
  when(advance) {
    for (i <- state.indices) {
      val added = block.words.lift(i).map(_.andMask(absorb))
      state(i) := added.foldLeft(round.iota(i).andMask(keep))(_ ^ _)
    }
  }

  val output = new Area {
    val words = RegNextWhen(Vec(round.iota.take(Sponge.MaxRateWords)), capture || RegNext(scrub))
    val position = Reg(Bits(Sponge.MaxRateWords bits)) init 1
    val full = RegInit(False) setWhen capture
    val endsDigest = Reg(Bool())
    val left = Reg(UInt(log2Up(Sponge.MaxRateWords + 1) bits))

    val digest = Stream(Fragment(Bits(64 bits)))
    digest.valid := full
    digest.fragment := OHMux.or(position, words)
    digest.last := endsDigest && left === 1
    when(digest.fire) {
      position := position |<< 1
      left := left - 1
      when(left === 1) {
        position := 1
        full := False
      }
    }
    io.digest << digest.pipelined(StreamPipe.FULL)
  }

  val control = new Area {
    val index = Reg(UInt(log2Up(Keccak.Rounds) bits)) init Keccak.Rounds - 1
    val waiting = RegInit(True)
    val absorbing, squeezing = RegInit(False)
    val command = Reg(ShakeCommand())

    // These settle during the permutation.
    val rate = RegNext(
      Mux(command.shake256, U(Sponge.rateWords(true)), U(Sponge.rateWords(false)))
    )
    val endless = RegNext(command.digestWords === 0)
    val lastSqueeze = RegNext(!endless && command.digestWords <= rate)

    val squeezes = waiting && squeezing && !output.full
    val ending = squeezes && lastSqueeze
    val absorbs = block.valid && (waiting && !squeezing || ending)
    val permutes = absorbs || squeezes && !lastSqueeze

    advance := !waiting || squeezes || absorbs
    keep := !waiting || absorbing || squeezing && !lastSqueeze
    absorb := absorbs
    capture := squeezes
    block.ready := absorb
    constant := Vec(Keccak.roundConstants.map(B(_, 64 bits)))(index)
      .andMask(!waiting || absorbing || squeezing)

    when(!waiting) {
      index := index + 1
      waiting := index === Keccak.Rounds - 2
    }
    when(permutes) {
      index := 0
      waiting := False
    }
    when(squeezes) {
      output.left := Mux(lastSqueeze, command.digestWords.resize(widthOf(rate)), rate)
      output.endsDigest := lastSqueeze
      when(!endless)(command.digestWords := command.digestWords - rate)
    }
    squeezing.clearWhen(ending)
    when(absorbs) {
      command := block.command
      absorbing := !block.last
      squeezing := block.last
    }
  }
}
