"""Seeded PEKS searches with known matches, for the tests of the hardware."""

import functools
import random

from keysieve import peks


@functools.cache
def key_for(set_name):
    return peks.SecretKey.generate(set_name, seed=bytes(32))


def search_for(set_name, trapdoor_count, matching):
    """Ciphertext i matches trapdoor matching[i], or none if that is None."""
    key = key_for(set_name)
    words = [b"absent" if index is None else b"%d" % index for index in matching]
    trapdoors = key.trapdoors([b"%d" % index for index in range(trapdoor_count)])
    return trapdoors, key.public_key.encrypt(words, seed=random.Random(1).randbytes(32))


def agreed(trapdoors, ciphertexts, card, exact=False):
    """The card's counters, once it has given the CPU's matches, keys and counts."""
    expected, matches = [], []
    cpu = peks.scan(trapdoors, ciphertexts, expected.extend, exact=exact)
    stats = peks.scan(trapdoors, ciphertexts, matches.extend, exact=exact, device=card)
    assert matches == expected
    assert (stats.tests, stats.probes, stats.confirms) == (cpu.tests, cpu.probes, cpu.confirms)
    return stats


def items_of(batch):
    size = len(batch.data) // len(batch)
    return [batch.data[start : start + size] for start in range(0, len(batch.data), size)]


def words_of(data, width):
    """Little-endian words of `width` bits. The last is padded with zeros."""
    size = width // 8
    return [int.from_bytes(data[i : i + size], "little") for i in range(0, len(data), size)]


def signed_values(data, width):
    packed = int.from_bytes(data, "little")
    values = (packed >> shift & (1 << width) - 1 for shift in range(0, 8 * len(data), width))
    return [value - (value >> width - 1 << width) for value in values]
