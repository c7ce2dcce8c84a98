"""Build the desktop bundle for this platform into dist/, from the wheel, and smoke-test it."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
WORK = HERE.parent / "build" / "bundle"
DIST = HERE.parent / "dist"


def main() -> None:
    shutil.rmtree(WORK.parent, ignore_errors=True)
    venv.create(WORK / "venv", with_pip=True)
    python = WORK / "venv" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    icon = WORK / "icon.png"

    def run(*arguments: object) -> None:
        environment = os.environ | {"SCORECARD_ICON": str(icon)}
        subprocess.run([python, *map(str, arguments)], check=True, cwd=WORK, env=environment)

    run("-m", "pip", "wheel", "-q", "--no-deps", "--wheel-dir", WORK, HERE.parent)
    run("-m", "pip", "install", "-q", f"{next(WORK.glob('*.whl'))}[bundle]")
    run(HERE / "draw_icon.py", icon)
    run("-m", "PyInstaller", "--noconfirm", "--log-level=WARN", "--distpath", DIST, HERE / "scorecard.spec")
    if sys.platform == "linux":
        # These come with tens of megabytes of debugging symbols. Stripping breaks some of the other libraries.
        patterns = ("libpython*", "lib-dynload/*.so", "kiwisolver/*.so")
        libraries = [path for pattern in patterns for path in (DIST / "Scorecard").rglob(pattern)]
        subprocess.run(["strip", "--strip-debug", *libraries], check=True)
    run(HERE / "notices.py", DIST / "Scorecard" / "NOTICES.txt")
    shutil.copy(HERE.parent / "LICENSE", DIST / "Scorecard" / "LICENSE.txt")
    shutil.copy(icon.with_suffix(".ico") if sys.platform == "win32" else icon, DIST / "Scorecard")
    run(HERE / "smoke_test.py", DIST / "Scorecard")


if __name__ == "__main__":
    main()
