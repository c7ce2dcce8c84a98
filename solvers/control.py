"""Progress, Stop and the time limit: one type for every long job."""

import math
import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

REPORT_SECONDS = 0.1  # How often a search reports its objective and bound.


class StopSignal(Protocol):
    """Anything that can say whether Stop was pressed, such as `threading.Event`."""

    def is_set(self) -> bool: ...


@dataclass(frozen=True)
class Progress:
    """Where a job stands. Searches give an objective and a bound; counted work gives `done` of `total`."""

    stage: str
    seconds: float = 0.0
    objective: float | None = None
    bound: float | None = None
    nodes: int = 0
    done: int = 0
    total: int = 0

    @property
    def gap(self) -> float | None:
        """The optimality gap, as a share of the objective."""
        return relative_gap(self.objective, self.bound)


def relative_gap(objective: float | None, bound: float | None) -> float | None:
    """The share of a non-negative objective that a better answer could still save."""
    if objective is None or bound is None:
        return None
    return max(0.0, (objective - bound) / objective) if objective > 0 else 0.0


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Control:
    """Tells a job when to give up, and passes its progress on. The clock starts when it is made.

    `threads` limits the threads of a job that runs beside others. None allows one for every core.
    """

    def __init__(
        self,
        *,
        time_limit: float | None = None,
        on_progress: Callable[[Progress], None] | None = None,
        stop: StopSignal | None = None,
        threads: int | None = None,
    ) -> None:
        if time_limit is not None and not time_limit >= 0:
            raise ValueError(f"time_limit must be zero or more seconds, not {time_limit}.")
        self.on_progress = on_progress
        self.threads = threads
        self.stop = threading.Event() if stop is None else stop
        self._started = time.monotonic()
        self._limit = math.inf if time_limit is None else time_limit

    @property
    def seconds(self) -> float:
        """Time since the start."""
        return time.monotonic() - self._started

    @property
    def remaining(self) -> float:
        """Seconds left, which is infinite without a limit."""
        return max(0.0, self._limit - self.seconds)

    @property
    def stopped(self) -> bool:
        """Whether Stop was pressed."""
        return self.stop.is_set()

    @property
    def over(self) -> bool:
        """Whether the job must now return what it has, through Stop or the time limit."""
        return self.stopped or self.remaining <= 0

    def within(self, time_limit: float | None, *, quiet: bool = False) -> "Control":
        """A control for one part of the job, which ends at the earlier of the two limits."""
        limit = self.remaining if time_limit is None else min(time_limit, self.remaining)
        return Control(
            time_limit=limit, on_progress=None if quiet else self.on_progress, stop=self.stop, threads=self.threads
        )

    def report(
        self,
        stage: str,
        *,
        objective: float | None = None,
        bound: float | None = None,
        nodes: int = 0,
        done: int = 0,
        total: int = 0,
    ) -> Progress:
        """Tell the listener, if any, where the job stands, and return the same for the job's own trace."""
        progress = Progress(stage, self.seconds, objective, bound, nodes, done, total)
        if self.on_progress is not None:
            self.on_progress(progress)
        return progress
