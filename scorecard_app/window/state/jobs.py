"""Background jobs. Each has one thread, which relays progress and Stop, and hands heavy work to the workers."""

import itertools
import queue
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from scorecard_app.workers import Stopped, Workers
from solvers.control import Control, Progress

Result = TypeVar("Result")


@dataclass(frozen=True)
class _Job:
    number: int
    stop: threading.Event
    on_result: Callable[[Any], object]
    on_progress: Callable[[Progress], object] | None
    on_error: Callable[[Exception], object] | None


class Jobs(QObject):
    """At most one job runs in each named lane. Callbacks run on the window's thread, and never for a stale job."""

    changed = Signal()
    """A job started or ended."""
    progressed = Signal(str, object)
    failed = Signal(object)
    """A job without its own `on_error` raised this."""
    _reported = Signal()

    def __init__(self, workers: Workers, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.workers = workers
        self._lanes: dict[str, _Job] = {}
        self._threads: list[threading.Thread] = []
        self._reports: queue.SimpleQueue[tuple[str, int, str, Any]] = queue.SimpleQueue()
        self._numbers = itertools.count()
        self._closed = False
        self._reported.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def lanes(self) -> tuple[str, ...]:
        """The lanes that are busy, oldest first."""
        return tuple(self._lanes)

    def start(
        self,
        lane: str,
        work: Callable[[Control], Result],
        on_result: Callable[[Result], object],
        *,
        on_progress: Callable[[Progress], object] | None = None,
        on_error: Callable[[Exception], object] | None = None,
    ) -> None:
        """Run `work(control)` on a thread, in place of the lane's earlier job. Stopped calls nothing back."""
        if self._closed:
            return
        if earlier := self._lanes.pop(lane, None):
            earlier.stop.set()
        job = self._lanes[lane] = _Job(next(self._numbers), threading.Event(), on_result, on_progress, on_error)
        thread = threading.Thread(target=self._work, args=(lane, job.number, job.stop, work), daemon=True)
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
        thread.start()
        self.changed.emit()

    def stop(self) -> None:
        """Ask every job to finish now with what it has."""
        for job in self._lanes.values():
            job.stop.set()

    def cancel(self, *lanes: str) -> None:
        """Stop these lanes' jobs and drop their results."""
        for lane in lanes:
            if job := self._lanes.pop(lane, None):
                job.stop.set()
                self.changed.emit()

    def close(self) -> None:
        """End every job and every worker process."""
        self._closed = True
        self.cancel(*self.lanes)
        self.workers.close()
        for thread in self._threads:
            thread.join(0.2)

    def _work(self, lane: str, number: int, stop: threading.Event, work: Callable[[Control], object]) -> None:
        def report(kind: str, content: object) -> None:
            if not self._closed:
                self._reports.put((lane, number, kind, content))
                self._reported.emit()

        try:
            report("result", work(Control(on_progress=lambda progress: report("progress", progress), stop=stop)))
        except Stopped:
            report("stopped", None)
        except Exception as error:
            report("error", error)

    def _deliver(self) -> None:
        lane, number, kind, content = self._reports.get_nowait()
        job = self._lanes.get(lane)
        if job is None or job.number != number:
            return
        if kind == "progress":
            self.progressed.emit(lane, content)
            if job.on_progress is not None:
                job.on_progress(content)
            return
        del self._lanes[lane]
        try:
            if kind == "result":
                job.on_result(content)
            elif kind == "error":
                (job.on_error or self.failed.emit)(content)
        finally:
            self.changed.emit()
