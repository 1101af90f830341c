"""Reads and writes a fixed byte layout. It ships beside the generated Python views."""


class Layout:
    def __init__(self, fields: dict[str, tuple[int, int]]) -> None:
        self.fields = fields
        """Each field's offset and size in bytes."""
        self.size = sum(size for _, size in fields.values())

    def pack(self, **values: int | bytes) -> bytes:
        """Fields that are not named are zero."""
        packed = bytearray(self.size)
        for name, value in values.items():
            offset, size = self.fields[name]
            raw = value.to_bytes(size, "little") if isinstance(value, int) else value
            if len(raw) != size:
                raise ValueError(f"{name} takes {size} bytes, not {len(raw)}")
            packed[offset : offset + size] = raw
        return bytes(packed)

    def raw(self, data: bytes, name: str) -> bytes:
        offset, size = self.fields[name]
        if len(data) < offset + size:
            raise ValueError(f"the data ends before {name}")
        return data[offset : offset + size]

    def integer(self, data: bytes, name: str) -> int:
        return int.from_bytes(self.raw(data, name), "little")
