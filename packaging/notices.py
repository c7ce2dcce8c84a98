"""Write the bundle's notices: NOTICES.md, then the licence files of Python and of every library inside."""

import re
import sys
import sysconfig
from importlib.metadata import Distribution, distribution
from pathlib import Path

from packaging.requirements import Requirement

LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
HERE = Path(__file__).resolve().parent
UNSHIPPED = dict.fromkeys(("pyside6_essentials", "shiboken6"), ("LGPL-3.0.txt", "GPL-3.0.txt"))
"""The licences that a wheel names without holding their text."""


def needed_by(name: str, found: dict[str, Distribution]) -> dict[str, Distribution]:
    """The distribution and everything that it requires here."""
    library = distribution(name)
    if found.setdefault(library.name, library) is library:
        for requirement in map(Requirement, library.requires or ()):
            if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
                needed_by(requirement.name, found)
    return found


def main(target: Path) -> None:
    homes = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    sections = {f"Python {sys.version.split()[0]}": [path for home in homes for path in home.glob("LICENSE*.txt")]}
    for name, library in sorted(needed_by("scorecard-app", {}).items(), key=lambda pair: pair[0].lower()):
        terms = library.metadata.get("License-Expression") or (library.metadata.get("License") or "").split("\n")[0]
        files = [each for each in library.files or () if LICENCE_FILE.search(each.name) and ".py" not in each.suffix]
        sections[f"{name} {library.version}  {terms}"] = [
            *(Path(each.locate()) for each in files),
            *(HERE / "licences" / each for each in UNSHIPPED.get(name.lower(), ())),
        ]
    if lacking := [title for title, paths in sections.items() if not paths]:
        sys.exit(f"No licence text was found for {', '.join(lacking)}. Add it to packaging/licences.")
    text = [(HERE.parent / "NOTICES.md").read_text(encoding="utf-8")]
    for title, paths in sections.items():
        text += [f"{'=' * 78}\n{title}\n{'=' * 78}", *(path.read_text("utf-8", "replace") for path in paths)]
    target.write_text("\n\n".join(text), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
