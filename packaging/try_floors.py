"""Install the checkout with each library at its lowest allowed version, and run the tests. Arguments go to pytest.

It needs uv, and should be run with the oldest supported Python.
"""

import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

CHECKOUT = Path(__file__).resolve().parents[1]


def floors() -> list[str]:
    """A pin for each lower bound. A resolver that was only asked for low versions could quietly take higher ones."""
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    libraries = map(Requirement, (*project["dependencies"], *project["optional-dependencies"]["sklearn"]))
    return [f"{each.name}=={Version(s.version)}" for each in libraries for s in each.specifier if s.operator == ">="]


def main(arguments: list[str]) -> int:
    with tempfile.TemporaryDirectory() as folder:
        python = Path(folder) / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
        subprocess.run(["uv", "venv", "-q", "--python", sys.executable, folder], check=True)
        subprocess.run(
            ["uv", "pip", "install", "-q", "--python", python, "-e", f"{CHECKOUT}[dev]", *floors()], check=True
        )
        print(*floors(), flush=True)
        # Old libraries warn of what the newest versions of their own dependencies are retiring.
        return subprocess.run(
            [python, "-m", "pytest", "-W", "ignore::DeprecationWarning", *arguments], cwd=CHECKOUT
        ).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
