"""A copy of unsaved work, kept so that a crash loses nothing."""

import contextlib
import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PureWindowsPath

import msgspec
from PySide6.QtCore import QLockFile

from scorecard_app.errors import InputError
from scorecard_app.study import STUDY_SUFFIX, Study


class Recovery:
    """Each window has its own copy, and holds a lock on it. A copy without a living owner was left by a crash."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "recovery"
        with contextlib.suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._path = self._folder / f"{secrets.token_hex(8)}{STUDY_SUFFIX}"
        self._lock = _lock_of(self._path)
        self._lock.tryLock(0)
        self._writer = ThreadPoolExecutor(1)

    def keep(self, study: Study | None) -> None:
        """Replace this window's copy in the background. None removes it."""
        self._writer.submit(self._write, study)

    def orphaned(self) -> list[Path]:
        """The copies that crashed windows left, the latest first."""
        found = []
        for path in self._folder.glob(f"*{STUDY_SUFFIX}"):
            if (lock := _lock_of(path)).tryLock(0):
                lock.unlock()
                found.append(path)
        return sorted(found, key=lambda path: -path.stat().st_mtime)

    def take_over(self, path: Path) -> None:
        """Make a crashed window's copy this window's own."""
        self._writer.submit(path.replace, self._path)

    def close(self) -> None:
        """Remove this window's copy, as the user has saved the work or chosen to discard it."""
        self.keep(None)
        self._writer.shutdown()
        self._lock.unlock()

    def _write(self, study: Study | None) -> None:
        # A full disk is reported when the user saves. Here it must not interrupt the work.
        for _ in range(5):
            try:
                if study is None:
                    self._path.unlink(missing_ok=True)
                else:
                    study.save(self._path, overwrite=True)
                return
            except (InputError, OSError):
                # Windows cannot replace or remove a file while another program, such as a virus scanner, reads it.
                time.sleep(0.1)


class _Heading(msgspec.Struct):
    data_path: str


def data_name(path: Path) -> str:
    """The name of the data file that a copy is about, or nothing if the copy cannot be read."""
    try:
        return PureWindowsPath(msgspec.json.decode(path.read_bytes(), type=_Heading).data_path).name
    except (OSError, ValueError, msgspec.DecodeError):
        return ""


def _lock_of(path: Path) -> QLockFile:
    lock = QLockFile(str(path.with_suffix(".lock")))
    # Age alone never makes a lock stale; the end of its process does.
    lock.setStaleLockTime(0)
    return lock
