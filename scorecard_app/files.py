"""Saving a file so that a failure leaves the earlier one whole, and opening what was saved."""

import os
import secrets
import shutil
import stat
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Annotated, Any, BinaryIO, TypeVar

import msgspec

from scorecard_app.errors import InputError
from scorecard_app.own_files import is_own, marked
from scorecard_app.words import legible

Document = TypeVar("Document")
Json = dict[str, Any]
Migration = Callable[[Json], Json]


class UnknownKeyError(Exception):
    """A saved file has this key, whose meaning the program does not know."""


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


def document_json(document: object) -> bytes:
    """A card or a study as JSON. A NumPy number, which solvers readily give, is written as the plain one."""
    try:
        return msgspec.json.encode(document, enc_hook=methodcaller("item"))
    except UnicodeEncodeError as error:
        raise InputError(
            f"“{legible(error.object)}” is not Unicode text. Rename the file or retype the text."
        ) from None


class _Numbered(msgspec.Struct):
    format: Annotated[int, msgspec.Meta(ge=1)]


def read_document(path: str | Path, kind: type[Document], noun: str, migrations: Sequence[Migration]) -> Document:
    """Open a card or a study: plain JSON with a format number, checked against its type and never executed.

    The first of the `migrations` takes format 1 to format 2, the next takes that to 3, and so on.
    """
    newest = len(migrations) + 1
    try:
        content = msgspec.json.decode(Path(path).read_text(encoding="utf-8-sig"))
        if (found := msgspec.convert(content, _Numbered).format) > newest:
            raise InputError(
                f"{path} was saved by a newer version (format {found}; this one reads up to {newest}). "
                "Update the application to open it."
            )
        for migrate in migrations[found - 1 :]:
            try:
                content = migrate(content)
            except msgspec.ValidationError:
                raise
            except (AttributeError, LookupError, TypeError, ValueError) as error:
                raise msgspec.ValidationError(f"it does not have the content of format {found}") from error
        document = msgspec.convert(content, kind)
        _refuse_unknown_keys(content, document)
        return document
    except UnknownKeyError as error:
        raise InputError(
            f"{path} has “{error}”, which this version does not know, and which could change what the {noun} means. "
            "If a newer version saved it, update the application. If you typed it, correct or remove it."
        ) from error
    except OSError as error:
        raise InputError(f"{path} could not be opened: {error.strerror}. Check its name and folder.") from error
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is damaged, or is not a {noun} file: {error}. Open another copy.") from error


def _refuse_unknown_keys(content: Any, decoded: Any, place: str = "") -> None:
    """Walk the JSON beside what was made of it. Unlike an option on each struct, this cannot be forgotten on one."""
    if isinstance(content, dict):
        if isinstance(decoded, msgspec.Struct):
            decoded = {decoded.__struct_config__.tag_field: None, **msgspec.structs.asdict(decoded)}
        for key, value in content.items():
            if key not in decoded:
                raise UnknownKeyError(place + key)
            _refuse_unknown_keys(value, decoded[key], f"{place}{key}.")
    elif isinstance(content, list):
        members = msgspec.structs.astuple(decoded) if isinstance(decoded, msgspec.Struct) else decoded
        for value, member in zip(content, members, strict=False):
            if isinstance(value, dict | list):
                _refuse_unknown_keys(value, member, place)


def renamed(content: Json, **names: str) -> Json:
    """The object with each old key under its new name."""
    return {names.get(key, key): value for key, value in content.items()}
