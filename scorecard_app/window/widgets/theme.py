"""The light and the dark look."""

from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from scorecard_app.bundled import resource

# Each name has its light and its dark colour. Text keeps a contrast of at least 4.5 with its background.
_COLOURS = {
    "window": ("#F2F5F7", "#1A1E23"),
    "paper": ("#FFFFFF", "#23282E"),
    "stripe": ("#F6F8FA", "#282E35"),
    "ink": ("#1C2630", "#E6EAEE"),
    "muted": ("#566370", "#A3AEB9"),
    "disabled": ("#8A949E", "#737E89"),
    "rule": ("#D3DAE0", "#414A54"),
    "accent": ("#00629B", "#6CB8E8"),
    "on_accent": ("#FFFFFF", "#10202B"),
    "info": ("#E6F1F8", "#1F3545"),
    "focus": ("#C9E2F3", "#27506C"),
    "good": ("#E2F3EC", "#1D3A31"),
    "warning": ("#FDF1D6", "#453917"),
    "error": ("#FBE6DD", "#4A2A1E"),
}


def apply_theme(application: QApplication, theme: str = "system") -> None:
    """Style the application. `theme` is light, dark, or system to follow the computer's choice."""
    dark = theme == "dark" or (theme == "system" and application.styleHints().colorScheme() == Qt.ColorScheme.Dark)
    colours = {name: pair[dark] for name, pair in _COLOURS.items()}
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours["paper"]), QColor(colours["window"]))
    for name, roles in {
        "paper": (role.Base, role.Button, role.ToolTipBase),
        "stripe": (role.AlternateBase,),
        "ink": (role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        "muted": (role.PlaceholderText,),
        "rule": (role.Mid,),
        "accent": (role.Highlight, role.Link, role.Accent),
        "on_accent": (role.HighlightedText,),
    }.items():
        for each in roles:
            palette.setColor(each, QColor(colours[name]))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colours["disabled"]))
    if not application.styleSheet():
        application.setStyle("Fusion")
    application.setPalette(palette)
    application.setStyleSheet(Template(resource("window.qss").read_text(encoding="utf-8")).substitute(colours))
