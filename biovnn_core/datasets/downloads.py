"""Download a DepMap release with Reactome and DGIdb. Only files that pass their checks are used."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pandas as pd
from filelock import FileLock, Timeout

from biovnn_core.common.errors import InputError
from biovnn_core.common.files import digest, replace_file
from biovnn_core.common.paths import cache_dir
from biovnn_core.common.progress import OnProgress, Progress, quiet
from biovnn_core.data.copy_number import read_copy_number
from biovnn_core.data.drug_screens import check_curves
from biovnn_core.data.expression import read_expression
from biovnn_core.data.lines import read_lines
from biovnn_core.data.mutations import read_mutations
from biovnn_core.data.outcomes import read_dependency
from biovnn_core.data.traits import read_traits
from biovnn_core.datasets import catalogue
from biovnn_core.datasets.catalogue import Remote
from biovnn_core.datasets.releases import Files
from biovnn_core.datasets.transfer import Failed, fetch
from biovnn_core.io.sources import read_text
from biovnn_core.reference import dgidb, reactome
from biovnn_core.reference.genes import EMBEDDED
from biovnn_core.reference.knowledge import Reference, read_reference

# What a model goes without when an optional file does not come.
_EMBEDDED = "The built-in Reactome of January 2025 serves instead."
_LATER = "They can be added later without retraining: under Models > Provenance, or with `biovnn add-reference`."
WITHOUT = {
    "mutations": "Training goes on without these mutations.",
    "traits": "Training goes on without MSI and the other traits.",
    "copy_number": "Training goes on without copy number.",
    "drug_screen": "Training goes on without the drug screen.",
    "pathways": _EMBEDDED,
    "relations": _EMBEDDED,
    "names": "Pathways take their names from the gene sets and the built-in Reactome.",
    "reactions": f"That leaves out the reactions. {_LATER}",
    "drugs": f"That leaves out the drugs, and which genes are druggable. {_LATER}",
    "categories": f"That leaves out the marks of druggable genes. {_LATER}",
}
READERS: dict[str, Callable[[Path], object]] = {
    "expression": read_expression,
    "dependency": read_dependency,
    "samples": read_lines,
    "mutations": read_mutations,
    "traits": read_traits,
    "copy_number": read_copy_number,
    "drug_screen": check_curves,
    "pathways": partial(reactome.read_hierarchy, relations=None, names=None),
    "reactions": reactome.read_reactions,
    "drugs": dgidb.read_interactions,
    "categories": dgidb.read_categories,
}


def plan(release: str, *, copy_number: bool = False, drugs: bool = False) -> list[Remote]:
    """The files that a release's download needs."""
    return [*_release(release, copy_number=copy_number, drugs=drugs), *catalogue.REFERENCE]


def download_table(release: str, *, copy_number: bool = False, drugs: bool = False) -> pd.DataFrame:
    """What a release's download fetches, from whom and under which licence."""
    rows = [
        (file.name, f"{file.size / 1e6:,.1f} MB" if file.size else "not known", file.publisher, file.licence)
        for file in plan(release, copy_number=copy_number, drugs=drugs)
    ]
    return pd.DataFrame(rows, columns=["File", "Size", "Publisher", "Licence"])


def has_copy_number(release: str) -> bool:
    """Whether a release's copy number can be downloaded."""
    return any(remote.role == "copy_number" for remote in catalogue.RELEASES[release.upper()])


def reference_folder() -> Path:
    """Where Reactome and DGIdb are downloaded to."""
    return cache_dir() / "data" / f"reactome-{catalogue.REACTOME_RELEASE}-dgidb-{catalogue.DGIDB_RELEASE}"


def download_release(
    release: str, progress: OnProgress = quiet, *, copy_number: bool = False, drugs: bool = False
) -> Files:
    """Fetch those of a release's files that are not in the cache. An optional one that fails is named in a note."""
    remotes = _release(release, copy_number=copy_number, drugs=drugs)
    folder = cache_dir() / "data" / f"depmap-{release.upper()}"
    found = []
    with _holding(folder):
        for remote in remotes:
            try:
                _provide(remote, folder / remote.name, progress)
                found.append(remote)
            except Failed as failure:
                if remote.role in WITHOUT:
                    _go_without(remote, failure, progress)
                    continue
                raise InputError(
                    f"Could not download {remote.name}: {failure}. What has come is kept, so you can try again. "
                    f"To import by hand, save {remote.urls[0]} or a newer file as {folder / remote.name} and "
                    "download again, or train from a folder of DepMap's files."
                ) from None
    paths = {remote.role: folder / remote.name for remote in found if remote.role != "mutations"}
    screen = paths.pop("drug_screen", None)
    return Files(
        **paths, drugs=screen, mutations=tuple(folder / remote.name for remote in found if remote.role == "mutations")
    )


def download_reference(progress: OnProgress = quiet) -> Reference:
    """Fetch Reactome and DGIdb, and read what has come. A file that does not is named in a note."""
    folder, found = reference_folder(), set()
    with _holding(folder):
        for remote in catalogue.REFERENCE:
            try:
                _provide(remote, folder / remote.name, progress)
                found.add(remote.role)
            except Failed as failure:
                _go_without(remote, failure, progress)
    if found >= {"pathways", "relations"}:
        try:
            return read_reference(folder)
        except InputError as error:
            progress(Progress("Reading Reactome", 0.0, notes=(f"{error} {_EMBEDDED}",)))
    # One release's pathways under another's relations would be a hierarchy that Reactome never had.
    return read_reference(
        folder if found & {"reactions", "drugs"} else None,
        gene_sets=EMBEDDED / "ReactomePathways.gmt.gz",
        relations=EMBEDDED / "ReactomePathwaysRelation.txt.gz",
    )


