# PyInstaller's description of the bundle. packaging/build.py runs it against the installed wheel.
import os
import re
import sys
from pathlib import Path

import pulp
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

from scorecard_app import __version__

cbc = Path(pulp.PULP_CBC_CMD.pulp_cbc_path).resolve()
site_packages = Path(pulp.__file__).resolve().parents[1]
icon = os.environ["SCORECARD_ICON"]

analysis = Analysis(
    [str(Path(SPECPATH) / "launch.py")],
    binaries=[(str(cbc), str(cbc.parent.relative_to(site_packages)))],
    datas=[*collect_data_files("scorecard_app.resources"), *copy_metadata("pulp")],
    hiddenimports=[*collect_submodules("scorecard_app"), *collect_submodules("solvers")],
    # PuLP reaches CBC, and python-docx its templates, by paths through these folders, which must therefore exist.
    module_collection_mode={"pulp.apis": "py", "docx.parts": "py"},
    hooksconfig={"matplotlib": {"backends": ["Agg", "pdf", "svg"]}},
    excludes=["tkinter", "setuptools", "PySide6.QtNetwork", "PySide6.QtDBus", "lxml.objectify", "PIL._avif", "PIL._webp"],
)

# Qt's plug-ins bring in parts that the window never loads. Leaving out Qt's network code also keeps a promise.
unused = re.compile(
    r"Qt6?(Qml|Quick|Pdf|VirtualKeyboard|Network|EglFS|EglFs)|opengl32sw|translations|sample_data"
    r"|plugins.(egldeviceintegrations|generic|tls|networkinformation)|libq(vnc|eglfs|linuxfb|minimalegl|vkkhr|gtk3)"
    r"|libg[td]k"
)
binaries = [entry for entry in analysis.binaries if not unused.search(entry[0])]
datas = [entry for entry in analysis.datas if not unused.search(entry[0])]
archive = PYZ(analysis.pure)


def program(name, console):
    return EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon, upx=False)


# On Windows a program either has a console or has none, so the window and the command line are two programs.
programs = [program("scorecard", console=sys.platform == "linux")]
if sys.platform == "win32":
    programs.append(program("scorecard-cli", console=True))
folder = COLLECT(*programs, binaries, datas, name="Scorecard", upx=False)
if sys.platform == "darwin":
    BUNDLE(folder, name="Scorecard.app", icon=icon, bundle_identifier="org.scorecard.app", version=__version__)
