"""Background jobs. Each has one thread, which relays progress and Stop, and hands heavy work to the workers."""

import queue
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from scorecard_app.workers import Stopped, Workers
from solvers.control import Control

Result = TypeVar("Result")


class JobKind(Enum):
    """What a job is for. The user is waiting for a BUILD, but not for a QUEUED_BUILD."""

    READ = auto()
    COHORT = auto()
    PREDICTORS = auto()
    BUILD = auto()
    QUEUED_BUILD = auto()
    VALIDATE = auto()
    COMPARE = auto()
    NORMS = auto()
    APPLY = auto()
    SAVE = auto()
    DRAW = auto()


@dataclass(frozen=True, eq=False)
class _Job:
    kind: JobKind
    subject: Hashable
    stop: threading.Event = field(default_factory=threading.Event)


class Jobs(QObject):
    """One job runs for each kind and subject. Callbacks run on the window's thread, and never for a stale job."""

    changed = Signal()
    """A job started or ended."""
    progressed = Signal(object, object)
    failed = Signal(object)
    """A job without its own `on_error` raised this."""
    _reported = Signal()

    def __init__(self, workers: Workers, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.workers = workers
        self._jobs: list[_Job] = []
        self._threads: list[threading.Thread] = []
        self._reports: queue.SimpleQueue[tuple[_Job, Callable[[], object], bool]] = queue.SimpleQueue()
        self._closed = False
        self._reported.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def running(self) -> tuple[JobKind, ...]:
        """The kinds of the running jobs, oldest first."""
        return tuple(job.kind for job in self._jobs)

    def is_running(self, *kinds: JobKind, subject: Hashable = None) -> bool:
        """Whether any such job is running. Without a subject, all of them count."""
        return bool(self._find(kinds, subject))

    def start(
        self,
        kind: JobKind,
        work: Callable[[Control], Result],
        on_result: Callable[[Result], object],
        *,
        on_error: Callable[[Exception], object] | None = None,
        subject: Hashable = None,
    ) -> None:
        """Run `work(control)` on a thread, in place of any earlier such job. Stopped calls nothing back."""
        if self._closed:
            return
        self._drop((kind,), subject)
        self._jobs.append(job := _Job(kind, subject))

        def report(callback: Callable[..., object], *arguments: object, last: bool = True) -> None:
            if not self._closed:
                self._reports.put((job, partial(callback, *arguments), last))
                self._reported.emit()

        def run() -> None:
            relay = partial(report, self.progressed.emit, kind, last=False)
            try:
                report(on_result, work(Control(on_progress=relay, stop=job.stop)))
            except Stopped:
                report(lambda: None)
            except Exception as error:
                report(on_error or self.failed.emit, error)

        thread = threading.Thread(target=run, daemon=True)
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
        thread.start()
        self.changed.emit()

    def stop(self) -> None:
        """Ask every job to finish now with what it has."""
        for job in self._jobs:
            job.stop.set()

    def cancel(self, *kinds: JobKind, subject: Hashable = None) -> None:
        """Stop these jobs and drop their results."""
        if self._drop(kinds, subject):
            self.changed.emit()

    def close(self) -> None:
        """End every job and every worker process."""
        self._closed = True
        self.cancel(*JobKind)
        self.workers.close()
        for thread in self._threads:
            thread.join(0.2)

    def _find(self, kinds: tuple[JobKind, ...], subject: Hashable) -> list[_Job]:
        return [job for job in self._jobs if job.kind in kinds and subject in (None, job.subject)]

    def _drop(self, kinds: tuple[JobKind, ...], subject: Hashable) -> bool:
        for job in (found := self._find(kinds, subject)):
            self._jobs.remove(job)
            job.stop.set()
        return bool(found)

    def _deliver(self) -> None:
        job, callback, last = self._reports.get_nowait()
        if job not in self._jobs:
            return
        if last:
            self._jobs.remove(job)
        try:
            callback()
        finally:
            if last:
                self.changed.emit()
