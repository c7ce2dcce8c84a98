"""Take the screenshots of the README and the walk-through. Run `python -m docs.make_screenshots`."""

import tempfile
from pathlib import Path

import pypdfium2
from PIL import Image
from PySide6.QtWidgets import QApplication

from benchmarks.window.driver import Driver
from scorecard_app.bundled import EXAMPLE
from scorecard_app.window.main_window import MainWindow

IMAGES = Path(__file__).parent / "images"


def walk(user: Driver, folder: Path) -> None:
    def keep(name: str) -> None:
        user.window.statusBar().clearMessage()
        user.picture(folder / "window.png")
        store(Image.open(folder / "window.png"), name)

    user.open(EXAMPLE)
    keep("data")
    user.press_build()
    for picker in user.results.scorecard.view.pickers.values():
        user.click(picker.buttons[1])
    keep("scorecard")
    with pypdfium2.PdfDocument(user.save("export", folder / "card.pdf")) as document:
        store(document[0].render(scale=1.2).to_pil(), "page")
    user.show("accuracy").show_page("Summary")
    keep("accuracy")
    user.click(user.show("compare").try_all)
    user.idle()
    user.results.compare.pages.turn_to("Discrete against continuous")
    user.click(user.results.compare.rounding.add_curve)
    user.idle()
    keep("compare")
    user.choose("plane")
    user.press_build()
    user.show("diagnostics")
    keep("diagnostics")


def store(picture: Image.Image, name: str) -> None:
    picture.convert("RGB").save(IMAGES / f"{name}.png", optimize=True)


def main() -> None:
    application = QApplication(["screenshots", "-platform", "offscreen"])
    with tempfile.TemporaryDirectory() as folder:
        window = MainWindow(Path(folder))
        window.resize(1366, 740)
        window.show()
        try:
            walk(Driver(window), Path(folder))
        finally:
            window.shut_down()
    application.quit()


if __name__ == "__main__":
    main()
