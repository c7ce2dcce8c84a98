"""A private folder and child processes that end with this process, even if it is killed outright.

A killed process runs no code of its own, so a watchdog does the work: a shell that waits for a pipe from this process
to close. On Linux and macOS the children join the watchdog's process group. On Windows they join a job object, and the
system ends them when its one handle closes.
"""

import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    # The folder cannot go until the system has ended the child that works in it, so the removal is repeated.
    _WATCHDOG = 'set /p line= & for /l %i in (1,1,5000) do if exist "%SCORECARD_FOLDER%" rd /s /q "%SCORECARD_FOLDER%"'
    _EXTENDED_LIMIT_INFORMATION, _KILL_ON_JOB_CLOSE = 9, 0x2000

    @contextlib.contextmanager
    def _tied(process: "subprocess.Popen[bytes]") -> Iterator[None]:
        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        kernel.CreateJobObjectW.restype = wintypes.HANDLE
        job = wintypes.HANDLE(kernel.CreateJobObjectW(None, None))
        # JOBOBJECT_EXTENDED_LIMIT_INFORMATION has 144 bytes on 64-bit Windows, and its flags are at byte 16.
        limits = (wintypes.DWORD * 36)(0, 0, 0, 0, _KILL_ON_JOB_CLOSE)
        try:
            kernel.SetInformationJobObject(job, _EXTENDED_LIMIT_INFORMATION, limits, ctypes.sizeof(limits))
            kernel.AssignProcessToJobObject(job, wintypes.HANDLE(process._handle))  # type: ignore[attr-defined]
            yield
        finally:
            kernel.CloseHandle(job)
else:
    _WATCHDOG = 'read line; rm -rf -- "$SCORECARD_FOLDER"; kill -s KILL 0'
    _tied = contextlib.nullcontext


@dataclass(frozen=True)
class PrivateFolder:
    """A folder that only this user can read, and the process group of its watchdog."""

    path: Path
    group: int | None

    @contextlib.contextmanager
    def running(self, command: list[str], stdin: IO[bytes], output: int) -> Iterator["subprocess.Popen[bytes]"]:
        """Run a program in the folder, for no longer than the block."""
        process = subprocess.Popen(
            command,
            cwd=self.path,
            stdin=stdin,
            stdout=output,
            stderr=output,
            process_group=self.group,
            creationflags=NO_WINDOW,
        )
        with _ended(process), _tied(process):
            yield process


@contextlib.contextmanager
def private_folder(prefix: str) -> Iterator[PrivateFolder]:
    """A new folder, which is gone when the block or this process ends."""
    posix = sys.platform != "win32"
    with tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True) as name:
        path = Path(name).absolute()
        watchdog = subprocess.Popen(
            _WATCHDOG,
            shell=True,
            env=os.environ | {"SCORECARD_FOLDER": str(path)},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0 if posix else None,
            creationflags=NO_WINDOW,
        )
        with _ended(watchdog):
            yield PrivateFolder(path, watchdog.pid if posix else None)


@contextlib.contextmanager
def _ended(process: "subprocess.Popen[bytes]") -> Iterator[None]:
    with process:
        try:
            yield
        finally:
            process.kill()
            process.wait()
