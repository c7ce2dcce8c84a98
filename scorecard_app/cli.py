"""The `scorecard` command."""

import argparse
import errno
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from scorecard_app import __version__
from scorecard_app.errors import InputError

_COMMANDS = {
    "build": "build a card from a spreadsheet, and validate it",
    "apply": "score the patients of a new spreadsheet with a saved card",
    "show": "print or export a saved card or study, without its data",
    "inspect": "show how a spreadsheet is read",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status: 2 for a problem with the input."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):
        # Cards hold minus signs and users' own letters, which a pipe on Windows could not otherwise carry.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # The matrices here are small, so a pool of BLAS threads costs more to start and to keep than it saves.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Leaving through an exception ends CBC and removes its files, which hold the patients' values.
    endings = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]
    earlier = {
        ending: signal.signal(ending, lambda number, _: sys.exit(128 + number))
        for ending in endings
        if signal.getsignal(ending) != signal.SIG_IGN  # as under nohup
    }
    try:
        if words and words[0] in _COMMANDS:
            _run_command(words[0], words[1:])
            print(end="", flush=True)
            return 0
        return _open_window(words)
    except InputError as error:
        print(f"scorecard: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        if _is_closed_pipe(error):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        print(f"scorecard: The output or a temporary file could not be written: {error.strerror}.", file=sys.stderr)
        return 2
    finally:
        for ending, handler in earlier.items():
            signal.signal(ending, handler)


def _is_closed_pipe(error: OSError) -> bool:
    """Windows reports a write to a closed pipe as an invalid argument, with no file's name and no code of its own."""
    if sys.platform == "win32" and (error.errno, error.filename, error.winerror) == (errno.EINVAL, None, None):
        return True
    return isinstance(error, BrokenPipeError)


def _run_command(name: str, words: list[str]) -> None:
    command = import_module(f"scorecard_app.commands.{name}")
    parser = argparse.ArgumentParser(prog=f"scorecard {name}", description=f"{_COMMANDS[name].capitalize()}.")
    command.add_arguments(parser)
    # argparse would take the list in `--levels -1,0,1` for an option.
    if "--levels" in words[:-1]:
        index = words.index("--levels")
        words[index : index + 2] = [f"--levels={words[index + 1]}"]
    command.run(parser.parse_args(words))


def _open_window(words: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="scorecard",
        usage=f"scorecard [FILE]\n       scorecard {{{','.join(_COMMANDS)}}} ...",
        description="Build a clinical scoring system from a spreadsheet. Without a command, open the window.",
        epilog="commands (each has its own --help):\n"
        + "\n".join(f"  {name:<11} {summary}" for name, summary in _COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("file", nargs="?", metavar="FILE", help="a spreadsheet or a study to open")
    parser.add_argument("--version", action="version", version=f"scorecard {__version__}")
    file = parser.parse_args(words).file
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise InputError(
            "There is no display to open the window on. Use `scorecard build` instead, "
            "for example: scorecard build --example --out card.pdf"
        )
    from scorecard_app.window.application import run_window

    return run_window(file)
