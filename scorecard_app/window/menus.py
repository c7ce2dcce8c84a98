"""The menus, as a table."""

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar

from scorecard_app.bundled import EXAMPLES

_MENUS: dict[str, list[tuple[str, str, str] | None]] = {
    "&File": [
        ("open", "&Open…", "Ctrl+O"),
        ("recent", "Open &recent", ""),
        ("example", "Open an e&xample", ""),
        ("reload", "Read the data a&gain", "F5"),
        ("locate", "&Locate the data…", ""),
        None,
        ("save", "&Save the study", "Ctrl+S"),
        ("save_as", "Save the study &as…", "Ctrl+Shift+S"),
        None,
        ("export", "&Export the card…", "Ctrl+E"),
        ("export_pocket", "Export a poc&ket card…", ""),
        ("report", "Save the repor&t, for Word or as PDF…", "Ctrl+R"),
        ("figures", "Save the &figures…", ""),
        ("small_counts", "S&mall counts in reports", ""),
        ("paper", "Paper si&ze for exports", ""),
        ("print", "&Print…", "Ctrl+P"),
        ("print_pocket", "Print a pocket &card…", ""),
        None,
        ("quit", "&Quit", "Ctrl+Q"),
    ],
    "&Edit": [
        ("predictors", "&Predictors…", ""),
        ("plan", "&How the card is validated…", ""),
        None,
        ("edit", "&Edit the card…", "F2"),
        ("groups", "Risk &groups and advice…", ""),
        ("enter", "E&nter an existing score…", ""),
    ],
    "&Run": [
        ("build", "&Build", "Ctrl+B"),
        ("stop", "&Stop", "Esc"),
        ("validate", "&Validate this card", ""),
        ("try_all", "&Try all methods", ""),
        ("build_on", "&Lock this existing score and add items", ""),
        None,
        ("apply", "&Apply the card to a new sheet…", ""),
    ],
    "&View": [
        *(
            (f"tab {index}", title, f"Ctrl+{index + 1}")
            for index, title in enumerate(("&Data", "&Scorecard", "&Accuracy", "D&iagnostics", "&Compare"))
        ),
        None,
        ("theme", "&Theme", ""),
    ],
    "&Help": [("help", "&Guide", "F1"), ("about", "&About Scorecard", "")],
}
_CHOICES = {
    "recent": {},
    "example": {name: example.title for name, example in EXAMPLES.items()},
    "small_counts": {"": "Show them", "suppress": "Hide counts from 1 to 4"},
    "paper": {"": "As usual here", "A4": "A4", "Letter": "Letter"},
    "theme": {"system": "As the computer", "light": "Light", "dark": "Dark"},
}


def make_menus(bar: QMenuBar) -> tuple[dict[str, QAction], dict[str, QMenu]]:
    """Fill the bar. Returns the actions and the sub-menus by name; each choice in a sub-menu has its value as data."""
    actions, submenus = {}, {}
    for title, entries in _MENUS.items():
        menu = bar.addMenu(title)
        for entry in entries:
            if entry is None:
                menu.addSeparator()
            elif entry[0] in _CHOICES:
                submenu = submenus[entry[0]] = menu.addMenu(entry[1])
                group = QActionGroup(submenu)
                for value, text in _CHOICES[entry[0]].items():
                    choice = QAction(text, group, checkable=entry[0] != "example")
                    choice.setData(value)
                    submenu.addAction(choice)
            else:
                action = actions[entry[0]] = menu.addAction(entry[1])
                action.setShortcut(QKeySequence(entry[2]))
    return actions, submenus
