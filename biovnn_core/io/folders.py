"""Find files in a folder by their names."""

import re
from pathlib import Path

from biovnn_core.common.errors import InputError
from biovnn_core.io.sources import COMPRESSED


def find_file(folder: str | Path, *patterns: str) -> Path | None:
    """The file whose name fits the earliest pattern, in any case and compressed or not."""
    files = list_files(folder)
    for pattern in patterns:
        found: dict[str, Path] = {}
        for path in files:
            # An archive beside its unpacked file is the same data; the unpacked one sorts first.
            if re.fullmatch(pattern, name := re.sub(COMPRESSED, "", path.name, flags=re.I), re.I):
                found.setdefault(name, path)
        if len(found) > 1:
            names = " and ".join(path.name for path in found.values())
            raise InputError(f"{folder} has {names}, which would serve the same purpose. Keep one of them.")
        if found:
            return found.popitem()[1]
    return None


def list_files(folder: str | Path) -> list[Path]:
    """The files in a folder that are not hidden, by name."""
    try:
        paths = sorted(Path(folder).expanduser().iterdir())
        return [path for path in paths if path.is_file() and not path.name.startswith(".")]
    except OSError as error:
        raise InputError(f"Cannot read the folder {folder}: {error.strerror}. Check the path.") from None
