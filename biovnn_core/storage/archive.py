"""A model as one file, to hand to a colleague: a zip of its stored files.

Nothing is ever unpacked to disk. The model is read in memory, as a stored one would be, and then saved anew.
So no name in an archive becomes a path, and only a whole model reaches the store.
"""

import zipfile
import zlib
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, TYPE_CHECKING

from biovnn_core.common.errors import InputError
from biovnn_core.common.files import replace_file
from biovnn_core.common.paths import expand_home
from biovnn_core.io.sources import Source, Upload, name_of
from biovnn_core.storage import store

if TYPE_CHECKING:
    from biovnn_core.model.model import Model

# Not .zip, which some browsers unpack as they download it.
SUFFIX = ".biovnn"
MAX_BYTES = 4 * 10**9


def pack(model: Model) -> bytes:
    """The content of a model's file. It holds the training lines' measurements too."""
    content = BytesIO()
    with TemporaryDirectory() as folder, zipfile.ZipFile(content, "w") as archive:
        store.write_files(model, Path(folder))
        for path in sorted(Path(folder).iterdir()):
            archive.write(path, path.name)
    return content.getvalue()


def check_file_name(path: Path) -> None:
    """Refuse a name that would hide what the file is."""
    if path.suffix.lower() != SUFFIX:
        raise InputError(f"{path.name} would hold a model, so end its name in {SUFFIX}.")


def export_model(model: Model, path: str | Path, *, replace: bool = False) -> None:
    """Write a model as one file, whole or not at all.

    >>> export_model(load("mine"), "mine.biovnn")
    """
    check_file_name(path := expand_home(Path(path)))
    try:
        if path.exists() and not replace:
            raise store.NameTaken(f"{path} exists. Choose another name, or ask to replace it.")
        replace_file(path.resolve(), pack(model))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def import_model(source: Source, name: str | None = None, *, replace: bool = False) -> Model:
    """Store an exported model, by default under its file's name, and return it.

    >>> import_model("mine.biovnn", "theirs").targets
    """
    label = name_of(source)
    name = store.check_name(name or Path(label).stem)
    if not replace:
        store.check_free(name)
    try:
        with BytesIO(source.content) if isinstance(source, Upload) else expand_home(Path(source)).open("rb") as file:
            model = _unpack(label, file)
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}. Check the path.") from None
    return store.save(model, name, replace=replace)


def _unpack(label: str, file: IO[bytes]) -> Model:
    try:
        with zipfile.ZipFile(file) as archive:
            members = {member.filename: member for member in archive.infolist()}
            if sum(member.file_size for member in members.values()) > MAX_BYTES:
                raise InputError(f"{label} is too large: a model may hold up to {MAX_BYTES / 10**9:g} GB.")

            def read(name: str) -> bytes:
                if name not in members:
                    raise FileNotFoundError(f"{name} is missing")
                # Only these two kinds stop unpacking at the size that the archive declares.
                if members[name].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise zipfile.BadZipFile
                with archive.open(members[name]) as stream:
                    return stream.read(members[name].file_size)

            return store.from_files(label, store.manifest_from(label, read), read)
    except InputError:
        raise
    except zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError:
        raise InputError(f"{label} is not an exported model, or it is damaged or cut off. Export it again.") from None
