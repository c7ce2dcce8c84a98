"""Runs a PuLP model in CBC, with a start, live progress, a deadline kept in Python and a prompt Stop.

`LpProblem.solve` cannot be cancelled and can leave the model, which holds patient data, in the shared temporary
folder. Here the model is in a file that the system deletes when it is closed, and CBC reads it as its standard input.
CBC works in a private folder, and both are gone when `solve_with_cbc` returns or raises, or Python is killed.

CBC hands over a solution only when it ends, it may take seconds to heed an interrupt, and on Windows it cannot be
interrupted at all. So a run with a start is told to end at each better solution, and is restarted from it.
"""

import contextlib
import math
import os
import queue
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, Literal

import numpy as np

from solvers.control import REPORT_SECONDS, Control
from solvers.watchdog import NO_WINDOW, PrivateFolder, private_folder

Status = Literal["optimal", "infeasible", "unbounded", "stopped"]
Listener = Callable[[float | None, float | None, int], object]

POLL_SECONDS = 0.02
GRACE_SECONDS = 0.25

_NUMBER = r"(-?\d[\d.]*(?:e[-+]?\d+)?)"
_OBJECTIVE = re.compile(rf"^Cbc00(?:04|12|16)I Integer solution of {_NUMBER}")
_BOUND = re.compile(rf"^(?:Continuous objective value is|Cbc0010I .* best possible) {_NUMBER}")
_NODES = re.compile(r"^(?:Cbc0010I After|Enumerated nodes:) +(\d+)")
_STATUSES: dict[str, Status] = {
    "Optimal": "optimal",
    "Infeasible": "infeasible",
    "Integer": "infeasible",
    "Unbounded": "unbounded",
}
_REMEDY = "Install CBC so that the command 'cbc' works, or choose a method or engine that does not use it."


class CbcError(ValueError):
    """CBC is missing or has failed. The message names the cause and the remedy."""


@dataclass(frozen=True)
class CbcResult:
    """CBC's answer, good to its tolerances only: callers rescore it.

    `values` maps variable names to the best solution that CBC handed over. It is None if there was none, and the
    caller's start then stands. `started` is False if the job ended before CBC could begin.
    """

    status: Status = "stopped"
    values: dict[str, float] | None = None
    objective: float | None = None
    bound: float | None = None
    nodes: int = 0
    started: bool = True


def find_cbc() -> str:
    """The CBC that comes with PuLP, or else one on the search path."""
    import pulp

    for candidate in (pulp.PULP_CBC_CMD.pulp_cbc_path, "cbc"):
        path = shutil.which(candidate)
        if path is not None:
            with contextlib.suppress(OSError):  # The bundled program may be for another processor.
                subprocess.run([path, "-quit"], stdin=subprocess.DEVNULL, capture_output=True, creationflags=NO_WINDOW)
                return os.path.abspath(path)  # noqa: PTH100 (a link must keep its own name)
    raise CbcError(f"The CBC solver is missing, or cannot run on this computer. {_REMEDY}")


def solve_with_cbc(
    model: Any,
    control: Control,
    *,
    start: Mapping[str, float] | None = None,
    on_progress: Listener | None = None,
    on_solution: Callable[[dict[str, float]], object] | None = None,
    options: Sequence[str] = (),
) -> CbcResult:
    """Minimise a `pulp.LpProblem` until it is solved or `control` is over.

    `start` maps variable names to a feasible solution; absent names count as 0. `on_progress(objective, bound, nodes)`
    is called from this thread at most ten times a second, and `on_solution(values)` with each better solution that CBC
    hands over. `options` are words for CBC's command line.
    """
    if model.sense != 1:
        raise ValueError("The model must be a minimisation. Negate its objective.")
    if control.over:
        return CbcResult(started=False)
    program = find_cbc()
    with private_folder("scorecard-cbc-") as folder, tempfile.TemporaryFile(buffering=0) as mps:
        log = _Log(float(model.objective.constant) if model.objective is not None else 0.0, on_progress)
        names = _write_model(model, mps, control, log)
        if names is None or control.over:
            return CbcResult(started=False)
        integers = {variable.name for variable in model.variables() if variable.cat == "Integer"}
        if start is not None and model.objective is not None:
            log.saved = log.offset + sum(cost * start.get(each.name, 0.0) for each, cost in model.objective.items())
        best = CbcResult()
        restarts = start is not None and bool(integers)
        while not control.over:
            command = [program, "-import", "stdin", "-timeMode", "elapsed", "-increment", "1e-9", *options]
            if start is not None and integers:
                # CBC works out the other variables, which would put each patient's distance from a plane in the file.
                rows = [
                    f"{index} {short} {float(start.get(name, 0.0))!r} 0\n"
                    for index, (name, short) in enumerate(names)
                    if name in integers
                ]
                (folder.path / "start.txt").write_text("Stopped on time - objective value 0\n" + "".join(rows))
                # Without the dot, CBC on Windows looks for the start in the root folder.
                command += ["-mips", f".{os.sep}start.txt"]
            if restarts:
                command += ["-maxSolutions", "2"]  # The start counts as the first.
            if math.isfinite(control.remaining):
                command += ["-seconds", f"{max(0.01, control.remaining - GRACE_SECONDS):.3f}"]
            command += ["-solve" if integers else "-initialSolve"]
            command += ["-saveSolution", "values.bin", "-solution", "end.txt"]
            if not _run(command, folder, mps, control, log):
                break
            answer = _read_answer(folder.path, [name for name, _ in names], log.offset)
            for name in ("values.bin", "end.txt"):
                (folder.path / name).unlink(missing_ok=True)
            saved = math.inf if best.objective is None else best.objective
            improved = answer.objective is not None and answer.objective < saved
            if improved:
                best, start = replace(answer, status="stopped"), answer.values
                log.saved = min(log.saved, answer.objective or 0.0)
                if on_solution is not None and answer.values is not None:
                    on_solution(answer.values)
            # A run cut short can call its model infeasible or solved, so only one that ended in good time is believed.
            in_time = not control.stopped and control.remaining > GRACE_SECONDS
            if answer.status != "stopped" and in_time:
                return replace(answer, bound=answer.objective, nodes=log.nodes)
            if not (restarts and in_time):
                break
            restarts = improved
        bound = log.bound if log.bound is None or best.objective is None else min(log.bound, best.objective)
        return replace(best, bound=bound, nodes=log.nodes)


