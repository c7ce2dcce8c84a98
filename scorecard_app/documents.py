"""Cards and studies as JSON with a format number."""

from collections.abc import Callable, Sequence
from operator import methodcaller
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from scorecard_app.errors import InputError
from scorecard_app.words import legible

Document = TypeVar("Document")
Json = dict[str, Any]
Migration = Callable[[Json], Json]


class UnknownKeyError(Exception):
    """A saved file has this key, whose meaning the program does not know."""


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
