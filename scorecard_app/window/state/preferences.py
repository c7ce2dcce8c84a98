"""What the window remembers between runs."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings

_MAX_RECENT = 8


class Preferences:
    """The window's size, its theme, the paper and the recent files, in one file of the user's own folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._store = QSettings(str(folder / "preferences.ini"), QSettings.Format.IniFormat)

    def set(self, name: str, value: object) -> None:
        self._store.setValue(name, value)
        self._store.sync()

    @property
    def geometry(self) -> QByteArray:
        saved = self._store.value("geometry")
        return saved if isinstance(saved, QByteArray) else QByteArray()

    @property
    def theme(self) -> str:
        return str(self._store.value("theme", "system"))

    @property
    def paper(self) -> str:
        """A4, Letter, or nothing for the local custom."""
        return str(self._store.value("paper", ""))

    @property
    def small_counts(self) -> str:
        """The word "suppress" if reports and figures are to hide them, or else nothing."""
        return str(self._store.value("small_counts", ""))

    @property
    def recent(self) -> list[Path]:
        """The latest first."""
        return [Path(line) for line in str(self._store.value("recent", "")).splitlines()]

    def remember(self, path: Path) -> None:
        """Put a file at the head of the recent ones."""
        paths = list(dict.fromkeys([path.absolute(), *self.recent]))[:_MAX_RECENT]
        self.set("recent", "\n".join(map(str, paths)))
