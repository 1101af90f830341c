"""Timing of single calls through the Python interface."""

import time
import timeit
from collections.abc import Callable

PYTHON_NOTE = "Processor time for a call from Python, which adds a few microseconds."


def mean_microseconds(call: Callable[[], object], count: int, repeats: int = 3) -> float:
    """The mean over `count` calls, in the best of several runs."""
    runs = timeit.repeat(call, timer=time.thread_time, repeat=repeats, number=count)
    return 1e6 * min(runs) / count
