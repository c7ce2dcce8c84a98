"""Progress on a terminal."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from scorecard_app.words import progress_words
from solvers.control import Control, Progress


@contextmanager
def terminal_progress() -> Iterator[Control]:
    """A control whose progress goes to one line of standard error, and only if that is a terminal."""
    if not sys.stderr.isatty():
        yield Control()
        return
    width = shutil.get_terminal_size().columns - 1

    def write(text: str) -> None:
        print(f"\r{text[:width]:<{width}}\r", end="", file=sys.stderr, flush=True)

    def show(progress: Progress) -> None:
        write(progress_words(progress))

    try:
        yield Control(on_progress=show)
    finally:
        write("")
