"""Take the screenshots of the README and the manual. Run `python -m docs.make_screenshots`."""

import tempfile
from pathlib import Path

import pypdfium2
from PIL import Image, ImageOps
from PySide6.QtWidgets import QApplication, QWidget

from benchmarks.window.driver import Driver
from scorecard_app.bundled import EXAMPLES
from scorecard_app.window.main_window import MainWindow
from scorecard_app.window.setup.outcome_dialog import OutcomeDialog

IMAGES = Path(__file__).parent / "images"


def keep(user: Driver, folder: Path, name: str, widget: QWidget | None = None) -> None:
    user.window.statusBar().clearMessage()
    user.picture(folder / "window.png", widget)
    store(Image.open(folder / "window.png"), name)


def yes_no(user: Driver, folder: Path) -> None:
    user.open(EXAMPLES["yes-no"].path)
    keep(user, folder, "data")
    user.press_build()
    for picker in user.results.scorecard.view.pickers.values():
        user.click(picker.buttons[1])
    keep(user, folder, "scorecard")
    with pypdfium2.PdfDocument(user.save("export", folder / "card.pdf")) as document:
        page = document[0].render(scale=1.5).to_pil().convert("RGB")
    _, top, _, bottom = ImageOps.invert(page).getbbox()
    store(page.crop((0, 0, page.width, bottom + top)), "page")
    user.show("accuracy").show_page("Summary")
    keep(user, folder, "accuracy")
    user.click(user.show("compare").try_all)
    user.idle()
    user.results.compare.pages.turn_to("Discrete against continuous")
    user.click(user.results.compare.rounding.add_curve)
    user.idle()
    keep(user, folder, "compare")
    user.choose("plane")
    user.press_build()
    user.show("diagnostics")
    keep(user, folder, "diagnostics")
    user.choose("bedside")


def timed_or_ordered(user: Driver, folder: Path, example: str) -> None:
    user.open(EXAMPLES[example].path)
    user.click(user.side.outcome.define)
    dialog = user.dialog(OutcomeDialog)
    keep(user, folder, f"{example}-outcome", dialog)
    dialog.reject()
    user.press_build()
    user.show("accuracy").show_page("Summary")
    keep(user, folder, f"{example}-accuracy")


def store(picture: Image.Image, name: str) -> None:
    picture.convert("RGB").save(IMAGES / f"{name}.png", optimize=True)


def main() -> None:
    application = QApplication(["screenshots", "-platform", "offscreen"])
    with tempfile.TemporaryDirectory() as folder:
        window = MainWindow(Path(folder))
        window.resize(1366, 740)
        window.show()
        try:
            user = Driver(window)
            yes_no(user, Path(folder))
            for example in ("survival", "grades"):
                timed_or_ordered(user, Path(folder), example)
        finally:
            window.shut_down()
    application.quit()


if __name__ == "__main__":
    main()
