"""Models on disk, one folder each. A stored model is always whole."""

import json
import re
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace as with_changes
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from biovnn_core.common.errors import InputError, unknown
from biovnn_core.common.files import seal, write_file
from biovnn_core.common.paths import cache_dir, models_dir
from biovnn_core.model.manifest import FORMAT, Manifest

if TYPE_CHECKING:
    from biovnn_core.model.model import Model

NAME = re.compile(r"[^\W_][\w.-]{0,63}(?<!\.)")


class NameTaken(InputError):
    """A name belongs to something that would be lost. Commands and pages each say how to ask for that."""


def check_name(name: str) -> str:
    """Refuse a name that could be anything but one folder in the store."""
    if not NAME.fullmatch(name):
        raise InputError(
            f"{name!r} cannot name a model. Use up to 64 letters, digits, dots, dashes and underscores, "
            "starting with a letter or digit."
        )
    return name


def exists(name: str) -> bool:
    """Whether the name is taken, even by a damaged model."""
    return _folder(name).exists()


def check_free(name: str) -> None:
    """Refuse a name that is taken."""
    if exists(name):
        raise NameTaken(f"A model named {name!r} exists. Choose another name, or ask to replace it.")


def names() -> list[str]:
    """The names of all stored models, whole or not."""
    found = {path.name for path in models_dir().glob("*") if path.is_dir()}
    found |= {path.name for path in models_dir().glob(".replaced/*")}
    return sorted(filter(NAME.fullmatch, found))


def catalogue() -> tuple[dict[str, Manifest], dict[str, str]]:
    """The readable models' manifests, best default first, and what is wrong with the others.

    Real models come before controls and simulated ones, and newer before older.
    """
    readable, damaged = {}, {}
    for name in names():
        try:
            readable[name] = read_manifest(name)
        except InputError as error:
            damaged[name] = str(error)
    for manifest in models_dir().glob("[!.]*/manifest.json"):
        try:
            check_name(manifest.parent.name)
        except InputError as error:
            damaged[manifest.parent.name] = f"Rename a folder in {models_dir()}: {error}"

    def preference(name: str) -> tuple[bool, bool, float]:
        found = readable[name]
        control = found.settings.shuffle > 0 or found.architecture.is_control
        return found.simulated, control, -found.created.timestamp()

    return {name: readable[name] for name in sorted(readable, key=preference)}, damaged


def other_seeds(manifest: Manifest) -> list[str]:
    """The stored models that differ from this one only in their seed."""
    return [
        name
        for name, other in catalogue()[0].items()
        if other.data == manifest.data
        and other.settings.seed != manifest.settings.seed
        and other.settings.model_copy(update={"seed": manifest.settings.seed}) == manifest.settings
    ]


def read_manifest(name: str) -> Manifest:
    """A stored model's provenance, without loading the model."""
    if not exists(name):
        raise unknown("model", name, names())
    return manifest_from(name, _reader(name))


def manifest_from(name: str, read: Callable[[str], bytes]) -> Manifest:
    """The manifest among the files that ``read`` gives by name."""
    try:
        fields = json.loads(read("manifest.json"))
        found = fields["format"]
        if found in range(1, FORMAT + 1):
            return Manifest.model_validate(fields)
    except OSError, ValueError, KeyError, TypeError:
        raise _damaged(name, "manifest.json is missing or is not a BioVNN manifest") from None
    raise InputError(
        f"The model {name!r} has format {found!r}, and this version reads up to {FORMAT}. Upgrade BioVNN Explorer."
    )


def load(name: str) -> Model:
    """Open a stored model. It is read whole, so it stays usable if its folder is then deleted or replaced."""
    manifest = read_manifest(name)
    try:
        return from_files(name, manifest, _reader(name))
    except InputError:
        if read_manifest(name) != manifest:
            return load(name)  # It was replaced while we read.
        raise


