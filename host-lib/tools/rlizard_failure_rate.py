"""Prints the probability that an honest RLizard ciphertext decrypts wrongly, for every set.

A coefficient decrypts correctly while its noise e*r - f1*s + f2 lies in [-q/4, q/4), where f1 and
f2 are what rounding added to c1 and c2. Its exact distribution is a convolution, taking the
rounding errors as uniform and independent. A union bound covers the n coefficients.

Run from the root of the repository, after `make host`:

    PYTHONPATH=build/python build/tools/bin/python host-lib/tools/rlizard_failure_rate.py
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from _keysieve.spec import rlizard

# Probabilities of -k..k, for some k. Nothing is ever subtracted, so tiny tails keep their digits.
Distribution = NDArray[np.float64]


def table_noise(cumulative: Sequence[int]) -> Distribution:
    """What the table-driven sampler draws: a magnitude from the table, and a random sign."""
    magnitudes = np.diff([-1, *cumulative]) / (cumulative[-1] + 1)
    return with_random_sign(np.concatenate([np.zeros(len(magnitudes) - 1), magnitudes]))


def rounding_error(dropped_bits: int) -> Distribution:
    """Uniform on (-step/2, step/2], because ties round up."""
    step = 1 << dropped_bits
    return np.concatenate([[0.0], np.full(step, 1 / step)])


def with_random_sign(distribution: Distribution) -> Distribution:
    return (distribution + distribution[::-1]) / 2


def sum_of(count: int, term: Distribution) -> Distribution:
    total: Distribution = np.ones(1)
    for _ in range(count):
        total = np.convolve(total, term).astype(np.float64)
    return total


def decryption_noise(parameters: Any, p2_bits: int) -> Distribution:
    key_noise = sum_of(parameters.r_weight, table_noise(parameters.noise))
    c1_error = with_random_sign(rounding_error(parameters.q_bits - parameters.p_bits))
    both = np.convolve(key_noise, sum_of(parameters.s_weight, c1_error))
    return np.convolve(both, rounding_error(parameters.q_bits - p2_bits)).astype(np.float64)


def log2_failure_rate(parameters: Any, p2_bits: int) -> float:
    noise = decryption_noise(parameters, p2_bits)
    values = np.arange(len(noise)) - len(noise) // 2
    limit = 1 << parameters.q_bits - 2
    return math.log2(parameters.n * noise[(values < -limit) | (values >= limit)].sum())


def main() -> None:
    print(f"{'set':12} {'p2':>4} {'log2 of failure rate':>21} {'with p2 halved':>15}")
    for row in rlizard.SETS:
        chosen, halved = (log2_failure_rate(row, row.p2_bits - less) for less in (0, 1))
        print(f"{row.name:12} {1 << row.p2_bits:4} {chosen:21.1f} {halved:15.1f}")


if __name__ == "__main__":
    main()
