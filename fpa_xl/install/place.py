"""Put the add-in where Excel loads it from, for this user alone."""

import os
import platform
import sys
from collections.abc import Callable
from pathlib import Path

from fpa_xl.bundle import bundled
from fpa_xl.errors import Refusal
from fpa_xl.install import addin

ADDIN = "fpa-xl.xlam"
SCRIPT = "fpa-xl.applescript"
NO_EXCEL = "The add-in needs Excel on Windows or a Mac. The fpa-xl command works here without it."


def files() -> dict[Path, Callable[[], bytes]]:
    """Each file of an installation, with what makes its content. The add-in is last, so it never loads alone."""
    if platform.system() == "Windows":
        roaming = Path(os.environ.get("APPDATA") or Path.home() / "AppData/Roaming")
        return {roaming / "Microsoft/Excel/XLSTART" / ADDIN: addin.package}
    if platform.system() == "Darwin":
        library = Path.home() / "Library"
        office = library / "Group Containers/UBF8T346G9.Office/User Content.localized"
        return {
            library / "Application Scripts/com.microsoft.Excel" / SCRIPT: (bundled("addin") / SCRIPT).read_bytes,
            office / "Startup.localized/Excel" / ADDIN: addin.package,
        }
    raise Refusal(NO_EXCEL)


def store_python() -> str | None:
    """The problem, if there is one: Windows sends a Store app's writes under AppData to a private copy."""
    if "windowsapps" not in sys.base_prefix.lower():
        return None
    return (
        "This Python is from the Microsoft Store, and Excel cannot see the files that it writes. "
        "Install Python from python.org, install fpa-xl there, and run fpa-xl addin install."
    )


def install() -> str:
    wanted = files()
    if problem := store_python():
        raise Refusal(problem)
    for path, content in wanted.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise Refusal(f'The folder "{path.parent}" cannot be made: {error.strerror}. Check its rights.') from error
        addin.write(path, content())
    return f'Installed "{path}". Restart Excel and look for the FPA tab. If it is not there, run fpa-xl doctor.'


def uninstall() -> str:
    present = [path for path in reversed(files()) if path.exists()]
    for path in present:
        try:
            path.unlink()
        except OSError as error:
            raise Refusal(f'"{path}" is in use or read-only. Close Excel, then try again.') from error
    return "Removed the add-in. Your workbooks are as they were." if present else "The add-in was not installed."