def from_files(name: str, manifest: Manifest, read: Callable[[str], bytes]) -> Model:
    """The model whose files ``read`` gives by name, if they are as they were saved."""
    from safetensors import SafetensorError

    from biovnn_core.storage.model_files import decode

    def checked(file: str) -> bytes:
        content = read(file)
        if zlib.crc32(content) != manifest.checksums.get(file):
            raise ValueError(f"{file} has changed since it was saved")
        return content

    try:
        return decode(name, manifest, checked)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError, SafetensorError) as error:
        raise _damaged(name, str(error).partition("\n")[0]) from None


def write_files(model: Model, folder: Path) -> None:
    """Write a model into an empty folder. The last file is the manifest, with the others' checksums."""
    from biovnn_core.storage import model_files

    model_files.write(model, folder)
    checksums = {path.name: seal(path) for path in sorted(folder.iterdir())}
    manifest = model.manifest.model_copy(update={"checksums": checksums})
    write_file(folder / "manifest.json", manifest.model_dump_json(indent=1).encode())


def save(model: Model, name: str, *, replace: bool = False) -> Model:
    """Store a model, and return it under its new name. One of that name goes only once this one is whole."""
    with _changing(name):
        if not replace:
            check_free(name)
        return _write(model, name)


def update(model: Model) -> Model:
    """Store changes to a model that was loaded, unless the stored one has changed since."""
    with _changing(model.name):
        stored = read_manifest(model.name)
        if (stored.id, stored.checksums) != (model.manifest.id, model.manifest.checksums):
            raise InputError(f"{model.name} was changed in the meantime, and is left as it is. Try again.")
        return _write(model, model.name)


def delete(name: str, *, identity: str | None = None) -> None:
    """Remove a stored model. With ``identity``, only if :func:`identify` still gives that."""
    if not exists(name):
        raise unknown("model", name, names())
    aside = models_dir() / ".writing" / name
    with _changing(name):
        if identity not in (None, identify(name)):
            raise InputError(f"{name} was replaced in the meantime, so nothing was deleted.")
        aside.parent.mkdir(exist_ok=True)
        # A rename takes it out at once, so that a kill cannot leave half a model.
        for folder in (models_dir() / ".replaced" / name, models_dir() / name):
            shutil.rmtree(aside, ignore_errors=True)
            if folder.exists():
                folder.rename(aside)
        shutil.rmtree(aside, ignore_errors=True)


def identify(name: str) -> str:
    """The id of the model that has this name now; empty if there is none, or its manifest is damaged."""
    try:
        return read_manifest(name).id
    except InputError:
        return ""


def unwritable(error: OSError) -> InputError:
    """The message for a full or read-only store."""
    return InputError(
        f"Cannot write to {cache_dir()}: {error.strerror}. Stored models are unchanged. "
        "Make room, or set BIOVNN_CACHE to a folder that you can write to."
    )


def _write(model: Model, name: str) -> Model:
    folder, aside, old = (models_dir() / place / name for place in ("", ".writing", ".replaced"))
    shutil.rmtree(aside, ignore_errors=True)
    aside.mkdir(parents=True)
    try:
        write_files(model, aside)
        if folder.exists():
            shutil.rmtree(old, ignore_errors=True)
            old.parent.mkdir(exist_ok=True)
            folder.rename(old)
        aside.rename(folder)
        shutil.rmtree(old, ignore_errors=True)
    finally:
        shutil.rmtree(aside, ignore_errors=True)
    return with_changes(model, name=name, manifest=read_manifest(name))


def _reader(name: str) -> Callable[[str], bytes]:
    return lambda file: (_folder(name) / file).read_bytes()


def _folder(name: str) -> Path:
    # A replacement takes two renames. If it was killed between them, the old model still stands.
    folder, old = (models_dir() / place / check_name(name) for place in ("", ".replaced"))
    return old if old.exists() and not folder.exists() else folder


@contextmanager
def _changing(name: str) -> Iterator[None]:
    try:
        with FileLock(models_dir() / ".locks" / check_name(name)):
            yield
    except OSError as error:
        raise unwritable(error) from None


def _damaged(name: str, cause: str) -> InputError:
    return InputError(f"The model {name!r} is damaged or foreign: {cause}. Copy it again, or train it anew.")
