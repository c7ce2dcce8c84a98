"""Render the icon as a PNG file, which PyInstaller converts for each platform, and as an ICO for the installer."""

import sys
from pathlib import Path

from PIL import Image
from PySide6.QtGui import QGuiApplication, QIcon

from scorecard_app.bundled import resource

if __name__ == "__main__":
    application = QGuiApplication(["draw_icon", "-platform", "offscreen"])
    QIcon(str(resource("icon.svg"))).pixmap(512, 512).save(sys.argv[1])
    Image.open(sys.argv[1]).save(Path(sys.argv[1]).with_suffix(".ico"))
