"""Where models and data are kept."""

import os
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries dashboard/ and pages/ inside the package; a checkout has them beside it.
IN_CHECKOUT = (PACKAGE.parent / "dashboard" / "app.py").is_file()
APP = (PACKAGE.parent if IN_CHECKOUT else PACKAGE / "_app") / "dashboard" / "app.py"


def cache_dir() -> Path:
    """``BIOVNN_CACHE``, else ``cache/`` in a checkout, else the platform's user data folder."""
    if chosen := os.environ.get("BIOVNN_CACHE"):
        return Path(chosen).expanduser().resolve()
    return PACKAGE.parent / "cache" if IN_CHECKOUT else platformdirs.user_data_path("biovnn")


def models_dir() -> Path:
    """The folder that holds the models."""
    return cache_dir() / "models"


def runs_dir() -> Path:
    """The folder that holds the unfinished runs."""
    return cache_dir() / "runs"


def expand_home(path: Path) -> Path:
    """A path with ``~`` expanded. ``Path.expanduser`` would raise on a name such as Excel's ``~$book.xlsx``."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
