"""Saving a file so that a failure leaves the earlier one whole."""

import os
import secrets
import shutil
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from scorecard_app.errors import InputError
from scorecard_app.own_files import is_own, marked


def save_file(path: str | Path, content: bytes, *, protect: Iterable[str | Path] = (), overwrite: bool = False) -> None:
    """Replace the file in one step, if `refuse_overwrite` allows it."""
    target = Path(path)
    content = marked(content, target.suffix)
    draft = target.parent / f".{secrets.token_hex(6)}.saving"
    try:
        refuse_overwrite(target, protect, overwrite=overwrite, content=content)
        _remove_old_drafts(target.parent)
        try:
            with _drafting(draft, stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o666) as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"{target} could not be saved: {error.strerror}. Any earlier file is unchanged. "
            "Close it in other programs, or choose another folder."
        ) from error


@contextmanager
def _drafting(draft: Path, mode: int) -> Iterator[BinaryIO]:
    """A new file. Where the system allows, it has no name until it is whole, so that a killed save leaves nothing."""
    try:
        unnamed = os.open(draft.parent, os.O_WRONLY | getattr(os, "O_TMPFILE"), mode)  # noqa: B009
    except (AttributeError, OSError):
        with open(draft, "xb", opener=partial(os.open, mode=mode)) as stream:
            yield stream
    else:
        with os.fdopen(unnamed, "wb") as stream:
            yield stream
            # Only with a folder's descriptor does Python ask the system to follow the link. This one goes unused.
            os.link(f"/proc/self/fd/{unnamed}", draft, src_dir_fd=unnamed)


def _remove_old_drafts(folder: Path) -> None:
    """Remove what killed saves left behind. No save in progress is a minute old."""
    for draft in folder.glob(f".{'[0-9a-f]' * 12}.saving"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > 60:
                draft.chmod(0o600)
                draft.unlink()


def refuse_overwrite(
    target: Path, protect: Iterable[str | Path] = (), *, overwrite: bool = False, content: bytes = b""
) -> None:
    """Raise InputError for a protected or read-only file, and without `overwrite` for another program's file."""
    if not target.is_file():
        return
    if any(Path(each).exists() and target.samefile(each) for each in protect):
        raise InputError(f"{target} is your data file, which is never written to. Choose another name.")
    if not (target.stat().st_mode & stat.S_IWUSR and os.access(target, os.R_OK | os.W_OK)):
        raise InputError(f"{target} is read-only, so it was not replaced. Choose another name.")
    if not (overwrite or is_own(target, content)):
        raise InputError(
            f"{target} exists, and was written or changed by another program. Choose another name, or ask to "
            "replace it (--overwrite, or overwrite=True in Python)."
        )
