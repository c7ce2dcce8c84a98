"""On Windows: install, open a study by its file type, install again, and uninstall. It needs no library."""

import ctypes
import os
import shutil
import subprocess
import sys
import tempfile
import time
import winreg
from collections.abc import Callable
from pathlib import Path

from smoke_test import check

STUDY = Path(__file__).resolve().parents[1] / "tests" / "formats" / "study-2.scorecard"
FOLDER = Path(os.environ["LOCALAPPDATA"]) / "Programs" / "Scorecard"
SHORTCUT = Path(os.environ["APPDATA"]) / "Microsoft" / "Windows" / "Start Menu" / "Programs" / "Scorecard.lnk"
KEYS = (
    r"Software\Microsoft\Windows\CurrentVersion\Uninstall\Scorecard",
    r"Software\Classes\.scorecard",
    r"Software\Classes\Scorecard.Study",
)
_WM_CLOSE = 0x10
user32 = ctypes.windll.user32


def value(key: str, name: str = "") -> str:
    with winreg.OpenKey(winreg.HKEY_CURRENT_USER, key) as opened:
        return winreg.QueryValueEx(opened, name)[0]


def registered(key: str) -> bool:
    try:
        winreg.OpenKey(winreg.HKEY_CURRENT_USER, key).Close()
    except FileNotFoundError:
        return False
    return True


def soon(condition: Callable[[], object]) -> object:
    deadline = time.monotonic() + 120
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.5)
    return result


def window_titled(text: str) -> int:
    handle, title = 0, ctypes.create_unicode_buffer(300)
    while handle := user32.FindWindowExW(0, handle, None, None):
        user32.GetWindowTextW(handle, title, len(title))
        if text in title.value and user32.IsWindowVisible(handle):
            break
    return handle


def try_window(installer: Path, study: Path) -> None:
    command = value(rf"Software\Classes\{value(KEYS[1])}\shell\open\command")
    with subprocess.Popen(command.replace("%1", str(study))) as program:
        try:
            check(window := soon(lambda: window_titled(study.stem)), "the file type's command opens a study")
            refused = subprocess.run([installer, "/S"]).returncode
            check(refused and (FOLDER / "NOTICES.txt").exists(), "the installer leaves a running program alone")
            user32.PostMessageW(window, _WM_CLOSE, 0, 0)
            check(program.wait(60) == 0, "the window closes")
        finally:
            program.kill()


def main(installer: Path) -> None:
    check(not FOLDER.exists() and not any(map(registered, KEYS)), "Scorecard is not installed yet")
    subprocess.run([installer, "/S"], check=True)
    check(SHORTCUT.exists() and all(map(registered, KEYS)), "the Start menu, file type and list of programs have it")
    with tempfile.TemporaryDirectory() as name:
        try_window(installer, Path(shutil.copy(STUDY, Path(name) / "Station für Ältere.scorecard")))

    (stale := FOLDER / "_internal" / "earlier.dll").touch()
    check(soon(lambda: subprocess.run([installer, "/S"]).returncode == 0), "it installs over itself")
    check(not stale.exists(), "nothing of the earlier version stays")
    own = FOLDER / "my card.pdf"
    command = [FOLDER / "scorecard-cli.exe", "build", "--example", "--no-validation", "--out", own]
    subprocess.run(command, check=True, stdout=subprocess.PIPE)

    # The uninstaller runs on as a copy of itself, which removes the list's entry last.
    subprocess.run(value(KEYS[0], "QuietUninstallString"), check=True)
    check(soon(lambda: not any(map(registered, KEYS))) and not SHORTCUT.exists(), "uninstalling removes the entries")
    check(list(FOLDER.iterdir()) == [own], "and every file but the user's own")
    shutil.rmtree(FOLDER)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
