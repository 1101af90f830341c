package keysieve

import spinal.core._
import spinal.lib._

package object streams {
  implicit class Packets[T <: Data](private val stream: Stream[Fragment[T]]) extends AnyVal {

    /** The same transfers and packet ends, with another payload. */
    def carrying[U <: Data](value: U): Stream[Fragment[U]] =
      stream.translateWith(value).addFragmentLast(stream.last)
  }
}