@dataclass
class _Log:
    """What CBC has said so far, over all its restarts."""

    offset: float
    listener: Listener | None
    objective: float | None = None
    bound: float | None = None
    nodes: int = 0
    earlier_nodes: int = 0
    saved: float = math.inf
    told: float = -math.inf

    def read(self, line: str, *, trust_bound: bool) -> None:
        if found := _OBJECTIVE.match(line):
            value = float(found[1]) + self.offset
            self.objective = value if self.objective is None else min(value, self.objective)
        if trust_bound and (found := _BOUND.match(line)) and abs(float(found[1])) < 1e40:
            # CBC prints six digits or more, rounded to the nearest.
            value = float(found[1]) - 1e-5 * abs(float(found[1])) + self.offset
            self.bound = value if self.bound is None else max(value, self.bound)
        if found := _NODES.match(line):
            self.nodes = max(self.nodes, self.earlier_nodes + int(found[1]))

    def tell(self) -> None:
        if self.listener is not None and time.monotonic() >= self.told + REPORT_SECONDS:
            self.told = time.monotonic()
            self.listener(self.objective, self.bound, self.nodes)

    @property
    def unsaved(self) -> bool:
        """Whether CBC holds a better solution than the start and than those it has handed over."""
        return self.objective is not None and self.objective + 1e-7 * abs(self.objective) < self.saved


def _write_model(model: Any, mps: IO[bytes], control: Control, log: _Log) -> list[tuple[str, str]] | None:
    """Write the MPS file and return each variable's name and short name, or None if the job ended first."""
    # PuLP needs seconds for a large model and cannot be interrupted, so it writes in a thread that can be left behind.
    # It passes its first argument to `open`, which takes a descriptor too, and closes it.
    pool = ThreadPoolExecutor(1)
    writing = pool.submit(model.writeMPS, os.dup(mps.fileno()), rename=True)
    pool.shutdown(wait=False)
    while wait([writing], POLL_SECONDS).not_done:
        log.tell()
        if control.over:
            return None
    return list(writing.result()[1].items())


def _run(command: list[str], folder: PrivateFolder, mps: IO[bytes], control: Control, log: _Log) -> bool:
    """Run CBC once, and say whether it ended with an answer."""
    mps.seek(0)
    log.earlier_nodes = log.nodes
    give_up = math.inf
    with _started(command, folder, mps) as (process, lines):
        while time.monotonic() < give_up:
            with contextlib.suppress(queue.Empty):
                line = lines.get(timeout=POLL_SECONDS)
                if line is None:
                    break
                log.read(line, trust_bound=not control.stopped and control.remaining > GRACE_SECONDS)
            log.tell()
            if control.over and give_up == math.inf:
                if not log.unsaved or sys.platform == "win32":
                    return False
                process.send_signal(signal.SIGINT)
                give_up = time.monotonic() + GRACE_SECONDS
        else:
            return False
        code = process.wait()
    answered = code == 0 and (folder.path / "end.txt").exists()
    if not (answered or control.over):
        raise CbcError(f"The CBC solver ended without an answer (exit code {code}). {_REMEDY}")
    return answered


@contextlib.contextmanager
def _started(
    command: list[str], folder: PrivateFolder, mps: IO[bytes]
) -> Iterator[tuple["subprocess.Popen[bytes]", "queue.Queue[str | None]"]]:
    """CBC and the lines of its log, which end with None."""
    # CBC buffers its log unless it writes to a terminal.
    source, sink = os.pipe() if sys.platform == "win32" else os.openpty()
    lines: queue.Queue[str | None] = queue.Queue()

    def relay() -> None:
        # On Linux, a pseudo-terminal ends with an error instead of an end of file.
        with contextlib.suppress(OSError), os.fdopen(source, errors="replace") as stream:
            for line in stream:
                lines.put(line)
        lines.put(None)

    with contextlib.ExitStack() as stack:
        try:
            threading.Thread(target=relay, daemon=True).start()
            process = stack.enter_context(folder.running(command, mps, sink))
        finally:
            os.close(sink)
        yield process, lines


def _read_answer(folder: Path, names: list[str], offset: float) -> CbcResult:
    with (folder / "end.txt").open() as text:
        verdict = text.readline()
    status = _STATUSES.get(verdict.split()[0], "stopped")
    if status in ("infeasible", "unbounded") or "no integer solution" in verdict:
        return CbcResult(status)
    # The text has eight digits. The binary file has two counts, the objective, two values a row, then the columns.
    row_count = int(np.fromfile(folder / "values.bin", np.int32, 1)[0])
    numbers = np.fromfile(folder / "values.bin", np.float64, offset=8)
    if abs(numbers[0]) > 1e40:
        return CbcResult()
    values = numbers[1 + 2 * row_count :][: len(names)].tolist()
    return CbcResult(status, dict(zip(names, values, strict=True)), float(numbers[0]) + offset)
