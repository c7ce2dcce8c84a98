"""Install the wheel, and the last commit by its git URL, under each given Python, and run the main job elsewhere."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
_OPEN_WINDOW = """
import pathlib
from PySide6.QtWidgets import QApplication
from scorecard_app.bundled import EXAMPLE
from scorecard_app.window.main_window import MainWindow
application = QApplication(["try", "-platform", "offscreen"])
window = MainWindow(pathlib.Path("home"))
window.session.opened.connect(lambda: application.exit(0))
window.jobs.failed.connect(lambda error: application.exit(1))
window.open_file(EXAMPLE)
status = application.exec()
window.shut_down()
raise SystemExit(status)
"""
_FIT = """
from importlib.resources import files
from scorecard_app import read_sheet
from scorecard_app.bundled import EXAMPLE, EXAMPLE_OUTCOME
from scorecard_app.estimator import ScorecardClassifier
table = read_sheet(EXAMPLE).table
assert "<table" in ScorecardClassifier().fit(table, table.pop(EXAMPLE_OUTCOME)).card_._repr_html_()
assert all((files(package) / "py.typed").is_file() for package in ("scorecard_app", "solvers"))
"""


def try_install(python: str, source: str, folder: Path) -> float:
    """The example's validated AUC, from a fresh environment."""

    def run(*command: object) -> bytes:
        return subprocess.run(list(map(str, command)), cwd=folder, check=True, stdout=subprocess.PIPE).stdout

    programs = folder / "venv" / ("Scripts" if sys.platform == "win32" else "bin")
    run(python, "-m", "venv", "venv")
    run(programs / "pip", "install", "-q", source)
    run(programs / "python", "-c", _OPEN_WINDOW)
    result = json.loads(
        run(programs / "scorecard", "build", "--example", "--out=card.pdf", "--report=report.docx", "--json")
    )
    if not (folder / "card.pdf").read_bytes().startswith(b"%PDF"):
        sys.exit("No PDF was written.")
    run(programs / "pip", "install", "-q", "scorecard-app[sklearn]")
    run(programs / "python", "-c", _FIT)
    return result["validation"]["card"]["auc"]


def main(pythons: list[str]) -> None:
    url = f"git+{CHECKOUT.as_uri()}"
    with tempfile.TemporaryDirectory() as wheels:
        subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", wheels, url], check=True)
        for python in pythons:
            for name, source in (("wheel", next(Path(wheels).glob("*.whl")).as_uri()), ("git URL", url)):
                with tempfile.TemporaryDirectory() as folder:
                    print(
                        f"{python}, {name}: validated AUC {try_install(python, source, Path(folder)):.3f}", flush=True
                    )


if __name__ == "__main__":
    main(sys.argv[1:] or [sys.executable])
