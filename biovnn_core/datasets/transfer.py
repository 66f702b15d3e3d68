"""One file over HTTP, going on from where an earlier attempt stopped. (pooch would start it again.)"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from biovnn_core.datasets.catalogue import Remote
from biovnn_core.io.sources import MAX_BYTES

if TYPE_CHECKING:
    from requests import Response

# Seconds to connect and to wait for the next bytes, then the pauses between attempts that gain nothing.
TIMEOUT = (5, 30)
PAUSES = (1, 2)
LONGEST_PAUSE = 30

OnBytes = Callable[[int, int | None], object]


class Failed(Exception):
    """Why a file did not come. ``pause`` is the least wait before another attempt, or None if that is in vain."""

    def __init__(self, reason: str, *, pause: int | None = 0) -> None:
        super().__init__(reason)
        self.pause = pause


def fetch(remote: Remote, path: Path, *, verify: Callable[[Path], None], on_bytes: OnBytes) -> None:
    """Fetch a file from the first of its addresses that serves it. It takes its name once ``verify`` passes it.

    ``on_bytes`` is given the bytes so far, and the bytes in all where they are known.
    """
    part, reasons = path.with_name(f".{path.name}.part"), []

    def attempt(url: str) -> None:
        _append(url, part, remote.size, on_bytes)
        try:
            verify(part)
        except Failed:
            part.unlink()
            raise

    for url in remote.urls:
        try:
            _persist(attempt, url, part)
        except Failed as failure:
            reasons.append(str(failure))
        else:
            part.replace(path)
            return
    raise Failed("; at its second address, ".join(dict.fromkeys(reasons)))


def fault_of(url: str, size: int | None) -> str | None:
    """What is wrong with an address, judged by its first bytes and the size that it states; None if nothing is."""
    try:
        with _asking(url, start=0) as response:
            _refuse_web_page(response.raw.read1(2**10, decode_content=True))
            stated = _stated_length(response)
    except Failed as failure:
        return str(failure)
    return f"it has {stated:,} bytes and should have {size:,}" if size and stated and size != stated else None


def _persist(attempt: Callable[[str], None], url: str, part: Path) -> None:
    """Try again for as long as attempts get further, and after each of ``PAUSES`` when they do not."""
    pauses, furthest = list(PAUSES), _length(part)
    while True:
        try:
            return attempt(url)
        except Failed as failure:
            if _length(part) > furthest:
                pauses, furthest = list(PAUSES), _length(part)
            elif not pauses or failure.pause is None or failure.pause > LONGEST_PAUSE:
                raise
            time.sleep(max(pauses.pop(0), failure.pause or 0))


def _append(url: str, part: Path, size: int | None, on_bytes: OnBytes) -> None:
    """Add the rest of the file to ``part``."""
    done = _length(part)
    on_bytes(done, size)
    if done == size:
        return
    with _asking(url, start=done) as response:
        if response.status_code == 200:
            done = 0
        elif response.status_code == 416 or not response.headers.get("Content-Range", "").startswith(f"bytes {done}-"):
            part.unlink(missing_ok=True)
            raise Failed("the server cannot go on from where the transfer stopped")
        stated = _stated_length(response)
        total = size or (stated and done + stated)
        with part.open("ab" if done else "wb") as file:
            # Unlike iter_content, read1 hands over what has come without waiting for a whole chunk.
            while chunk := response.raw.read1(2**20, decode_content=True):
                if not done:
                    _refuse_web_page(chunk)
                if done + len(chunk) > (size or MAX_BYTES):
                    file.truncate(0)
                    raise Failed("the server sent more than the file's size", pause=None)
                done += file.write(chunk)
                on_bytes(done, total)
    if size and done < size:
        raise Failed(f"the transfer ended at {done:,} of {size:,} bytes")


@contextmanager
def _asking(url: str, *, start: int) -> Iterator[Response]:
    """A file from byte ``start`` on, with each fault of the server or the network put in words."""
    import requests
    import urllib3

    # Positions count the file's own bytes, so it must not be compressed on the way.
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    try:
        with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT) as response:
            if (status := response.status_code) not in ((200, 206, 416) if start else (200,)):
                asked = response.headers.get("Retry-After", "")
                is_passing = status in (202, 408, 429) or status >= 500
                pause = (int(asked) if asked.isdecimal() else 0) if is_passing else None
                raise Failed(f"the server answered {status} {response.reason}", pause=pause)
            yield response
    except requests.TooManyRedirects:
        raise Failed("the server redirects without end", pause=None) from None
    # A time-out has been waited for already; with no network the failure should come in seconds.
    except requests.ReadTimeout, urllib3.exceptions.ReadTimeoutError:
        raise Failed(f"the server took the call, then sent nothing for {TIMEOUT[1]} s", pause=None) from None
    except requests.exceptions.SSLError:
        raise Failed("no secure connection could be made; behind a proxy, set REQUESTS_CA_BUNDLE") from None
    except requests.RequestException as error:
        pause = None if isinstance(error, requests.Timeout) else 0
        raise Failed("the server cannot be reached; check the network", pause=pause) from None
    except urllib3.exceptions.HTTPError:
        raise Failed("the connection was cut") from None


def _refuse_web_page(start: bytes) -> None:
    if start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        raise Failed("the server sent a web page (HTML) in its place", pause=None)


def _stated_length(response: Response) -> int | None:
    length = response.headers.get("Content-Length", "")
    return int(length) if length.isdecimal() and "Content-Encoding" not in response.headers else None


def _length(part: Path) -> int:
    return part.stat().st_size if part.exists() else 0
