"""Telling the files that this program wrote from all others, by their content alone."""

import io
import re
import zipfile
from pathlib import Path

CREATOR = "Scorecard"
"""What a PDF or a picture gives as its creator."""
_MARK = b"Written by Scorecard"
_UTF16 = b"\xfe\xff" + CREATOR.encode("utf-16-be")
_END_BYTES = 1 << 16
_SIGNS = {
    ".pdf": rb"/Creator \((%b|%b)\)" % (CREATOR.encode(), _UTF16),
    ".png": rb"tEXtSoftware\0" + CREATOR.encode(),
    ".svg": _MARK,
    ".html": _MARK,
    ".json": rb'\A\{\s*"format":\s*\d+,(?s:.*)"items":',
    ".scorecard": rb'\A\{\s*"format":\s*\d+,\s*"data_path":',
    ".csv": rb'\A[^\n]*Total points( \(\d+\))?"?[,;\t|]"?Risk',
    # The comment that ends a ZIP archive. Excel and Word drop it on saving, and the file is then the user's own.
    **dict.fromkeys((".xlsx", ".docx"), _MARK + rb"\Z"),
}


def marked(content: bytes, suffix: str) -> bytes:
    """The content, with the mark that its kind of file needs for `is_own`."""
    if suffix.lower() in (".html", ".svg"):
        return content + b"\n<!-- %b -->\n" % _MARK
    if not zipfile.is_zipfile(stream := io.BytesIO(content)):
        return content
    with zipfile.ZipFile(stream, "a") as archive:
        archive.comment = _MARK
    return stream.getvalue()


def is_own(path: Path, replacement: bytes = b"") -> bool:
    """Whether this program wrote the file, or it is empty. A CSV file has no place for a mark, so its header tells."""
    size, sign = path.stat().st_size, _SIGNS.get(path.suffix.lower())
    with path.open("rb") as stream:
        ends = stream.read(_END_BYTES)
        stream.seek(max(len(ends), size - _END_BYTES))
        ends += stream.read()
    if (
        path.suffix.lower() == ".csv"
        and replacement
        and ends.startswith(replacement[: replacement.find(b"\n") + 1 or None])
    ):
        return True
    return not size or (sign is not None and re.search(sign, ends) is not None)
