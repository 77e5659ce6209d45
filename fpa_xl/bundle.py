"""Where the add-in's sources and the templates are."""

from pathlib import Path


def bundled(folder: str) -> Path:
    """A top-level folder of the project: inside the package when installed from a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    packed = package / "bundled" / folder
    return packed if packed.is_dir() else package.parent / folder