def _release(release: str, *, copy_number: bool, drugs: bool) -> list[Remote]:
    if release.upper() not in catalogue.RELEASES:
        raise InputError(
            f"Unknown release {release!r}. These can be downloaded: {', '.join(catalogue.RELEASES)}. Save any other "
            "from the DepMap portal in a browser, and run `biovnn train NAME --from FOLDER`."
        )
    remotes = catalogue.RELEASES[release.upper()]
    if copy_number and not has_copy_number(release):
        offered = ", ".join(filter(has_copy_number, catalogue.RELEASES))
        raise InputError(
            f"Copy number can be downloaded for {offered}, and not for {release}. Save it from the DepMap portal in a "
            "browser, and give it to `biovnn train` as --copy-number."
        )
    remotes = [remote for remote in remotes if copy_number or remote.role != "copy_number"]
    return [*remotes, *catalogue.PRISM] if drugs else remotes


def _go_without(remote: Remote, failure: Failed, progress: OnProgress) -> None:
    _tell(progress, remote, f"Could not download {remote.name}: {failure} ({remote.urls[0]}). {WITHOUT[remote.role]}")


@contextmanager
def _holding(folder: Path) -> Iterator[None]:
    try:
        with FileLock(folder / ".lock", timeout=0):
            yield
    except Timeout:
        raise InputError(f"Another download into {folder} is running. Wait until it ends.") from None
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. What has come is kept.") from None


def _tell(progress: OnProgress, remote: Remote, note: str) -> None:
    progress(Progress(f"Downloading {remote.name}", 0.0, notes=(note,)))


def _provide(remote: Remote, path: Path, progress: OnProgress) -> None:
    """Keep a good file that is there, saved by hand or not; else fetch it."""

    def on_bytes(done: int, size: int | None) -> None:
        amount = f"{done / 1e6:,.1f} of {size / 1e6:,.1f}" if size else f"{done / 1e6:,.1f}"
        progress(Progress(f"Downloading {remote.name}: {amount} MB", min(done / size, 1.0) if size else 0.0))

    progress(Progress(f"Downloading {remote.name}", 0.0))
    if path.exists():
        try:
            if _is_published(remote, path):
                return
            _check_other(remote, path)
            if remote.hash:
                _tell(progress, remote, f"{remote.name} is not the file in the catalogue. It is used on its content.")
            return
        except Failed as failure:
            aside = path.replace(path.with_name(f"{path.name}.rejected"))
            _tell(progress, remote, f"The {remote.name} that was there is set aside as {aside.name}: {failure}.")
    fetch(remote, path, verify=partial(_verify, remote), on_bytes=on_bytes)
    if remote.hash is None:
        replace_file(_record(path), _size_and_hash(path).encode())


def _is_published(remote: Remote, path: Path) -> bool:
    algorithm, _, expected = (remote.hash or "").partition(":")
    return remote.hash is not None and digest(path, algorithm) == expected


def _verify(remote: Remote, path: Path) -> None:
    """A file that has just come must have the publisher's hash. Without one, its content is all there is to go by."""
    if remote.hash is None:
        _check_content(remote, path)
    elif not _is_published(remote, path):
        raise Failed(f"its {remote.hash.partition(':')[0]} hash is not the publisher's")


def _check_other(remote: Remote, path: Path) -> None:
    """Pass a file that lacks the publisher's hash if it is another edition, and not a known one with bytes changed."""
    recorded = _record(path).read_text(encoding="utf-8") if _record(path).exists() else ""
    if recorded == (found := _size_and_hash(path)):
        return
    size = path.stat().st_size
    if size == remote.size or recorded.startswith(f"{size} "):
        raise Failed("it has the size of the known file but other content")
    _check_content(remote, path)
    replace_file(_record(path), found.encode())


def _check_content(remote: Remote, path: Path) -> None:
    try:
        if remote.role in READERS:
            READERS[remote.role](path)
        if remote.name.endswith((".txt", ".tsv")):
            _check_rows(remote, [line for line in read_text(path) if not line.startswith("#")])
    except InputError as error:
        cause = str(error).replace(path.name, "it").partition(". ")[0].removesuffix(".")
        raise Failed(f"its content is not the publisher's ({cause})") from None


def _check_rows(remote: Remote, rows: list[str]) -> None:
    """The readers of the reference pass over a row that they cannot use, so they would not see a cut."""
    tabs = [row.count("\t") for row in rows]
    if not any(tabs) or (remote.publisher == "Reactome" and not any(reactome.HUMAN in row for row in rows)):
        raise Failed("its content is not the publisher's")
    if tabs[-1] < min(tabs[:-1], default=0):
        raise Failed("its last row is cut off")


def _record(path: Path) -> Path:
    return path.with_name(f".{path.name}.sha256")


def _size_and_hash(path: Path) -> str:
    return f"{path.stat().st_size} {digest(path, 'sha256')}"
