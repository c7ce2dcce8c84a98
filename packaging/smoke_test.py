"""Run the finished bundle as a user would: every method, every export, and the window. It needs no library."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MAX_MEGABYTES = 300
WAYS = (
    *(("--method", method) for method in ("bedside", "milp", "rounding", "dilsvm")),
    *(("--method", "plane", "--norm", norm) for norm in ("l1", "l2", "linf")),
)


def check(passed: object, what: str) -> None:
    print("ok    " if passed else "FAILED", what, flush=True)
    if not passed:
        sys.exit(1)


def try_commands(program: Path, folder: Path) -> None:
    def run(*arguments: str) -> dict:
        # With nothing on the search path, the bundle cannot lean on a Python or a CBC of this computer.
        command, environment = [program, *arguments, "--json"], os.environ | {"PATH": ""}
        return json.loads(
            subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE, check=True).stdout
        )

    for way in WAYS:
        auc = run("build", "--example", *way)["validation"]["card"]["auc"]
        check(auc > 0.7, f"{' '.join(way)}: validated AUC {auc:.3f}")
    cbc = ("--method", "plane", "--norm", "linf", "--engine", "cbc", "--items", "2", "--no-validation")
    check(run("build", "--example", *cbc)["card"]["search"]["proven"], "CBC proves a plane")
    starts = {"card.pdf": b"%PDF", "card.json": b"{", "card.xlsx": b"PK", "card.html": b"<!", "report.pdf": b"%PDF"}
    run("build", "--example", "--report=report.pdf", *(f"--out={name}" for name in starts if name != "report.pdf"))
    run("apply", "card.json", "cohort.xlsx", "--out", "scored.xlsx")
    for name, start in (starts | {"scored.xlsx": b"PK"}).items():
        check((folder / name).read_bytes().startswith(start), f"{name} is written")


def try_window(program: Path, folder: Path) -> None:
    """Under Xvfb, open a file and press Build. The card is seen to arrive in the copy of unsaved work."""
    screen = subprocess.Popen(["Xvfb", "-displayfd", "1", "-screen", "0", "1366x768x24"], stdout=subprocess.PIPE)
    environment = os.environ | {"DISPLAY": f":{int(screen.stdout.readline())}", "XDG_DATA_HOME": str(folder)}
    environment.pop("QT_QPA_PLATFORM", None)
    window = subprocess.Popen([program, "cohort.xlsx"], cwd=folder, env=environment)

    def xdotool(*arguments: str) -> None:
        subprocess.run(["xdotool", *arguments], env=environment, check=True, timeout=60, stdout=subprocess.DEVNULL)

    def validated() -> bool:
        studies = [json.loads(path.read_bytes()) for path in folder.rglob("*.scorecard")]
        return any(build["validation"] for study in studies for build in study["builds"])

    try:
        xdotool("search", "--sync", "--onlyvisible", "--name", "cohort.xlsx", "windowfocus", "--sync")
        xdotool("key", "ctrl+b")
        deadline = time.monotonic() + 90
        while not validated() and time.monotonic() < deadline:
            time.sleep(0.5)
        check(validated(), "the window builds and validates a card")
    finally:
        for process in (window, screen):
            process.terminate()
            process.wait()


def main(bundle: Path) -> None:
    megabytes = sum(path.lstat().st_size for path in bundle.rglob("*")) / 1e6
    check(megabytes < MAX_MEGABYTES, f"{megabytes:.0f} MB unpacked")
    program = bundle / ("scorecard-cli.exe" if sys.platform == "win32" else "scorecard")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(next(bundle.rglob("invented_example.xlsx")), folder / "cohort.xlsx")
        try_commands(program, folder)
        if sys.platform == "linux":
            try_window(program, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
