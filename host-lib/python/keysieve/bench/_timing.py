"""Timing for figures that are compared with each other."""

import time
from collections.abc import Callable

Work = Callable[[], object]


def best_in_turns(
    *works: Work, repeats: int = 5, clock: Callable[[], float] = time.thread_time
) -> list[float]:
    """The least seconds that each took. They take turns, so a busy moment slows them alike.

    The default clock is the calling thread's CPU time, which suits work on one core.
    """
    best = [float("inf")] * len(works)
    for _ in range(repeats):
        for i, work in enumerate(works):
            started = clock()
            work()
            best[i] = min(best[i], clock() - started)
    return best
