"""Worker processes for work that would hold Python's lock, with progress and Stop passed both ways.

`concurrent.futures` cannot end a task that has started, and Stop must work even in the middle of reading a file.
"""

import contextlib
import multiprocessing
import os
import pickle
import queue
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from importlib import import_module
from typing import Any, TypeVar, cast

from threadpoolctl import threadpool_limits

from solvers.control import Control, core_count

Result = TypeVar("Result")
_POLL = 0.02
_STOP = b"stop"


class Stopped(Exception):
    """Stop was pressed, and the task gave no result."""


class WorkerDied(RuntimeError):
    """A worker process ended in the middle of a task."""


class Workers:
    """A reusable pool. A task is a module-level function that takes `control` as a keyword."""

    def __init__(self, size: int | None = None, *, preload: Sequence[str] = ()) -> None:
        self.size = size or core_count()
        self._all = [_Worker(preload) for _ in range(self.size)]
        # Last in, first out: a lone job keeps to the process that is already running.
        self._idle: queue.LifoQueue[_Worker] = queue.LifoQueue()
        for worker in reversed(self._all):
            self._idle.put(worker)
        self._closed, self._closing = threading.Event(), threading.Lock()

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def warm(self, most: int = 2) -> None:
        """Start some processes now, so that their imports are done before the first task."""
        with self._closing:
            for worker in () if self._closed.is_set() else self._all[:most]:
                worker.start()

    def run(self, task: Callable[..., Result], *arguments: Any, control: Control, grace: float = 0.5) -> Result:
        """Run one task and wait for it. One that ignores Stop for `grace` seconds is ended, and raises Stopped."""
        while True:
            if control.stopped or self._closed.is_set():
                raise Stopped
            with contextlib.suppress(queue.Empty):
                worker = self._idle.get(timeout=_POLL)
                break
        try:
            return cast(Result, worker.run(task, arguments, control, grace, self._closed))
        finally:
            self._idle.put(worker)

    def map(
        self, task: Callable[..., Result], arguments: Sequence[tuple[Any, ...]], *, control: Control
    ) -> Iterator[tuple[int, Result]]:
        """Yield each task's position and result as it finishes. After Stop, the unfinished ones are left out."""
        # The processes take the cores between them, so a task's own threads would only compete.
        quiet = Control(time_limit=control.remaining, stop=control.stop, threads=1)
        threads = ThreadPoolExecutor(self.size)
        try:
            places = {
                threads.submit(self.run, task, *each, control=quiet): index for index, each in enumerate(arguments)
            }
            for future in as_completed(places):
                with contextlib.suppress(Stopped):
                    yield places[future], future.result()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def close(self) -> None:
        """Stop every task and end every process."""
        with self._closing:
            self._closed.set()
        for _ in self._all:
            self._idle.get().ask_to_end()
        for worker in self._all:
            worker.end()
            self._idle.put(worker)


class _Worker:
    """One process, started when it is first needed and again after it has been ended."""

    def __init__(self, preload: Sequence[str]) -> None:
        self._preload = tuple(preload)
        self._starting = threading.Lock()
        self._process: multiprocessing.process.BaseProcess | None = None
        self._pipe: Any = None

    def start(self) -> None:
        with self._starting:
            if self._process is None or not self._process.is_alive():
                context = multiprocessing.get_context("spawn")
                self._pipe, far_end = context.Pipe()
                self._process = context.Process(target=_serve, args=(far_end, self._preload), daemon=True)
                self._process.start()
                far_end.close()

    def run(
        self,
        task: Callable[..., Any],
        arguments: tuple[Any, ...],
        control: Control,
        grace: float,
        closed: threading.Event,
    ) -> Any:
        self.start()
        try:
            self._pipe.send((task, arguments, control.remaining, control.threads))
            kind, content = self._relay(control, grace, closed)
        except (EOFError, OSError) as error:
            self.end()
            raise WorkerDied("The background process ended early, perhaps for lack of memory.") from error
        except BaseException:
            self.end()
            raise
        if kind == "error":
            raise content
        return content

    def _relay(self, control: Control, grace: float, closed: threading.Event) -> tuple[str, Any]:
        asked: float | None = None
        while True:
            if asked is None and (control.stopped or closed.is_set()):
                asked = time.monotonic()
                self._pipe.send_bytes(_STOP)
            if self._pipe.poll(_POLL):
                kind, content = self._pipe.recv()
                if kind != "progress":
                    return kind, content
                if control.on_progress is not None:
                    control.on_progress(content)
            if asked is not None and time.monotonic() - asked > (0 if closed.is_set() else grace):
                raise Stopped

    def ask_to_end(self) -> None:
        """Closing the pipe stops the task, which then ends its own CBC and removes its files."""
        if self._process is not None:
            self._pipe.close()

    def end(self) -> None:
        if self._process is not None:
            self.ask_to_end()
            self._process.join(0.3)
            self._process.terminate()
            self._process.join(0.2)
            self._process.kill()
            self._process.join()
            self._process = None


def _serve(pipe: Any, preload: Sequence[str]) -> None:
    # A terminal signals every process at once. The parent then ends this one in good order, by closing the pipe.
    for name in ("SIGINT", "SIGHUP", "SIGBREAK"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    tasks: queue.SimpleQueue[Any] = queue.SimpleQueue()
    sending = threading.Lock()

    def send(kind: str, content: object) -> None:
        with sending, contextlib.suppress(OSError):
            pipe.send((kind, content))

    threading.Thread(target=_listen, args=(pipe, tasks), daemon=True).start()
    for module in ("numpy", *preload):
        import_module(module)
    # Each process has one core. The caller's own script may have loaded NumPy first, so a variable would come too late.
    threadpool_limits(1)
    try:
        while (order := tasks.get()) is not None:
            _carry_out(order[0], order[1], send)
            del order
    finally:
        # Nothing is left to save, and tearing down NumPy and pandas would only keep the window waiting.
        os._exit(0)


def _carry_out(pickled: bytes, stop: threading.Event, send: Callable[[str, object], None]) -> None:
    try:
        task, arguments, time_limit, threads = pickle.loads(pickled)
        control = Control(
            time_limit=time_limit, on_progress=lambda progress: send("progress", progress), stop=stop, threads=threads
        )
        send("result", task(*arguments, control=control))
    except Exception as error:
        # A traceback does not survive pickling, and the window offers it for a bug report.
        error.__dict__["frames"] = "".join(traceback.format_tb(error.__traceback__))
        send("error", error)


def _listen(pipe: Any, tasks: "queue.SimpleQueue[Any]") -> None:
    stop = threading.Event()
    with contextlib.suppress(EOFError, OSError):
        while True:
            message = pipe.recv_bytes()
            if message == _STOP:
                stop.set()
            else:
                stop = threading.Event()
                tasks.put((message, stop))
            del message
    stop.set()
    tasks.put(None)
