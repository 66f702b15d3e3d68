"""Files and uploads as bytes and as lines of text, plain or compressed, within the size limits."""

import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import charset_normalizer
from xopen import xopen

from biovnn_core.common.errors import InputError

MAX_BYTES = 5 * 10**9
# Tables of 0 and 1 shrink about 20-fold. Small files may shrink by any factor.
MAX_RATIO = 200
SMALL = 64 * 10**6
COMPRESSED = r"\.(gz|zip|bz2|xz)$"
_DAMAGE = (EOFError, OSError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_MARKUP = re.compile(r"[\s\ufeff]*<(!doctype|!--|\?xml|(html|head|body|table|script|meta|title)[\s>])", re.I)


@dataclass(frozen=True)
class Upload:
    """A file that is held in memory and never touches the disk."""

    name: str
    content: bytes = field(repr=False)


Source = str | Path | Upload


def name_of(source: Source) -> str:
    """The file's name without its folder."""
    return source.name if isinstance(source, Upload) else Path(source).name


def read_bytes(source: Source) -> bytes:
    """A file's content. It is unpacked if it is compressed, whatever its name says."""
    name = name_of(source)
    try:
        packed = io.BytesIO(source.content) if isinstance(source, Upload) else Path(source).expanduser().open("rb")
        size = packed.seek(0, io.SEEK_END)
    except OSError as error:
        reason = error.strerror or "it is not a regular file"
        raise InputError(f"Cannot read {source}: {reason}. Check the path.") from None
    with packed:
        check_size(name, size, packed=size)
        try:
            with _unpacked(name, packed) as stream:
                # A file that is not packed comes whole, and is never copied.
                content = io.BytesIO(stream.read(size))
                content.seek(0, io.SEEK_END)
                while content.write(stream.read(2**22)):
                    check_size(name, content.tell(), packed=size)
        except _DAMAGE as error:
            raise InputError(f"{name} is damaged or cut off ({error}). Export or download it again.") from None
    if not re.search(rb"\S", content.getvalue()):
        raise InputError(f"{name} is empty. Export or download it again.")
    return content.getvalue()


def check_size(name: str, size: int, *, packed: int, limit: int | None = None) -> None:
    """Refuse content past the limit, or far larger than its packed form."""
    if size > (limit := min(limit or MAX_BYTES, max(SMALL, MAX_RATIO * packed))):
        raise InputError(
            f"{name} is too large: its content passes the limit of {limit // 10**6:,} MB for a file of its kind "
            "and packed size. Save it as plain CSV, in several parts if need be."
        )


def decode(name: str, content: bytes) -> str:
    """Bytes as text, in any of the encodings that spreadsheets write."""
    # A few accented names among numbers are too little for a guess by language, so no sample is scored.
    match = charset_normalizer.from_bytes(content, 1, 1, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None or "\0" in (text := str(match)):
        raise InputError(f"{name} is not text in a known encoding. Save it as CSV UTF-8 or xlsx.")
    if _MARKUP.match(text):
        raise InputError(
            f"{name} is a web page (HTML), not a table. A login or bot check may have been saved "
            "in its place: download the file again in a browser."
        )
    return text


def read_text(source: Source) -> Iterator[str]:
    """The lines of a text file that are not blank, without their ends."""
    lines = re.finditer(r"[^\r\n]+", decode(name_of(source), read_bytes(source)))
    return (line[0] for line in lines if not line[0].isspace())


def _unpacked(name: str, packed: IO[bytes]) -> IO[bytes]:
    if zipfile.is_zipfile(packed) and "[Content_Types].xml" not in (archive := zipfile.ZipFile(packed)).namelist():
        # macOS adds hidden files to every archive that it makes.
        files = [file for file in archive.namelist() if not re.search(r"/$|(^|/)(\.[^./]|__MACOSX)", file)]
        if len(files) != 1:
            raise InputError(f"{name} is an archive of {len(files)} files. Unpack it and give the ones you need.")
        return archive.open(files[0])
    packed.seek(0)
    return xopen(packed, "rb", threads=0)
