"""The CPU seconds from a file of 5,000 patients to its manuscript: `python -m benchmarks.report`.

Each figure is a whole `scorecard build`: starting Python, reading, building, validating and writing.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

OUTCOMES = {
    "yes/no": ["--outcome", "Died"],
    "timed, competing, three horizons": [
        *("--outcome", "Status", "--event", "1", "--competing", "2", "--follow-up", "Follow-up (days)"),
        *("--within", "5 years", "--within", "3 years", "--within", "1 year"),
    ],
    "ordered, five grades": ["--outcome", "Grade", "--grades", "0|1|2|3|4"],
}


def cohort(patients: int = 5000, columns: int = 15) -> pd.DataFrame:
    """Invented patients, with all three kinds of outcome."""
    random = np.random.default_rng(0)
    values = random.normal(size=(patients, columns))
    risk = values @ 0.7 ** np.arange(1, columns + 1)
    table = pd.DataFrame((50 + 10 * values).round(1)).add_prefix("Test ").mask(random.random(values.shape) < 0.03)
    times = random.exponential([[3000], [2500], [6000]], (3, patients)) * np.exp(-np.outer([0, 1, 0], risk))
    latent = risk + random.logistic(size=patients)
    return table.assign(
        Sex=random.choice(["Female", "Male"], patients),
        Died=(latent > 1.5) * 1,
        Grade=np.digitize(latent, [-1, 0, 1, 2]),
        Status=times.argmin(axis=0),
        **{"Follow-up (days)": np.ceil(times.min(axis=0))},
    )


def seconds(*words: str) -> float:
    """The CPU time of one command, with that of its worker processes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", "scorecard_app", *words], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    """Print a line for each kind of outcome."""
    table = cohort()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for kind, options in OUTCOMES.items():
            kept = [each for each in table if each.startswith(("Test", "Sex")) or each in options]
            table[kept].to_csv(folder / "cohort.csv", index=False)
            build = "build", str(folder / "cohort.csv"), *options, "--subgroups", "Sex", "--risk-groups", "0.15,0.4"
            files = {
                "no report": (),
                "Word": ("--report", str(folder / "paper.docx")),
                "PDF": ("--report", str(folder / "paper.pdf")),
                "figures": ("--figures", str(folder / "figures"), "--overwrite"),
            }
            print(f"{kind}:", ", ".join(f"{label} {seconds(*build, *each):.1f} s" for label, each in files.items()))


if __name__ == "__main__":
    main()
