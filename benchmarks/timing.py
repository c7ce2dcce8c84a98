"""The time and memory of one step."""

import threading
import time
from collections.abc import Callable

import psutil


def timed(step: Callable[[], object]) -> tuple[float, float]:
    """The step's seconds, and the peak megabytes of this process's children meanwhile."""
    peak, done = [0.0], threading.Event()

    def watch() -> None:
        while not done.wait(0.1):
            try:
                peak[0] = max(peak[0], sum(each.memory_info().rss for each in psutil.Process().children(True)) / 1e6)
            except psutil.Error:
                continue

    threading.Thread(target=watch).start()
    started = time.perf_counter()
    try:
        step()
    finally:
        done.set()
    return time.perf_counter() - started, peak[0]
