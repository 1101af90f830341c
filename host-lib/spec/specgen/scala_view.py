"""The Scala view."""

import json
from collections.abc import Iterator

from .model import Row, Spec, Value, layout_bytes, pascal_case

FIELD_CLASS = """package keysieve.spec

final case class Field(offset: Int, bytes: Int) {
  def lowBit: Int = 8 * offset
  def bits: Int = 8 * bytes
}
"""
_TYPES = {bool: "Boolean", int: "Int", float: "Double", str: "String", list: "Seq[Int]"}


def _identifier(name: str) -> str:
    """Back-quoted, in case it is a keyword."""
    return f"`{name[0].lower()}{pascal_case(name)[1:]}`"


def _literal(value: Value) -> str:
    if isinstance(value, list):
        return f"Seq({', '.join(map(str, value))})"
    return json.dumps(value) + ("L" if isinstance(value, int) and value >= 1 << 31 else "")


def _table(name: str, rows: list[Row]) -> Iterator[str]:
    row_type = f"{pascal_case(name)}Row"
    columns = (f"{_identifier(key)}: {_TYPES[type(value)]}" for key, value in rows[0].items())
    yield f"final case class {row_type}({', '.join(columns)})"
    values = (f"{row_type}({', '.join(_literal(row[key]) for key in rows[0])})" for row in rows)
    yield f"val {_identifier(name)}: Seq[{row_type}] = Seq({', '.join(values)})"


def _body(spec: Spec) -> Iterator[str]:
    yield from (f"val {name} = {_literal(value)}" for name, value in spec.constants.items())
    for name, members in spec.enums.items():
        yield f"object {pascal_case(name)} {{"
        yield from (f"  val {member.name} = {_literal(member.value)}" for member in members)
        yield "}"
    for name, rows in spec.tables.items():
        yield from _table(name, rows)
    for name, fields in spec.layouts.items():
        yield f"object {pascal_case(name)} {{"
        yield f"  val bytes = {layout_bytes(fields)}"
        yield from (f"  val {_identifier(f.name)} = Field({f.offset}, {f.bytes})" for f in fields)
        yield "}"


def source(spec: Spec) -> str:
    opening = [f"// {spec.banner}", "package keysieve.spec", f"object {pascal_case(spec.name)} {{"]
    return "\n".join([*opening, *(f"  {line}" for line in _body(spec)), "}\n"])
