package keysieve.ntt

import keysieve.primitives.Ram
import keysieve.spec.Ntt.Op
import keysieve.streams.CreditBuffer
import spinal.core._
import spinal.lib._

/** Negacyclic transforms, products and convolutions, from a stream to a stream.
  *
  * Jobs alternate between two workspaces, each with room for a and b. While the butterflies work in
  * one, the other gives its result and takes the next input. So in a batch, a transform costs its
  * (N/2) log2 N butterflies and no more.
  */
class NttEngine(config: NttConfig) extends Component {
  val io: NttPort = slave(NttPort(config, config.butterflies, config.butterflies))

  object Phase extends SpinalEnum(binaryOneHot) {
    val EMPTY, LOADING, LOADED, COMPUTING, STORING = newElement()
  }
  val phases = Vec.fill(2)(RegInit(Phase.EMPTY))
  val jobs = Vec.fill(2)(Reg(NttJob(config)))

  /** The workspace that a unit works on next. */
  class Turn extends Area {
    val workspace = Reg(UInt(1 bits)) init 0
    val job = jobs(workspace)
    def in(phase: Phase.E): Bool = phases(workspace) === phase
    def passOn(phase: Phase.E): Unit = {
      phases(workspace) := phase
      workspace := ~workspace
    }
  }

  val loader = new Turn {
    val loading = RegInit(False)
    val wiping, loadsB = Reg(Bool())
    val place = Reg(Place(config))
    val lastWord = Reg(config.WordIndex)

    io.job.ready := !loading && in(Phase.EMPTY)
    when(io.job.fire) {
      job := io.job.payload
      phases(workspace) := Phase.LOADING
      loading := True
      wiping := io.job.is(Op.WIPE)
      loadsB := io.job.loadsB
      lastWord := config.lastWord(io.job.logN)
      place.clearAll()
    }

    io.input.ready := loading && !wiping
    val write = Flow(BankWrite(config))
    write.valid := loading && (wiping || io.input.valid)
    write.workspace := workspace
    write.address := place.address
    write.data.assignFromBits(io.input.payload.asBits.andMask(!wiping))
    val bank = RegNext(place.bank)
    val written = write.stage()

    when(write.valid) {
      place.word := (place.word + 1) & lastWord
      when(place.word === lastWord) {
        place.onB := True
        when(place.onB || !loadsB) {
          loading := False
          passOn(Phase.LOADED)
        }
      }
    }
  }

  val datapath = new Datapath(config)
  val compute = new Turn {
    val offer = Stream(NttJob(config))
    offer.valid := in(Phase.LOADED)
    offer.payload := job
    when(offer.fire)(passOn(Phase.COMPUTING))

    val planner = new Planner(config)
    val sequencer = new Sequencer(config, Datapath.latency(config))
    planner.io.job << offer.halfPipe()
    sequencer.io.passes << planner.io.passes
    datapath.io.steps << sequencer.io.steps
    when(datapath.io.finished.valid)(phases(datapath.io.finished.payload) := Phase.STORING)
  }

  val readData = Vec(Vec(config.Word, 2), 2)
  datapath.io.readData := readData

  val storer = new Turn {
    val storing = RegInit(False)
    val place = Place(config)
    place.onB := False
    place.word.setAsReg()
    val lastWord = Reg(config.WordIndex)
    val logLengths = Vec(jobs.map { job =>
      RegNext(job.logN - job.logSpacing.andMask(job.is(Op.INVERSE, Op.CONVOLVE)))
    })
    when(!storing) {
      storing := in(Phase.STORING)
      place.word := 0
      lastWord := config.lastWord(logLengths(workspace))
    }

    // A wipe's zeros pass through the buffer too, marked as `last`, and are dropped after it.
    val buffer = new CreditBuffer(Fragment(config.Word), 8)
    val issued = storing && buffer.io.room
    buffer.io.issued := issued
    when(issued) {
      place.word := place.word + 1
      when(place.word === lastWord) {
        storing := False
        passOn(Phase.EMPTY)
      }
    }

    private def atData[T <: Data](signal: T) = Delay(signal, Datapath.ReadLatency)
    val word = Flow(Fragment(config.Word))
    word.valid := Delay(issued, Datapath.ReadLatency, init = False)
    word.last := atData(job.is(Op.WIPE))
    word.fragment := readData(atData(workspace))(atData(place.bank).asUInt)
    buffer.io.returned << word.stage()
    io.output << buffer.io.answers.throwWhen(buffer.io.answers.last).toStreamOfFragment
  }

  val banks = for (workspace <- 0 to 1; bank <- 0 to 1) yield {
    val ram = new Ram(config.wordWidth, config.words, config.target)
    val computed = datapath.io.writes(bank)
    val loaded = loader.written
    val isLoad = loaded.valid && loaded.workspace === workspace
    val write = Mux(isLoad, loaded.payload, computed.payload)
    val isComputed = computed.valid && computed.workspace === workspace
    ram.io.write.valid := RegNext(
      isLoad && loader.bank === Bool(bank == 1) || isComputed
    ) init False
    ram.io.write.address := RegNext(write.address)
    ram.io.write.data := RegNext(write.data.asBits)

    val storing = phases(workspace) === Phase.STORING
    ram.io.readAddress := RegNext(
      Mux(storing, storer.place.address, datapath.io.readAddresses(bank))
    )
    readData(workspace)(bank).assignFromBits(ram.io.readData)
    ram
  }
}
