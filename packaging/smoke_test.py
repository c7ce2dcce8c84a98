"""Run the finished bundle as a user would: every method, outcome, reader and export, and the window."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

MAX_MEGABYTES = 300
WAYS = (
    *(("--method", method) for method in ("bedside", "milp", "rounding", "dilsvm")),
    *(("--method", "plane", "--norm", norm) for norm in ("l1", "l2", "linf")),
)
STARTS = {
    ".pdf": b"%PDF",
    ".json": b"{",
    ".xlsx": b"PK",
    ".docx": b"PK",
    ".html": b"<!",
    ".png": b"\x89PNG",
    ".svg": b"<?xml",
}
FIGURES = ("pdf", "png", "svg")
Run = Callable[..., dict]


def check(passed: object, what: str) -> None:
    print("ok    " if passed else "FAILED", what, flush=True)
    if not passed:
        sys.exit(1)


def run_json(program: Path, folder: Path, *arguments: str) -> dict:
    # With nothing on the search path, the bundle cannot lean on a Python or a CBC of this computer.
    command, environment = [program, *arguments, "--json"], os.environ | {"PATH": ""}
    return json.loads(subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def try_methods(run: Run) -> None:
    for way in WAYS:
        auc = run("build", "--example", "--repeats=1", *way)["validation"]["card"]["auc"]
        check(auc > 0.7, f"{' '.join(way)}: validated AUC {auc:.3f}")
    cbc = ("--method", "plane", "--norm", "linf", "--engine", "cbc", "--items", "2", "--no-validation")
    check(run("build", "--example", *cbc)["card"]["search"]["proven"], "CBC proves a plane")


def try_outcomes(run: Run, folder: Path) -> None:
    for example, report in (("yes-no", "report.pdf"), ("survival", "report.docx"), ("grades", "report.pdf")):
        (own := folder / example).mkdir()
        cards = [own / f"card{suffix}" for suffix in (".pdf", ".json", ".xlsx", ".html")]
        saving = [f"--report={own / report}", f"--figures={own / 'figures'}", *(f"--out={each}" for each in cards)]
        saving += [f"--figure-format={each}" for each in FIGURES]
        figures = run("build", "--example", example, "--repeats=1", *saving)["validation"]["card"]
        measure = "auc" if example == "yes-no" else "c_index"
        check(figures[measure] > 0.65, f"{example}: validated {measure} {figures[measure]:.3f}")
        drawn = [next(own.glob(f"figures/*.{each}")) for each in FIGURES]
        for path in (*cards, own / report, *drawn):
            check(path.read_bytes().startswith(STARTS[path.suffix]), f"{example}: {path.name} is written")


def try_readers(run: Run, folder: Path) -> None:
    """Each statistical format gives the card of the same table as text, and that card is tested on other rows."""
    import pandas as pd
    import pyreadstat

    table = pd.read_excel(folder / "cohort.xlsx", engine="calamine")
    table = table[["Age (years)", "Consciousness", "Died within 30 days"]].set_axis(["age", "state", "died"], axis=1)
    first, rest = table[:750], table[750:]
    first.to_csv(folder / "first.csv", index=False)
    rest.to_excel(folder / "rest.xlsx", index=False)
    build = ("build", "--outcome=died", "--no-validation")
    rows = run(*build, "first.csv", "--out=first.json")["card"]["risks"]["rows"]
    for suffix, write in {
        "sav": pyreadstat.write_sav,
        "dta": pyreadstat.write_dta,
        "xpt": pyreadstat.write_xport,
    }.items():
        write(first, folder / f"first.{suffix}")
        check(run(*build, f"first.{suffix}")["card"]["risks"]["rows"] == rows, f".{suffix} is read")
    run("apply", "first.json", "rest.xlsx", "--outcome=died", "--training=first.sav", "--out=scored.xlsx")
    check(
        pd.read_excel(folder / "scored.xlsx", engine="calamine")["Risk"].notna().sum() > 700,
        "a new sheet is scored and tested",
    )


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
        run = partial(run_json, program, folder)
        try_readers(run, folder)
        try_outcomes(run, folder)
        try_methods(run)
        if sys.platform == "linux":
            try_window(program, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
