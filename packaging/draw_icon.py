"""Render the icon as a PNG file, from which PyInstaller makes each platform's own format."""

import sys

from PySide6.QtGui import QGuiApplication, QIcon

from scorecard_app.bundled import resource

if __name__ == "__main__":
    application = QGuiApplication(["draw_icon", "-platform", "offscreen"])
    sys.exit(not QIcon(str(resource("icon.svg"))).pixmap(512, 512).save(sys.argv[1]))
