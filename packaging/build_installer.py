"""Compile the Windows bundle in dist/ into dist/Scorecard-windows-setup.exe. Any arguments go to NSIS's makensis."""

import runpy
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
DIST = HERE.parent / "dist"

if __name__ == "__main__":
    version = runpy.run_path(str(HERE.parent / "scorecard_app" / "__init__.py"))["__version__"]
    names = {"VERSION": version, "BUNDLE": DIST / "Scorecard", "INSTALLER": DIST / "Scorecard-windows-setup.exe"}
    options = ["-V2", "-WX", *(f"-D{name}={value}" for name, value in names.items()), *sys.argv[1:]]
    subprocess.run(["makensis", *options, HERE / "installer.nsi"], check=True)
