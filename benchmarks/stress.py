"""Works the window at random for hundreds of steps, and reports its memory. Any fault or stale card ends it."""

import argparse
import gc
import tempfile
from pathlib import Path

import psutil
from PySide6.QtWidgets import QApplication

from benchmarks.window.long_runs import descendants
from benchmarks.window.random_user import RandomUser


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=600)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--closing", type=float, default=0.02, help="the share of steps that close the window")
    arguments = parser.parse_args()
    application = QApplication(["stress", "-platform", "offscreen"])
    application.setQuitOnLastWindowClosed(False)
    with tempfile.TemporaryDirectory() as folder:
        user = RandomUser(Path(folder), arguments.seed, closing=arguments.closing)
        try:
            for step in range(1, arguments.steps + 1):
                user.step()
                if step % 100 == 0:
                    gc.collect()
                    own = psutil.Process().memory_info().rss / 1e6
                    workers = sum(each.memory_info().rss for each in descendants() if each.is_running()) / 1e6
                    widgets = len(application.allWidgets())
                    print(f"step {step}: window {own:.0f} MB, workers {workers:.0f} MB, {widgets} widgets", flush=True)
        finally:
            user.finish()
    print(f"No fault, stale card or stray process. {user.builds_checked} cards were rebuilt and agreed.")


if __name__ == "__main__":
    main()
