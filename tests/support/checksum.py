"""CRC-32C a bit at a time: the reference for the library, the driver and the RTL."""

from _keysieve.spec.protocol import CRC_POLYNOMIAL


def crc32c(data: bytes, crc: int = 0) -> int:
    """`crc` is that of whatever came before `data`."""
    crc ^= 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ CRC_POLYNOMIAL * (crc & 1)
    return crc ^ 0xFFFFFFFF
