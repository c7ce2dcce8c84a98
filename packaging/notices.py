"""Write the bundle's notices: NOTICES.md, then the licence files of Python and of every library inside."""

import re
import sys
import sysconfig
from importlib.metadata import Distribution, distribution
from pathlib import Path

from packaging.requirements import Requirement

LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)


def needed_by(name: str, found: dict[str, Distribution]) -> dict[str, Distribution]:
    """The distribution and everything that it requires here."""
    library = distribution(name)
    if found.setdefault(library.name, library) is library:
        for requirement in map(Requirement, library.requires or ()):
            if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
                needed_by(requirement.name, found)
    return found


def main(target: Path) -> None:
    python_licences = (Path(sysconfig.get_path("stdlib")) / "LICENSE.txt", Path(sys.base_prefix) / "LICENSE.txt")
    sections = {f"Python {sys.version.split()[0]}": [path for path in python_licences if path.exists()]}
    for name, library in sorted(needed_by("scorecard-app", {}).items(), key=lambda pair: pair[0].lower()):
        terms = library.metadata.get("License-Expression") or (library.metadata.get("License") or "").split("\n")[0]
        files = [each for each in library.files or () if LICENCE_FILE.search(each.name) and ".py" not in each.suffix]
        sections[f"{name} {library.version}  {terms}"] = [Path(each.locate()) for each in files]
    # Qt's wheels name their licence without holding its text. Debian and its relatives ship the texts.
    sections["The GNU licences"] = sorted(Path("/usr/share/common-licenses").glob("*GPL-3"))
    text = [(Path(__file__).parents[1] / "NOTICES.md").read_text(encoding="utf-8")]
    for title, paths in sections.items():
        text += [f"{'=' * 78}\n{title}\n{'=' * 78}", *(path.read_text("utf-8", "replace") for path in paths)]
    target.write_text("\n\n".join(text), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
