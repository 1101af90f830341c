package keysieve.primitives

import spinal.core._

/** A cell of a vendor's library. Lattice splits each bus into single pins: A0, A1 and so on. */
private class VendorCell(cell: VendorCell.Description, splitBuses: Boolean) extends BlackBox {
  setDefinitionName(cell.name)
  addGenerics(cell.generics: _*)

  private def pins(bus: String, width: Int, direction: IODirection): Seq[Bits] =
    if (splitBuses && width > 1)
      (0 until width).map(i => direction(Bits(1 bits)).setName(s"$bus$i"))
    else Seq(direction(Bits(width bits)).setName(bus))

  val inputs: Seq[Seq[Bits]] = cell.inputs.map { case (bus, width, _) => pins(bus, width, in) }
  val outputs: Map[String, Seq[Bits]] =
    cell.outputs.map { case (bus, width) => bus -> pins(bus, width, out) }.toMap
  for (clock <- cell.clocks) mapCurrentClockDomain(in(Bool()).setName(clock))
}

private object VendorCell {

  /** Each input bus comes with its width and its driver, which is extended with zeros. */
  case class Description(
      name: String,
      generics: Seq[(String, Any)],
      clocks: Seq[String],
      inputs: Seq[(String, Int, Bits)],
      outputs: Seq[(String, Int)]
  )

  /** Instantiates the cell, and gives its outputs by name. */
  def apply(target: Target, cell: Description): String => Bits = {
    val instance = new VendorCell(cell, splitBuses = target == Target.Ecp5)
    for ((pins, (_, width, value)) <- instance.inputs.zip(cell.inputs))
      pins.zip(value.resize(width).subdivideIn(pins.size slices)).foreach { case (pin, bits) =>
        pin := bits
      }
    bus => Cat(instance.outputs(bus))
  }

  def high(pins: String*): Seq[(String, Int, Bits)] = pins.map((_, 1, B"1"))
  def low(pins: String*): Seq[(String, Int, Bits)] = pins.map((_, 1, B"0"))
  def zero(buses: (String, Int)*): Seq[(String, Int, Bits)] = buses.map(b => (b._1, b._2, B"0"))
}
