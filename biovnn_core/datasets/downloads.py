"""Download a DepMap release with Reactome and DGIdb. Only verified files enter the cache."""

import time
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock, Timeout

from biovnn_core.common.errors import InputError
from biovnn_core.common.files import digest, replace_file
from biovnn_core.common.paths import cache_dir
from biovnn_core.datasets import catalogue
from biovnn_core.datasets.catalogue import DEFAULT_RELEASE, RELEASES, Remote
from biovnn_core.datasets.releases import Files, find_files
from biovnn_core.io.sources import MAX_BYTES, read_text
from biovnn_core.reference import dgidb, reactome

__all__ = ["DEFAULT_RELEASE", "RELEASES", "Remote", "download", "plan"]

# Seconds to connect and to wait for the next bytes, then the pauses between attempts.
TIMEOUT = (3, 30)
PAUSES = (1, 2)
LONGEST_PAUSE = 30

Progress = Callable[[str, int, int | None], None]


class _Failed(Exception):
    """One attempt failed. ``pause`` is the least wait before another, or None if that would be in vain."""

    def __init__(self, reason: str, *, pause: int | None = 0) -> None:
        super().__init__(reason)
        self.pause = pause


def plan(release: str) -> list[Remote]:
    """The files that :func:`download` needs, to show their sizes and licences first."""
    if release.upper() not in RELEASES:
        raise InputError(
            f"Unknown release {release!r}. These can be downloaded: {', '.join(RELEASES)}. Save any other "
            "from the DepMap portal in a browser, and run `biovnn train NAME --from FOLDER`."
        )
    return [*RELEASES[release.upper()], *catalogue.REFERENCE]


def download(release: str, *, progress: Progress) -> tuple[Files, Path]:
    """Fetch what is not yet in the cache, and return the DepMap files and the reference folder.

    Parameters
    ----------
    release
        One of ``RELEASES``.
    progress
        Called with a file's name, the bytes so far, and the bytes in all where they are known.
    """
    data = cache_dir() / "data"
    depmap = data / f"depmap-{release.upper()}"
    reference = data / f"reactome-{catalogue.REACTOME_RELEASE}-dgidb-{catalogue.DGIDB_RELEASE}"
    for remote in plan(release):
        folder = reference if remote in catalogue.REFERENCE else depmap
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / ".lock", timeout=0):
                _provide(remote, folder / remote.name, progress)
        except Timeout:
            raise InputError(f"Another download into {folder} is running. Wait until it ends.") from None
        except (_Failed, OSError) as error:
            raise InputError(
                f"Could not download {remote.name}: {error}. Finished files are kept, so you can try again. "
                f"To import by hand, save {remote.url} in a browser as {folder / remote.name} and download "
                "again, or put DepMap's files in a folder and run `biovnn train NAME --from FOLDER`."
            ) from None
    return find_files(depmap), reference


def _provide(remote: Remote, path: Path, progress: Progress) -> None:
    """Keep a good file that is there, saved by hand or not; else fetch one beside it and rename that."""
    record = path.with_name(f".{path.name}.sha256")
    if record.is_file() and not (path.is_file() and record.read_bytes() == digest(path, "sha256").encode()):
        path.unlink(missing_ok=True)
        record.unlink()
    try:
        _verify(remote, path)
    except (_Failed, FileNotFoundError):
        aside = path.with_name(f".{path.name}.part")
        try:
            _fetch_patiently(remote, aside, progress)
            aside.replace(path)
        finally:
            aside.unlink(missing_ok=True)
    if remote.hash is None and not record.is_file():
        replace_file(record, digest(path, "sha256").encode())
    progress(remote.name, path.stat().st_size, path.stat().st_size)


def _fetch_patiently(remote: Remote, path: Path, progress: Progress) -> None:
    for pause in (*PAUSES, None):
        try:
            _fetch(remote, path, progress)
            return _verify(remote, path)
        except _Failed as failure:
            if pause is None or failure.pause is None or failure.pause > LONGEST_PAUSE:
                raise
            time.sleep(max(pause, failure.pause))


def _fetch(remote: Remote, path: Path, progress: Progress) -> None:
    import requests

    done = 0
    progress(remote.name, done, remote.size)
    try:
        with requests.get(remote.url, stream=True, timeout=TIMEOUT) as response, path.open("wb") as file:
            if (status := response.status_code) != 200:
                asked = response.headers.get("Retry-After", "")
                is_passing = status in (202, 408, 429) or status >= 500
                pause = (int(asked) if asked.isdecimal() else 0) if is_passing else None
                raise _Failed(f"the server answered {status} {response.reason}", pause=pause)
            length = response.headers.get("Content-Length", "")
            is_plain = length.isdecimal() and "Content-Encoding" not in response.headers
            total = remote.size or (int(length) if is_plain else None)
            for chunk in response.iter_content(2**20):
                if not done and chunk.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
                    raise _Failed("the server sent a web page (HTML) in its place", pause=None)
                done += file.write(chunk)
                if done > (remote.size or MAX_BYTES):
                    raise _Failed("the server sent more than the file's size", pause=None)
                progress(remote.name, done, total)
    except requests.TooManyRedirects:
        raise _Failed("the server redirects without end", pause=None) from None
    except requests.RequestException as error:
        if done or isinstance(error, requests.exceptions.ChunkedEncodingError):
            raise _Failed("the connection was cut") from None
        # A time-out has been waited for already; with no network the failure should come in seconds.
        pause = None if isinstance(error, requests.Timeout) else 0
        raise _Failed("the server cannot be reached; check the network", pause=pause) from None


def _verify(remote: Remote, path: Path) -> None:
    size = path.stat().st_size
    if remote.size not in (None, size):
        raise _Failed(f"it has {size:,} bytes and should have {remote.size:,}")
    if remote.hash is not None:
        algorithm, expected = remote.hash.split(":")
        if digest(path, algorithm) != expected:
            raise _Failed(f"its {algorithm} hash is not the publisher's")
        return
    # Without a hash, the content is all there is to go by.
    try:
        tabs = [line.count("\t") for line in read_text(path) if not line.startswith("#")]
        if remote.name == "categories.tsv":
            dgidb.read_categories(path)
        is_foreign = remote.publisher == "Reactome" and not any(reactome.HUMAN in line for line in read_text(path))
    except InputError:
        is_foreign = True
    if is_foreign or not any(tabs):
        raise _Failed("its content is not what the publisher's file holds")
    if tabs[-1] < min(tabs[:-1], default=0):
        raise _Failed("its last row is cut off")
