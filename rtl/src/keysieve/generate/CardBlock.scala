package keysieve.generate

import keysieve.pcie.{Card, Endpoint}
import keysieve.spec.Pcie
import spinal.core.Component

object CardBlock extends Block {
  def board(parameters: Parameters): Pcie.BoardsRow = {
    val name = parameters.string("BOARD", Pcie.boards.head.name)
    val found = Pcie.boards.find(_.name == name)
    require(
      found.nonEmpty,
      s"BOARD must be one of ${Pcie.boards.map(_.name).mkString(", ")}: '$name'"
    )
    found.get
  }

  def build(parameters: Parameters): Component =
    new Card(board(parameters), parameters.int("ENGINES", board(parameters).engines))

  def describe(parameters: Parameters): String =
    s"The top level for ${board(parameters).part}. It needs the IP that fpga/xilinx/build.tcl makes."
}

object EndpointBlock extends Block {
  def build(parameters: Parameters): Component = {
    val board = CardBlock.board(parameters)
    new Endpoint(Card.core(board, parameters.int("ENGINES", board.engines), parameters.target))
  }

  def describe(parameters: Parameters): String =
    s"A board's DMA engine and core, without its PCIe block.\n\n${DmaBlock.Link}"
}
