"""Files and uploads as bytes and as lines of text, plain or compressed, within the size limits."""

import bz2
import gzip
import io
import lzma
import math
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import charset_normalizer

from biovnn_core.common.errors import InputError

MAX_BYTES = 5 * 10**9
MAX_LINES = 3_000_000
MAX_LINE_LENGTH = 8_000_000
# Tables of 0 and 1 shrink about 20-fold. Small files may shrink by any factor.
MAX_RATIO = 200
SMALL = 64 * 10**6
CHUNK = 2**22
COMPRESSED = r"\.(gz|zip|bz2|xz)$"
# In order of preference. A few accented names among numbers are too little for a guess by language.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError)


@dataclass(frozen=True)
class Upload:
    """A file that is held in memory and never touches the disk."""

    name: str
    content: bytes = field(repr=False)


Source = str | Path | Upload


def name_of(source: Source) -> str:
    """The file's name without its folder."""
    return source.name if isinstance(source, Upload) else Path(source).name


@dataclass(frozen=True)
class Content:
    """An open file, unpacked on the fly. ``head`` is its first chunk, and ``stream`` starts at byte 0."""

    name: str
    stream: IO[bytes]
    head: bytes
    packed: IO[bytes]

    def check_size(self, size: int, *, limit: int = MAX_BYTES) -> None:
        """Refuse content past the limit, or far larger than the packed bytes read so far."""
        if size > (limit := min(limit, max(SMALL, MAX_RATIO * self.packed.tell()))):
            raise InputError(
                f"{self.name} is too large: its content passes the limit of "
                f"{limit // 10**6:,} MB for a file of its kind and packed size. "
                "Save it as plain CSV, in several parts if need be."
            )

    def lines(self) -> Iterator[str]:
        """The lines that are not blank, without their ends."""
        # The head must not end inside a UTF-8 character.
        head = self.head if len(self.head) < CHUNK else self.head.rstrip(bytes(range(128, 256)))
        matches = charset_normalizer.from_bytes(
            head, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False
        )
        not_text = InputError(f"{self.name} is not text in a known encoding. Save it as CSV UTF-8 or xlsx.")
        if not matches:
            raise not_text
        text = io.TextIOWrapper(self.stream, min((match.encoding for match in matches), key=ENCODINGS.index))
        size = checked = 0
        try:
            _refuse_markup(self.name, text.read(1000))
            text.seek(0)
            for count, line in enumerate(iter(lambda: text.readline(MAX_LINE_LENGTH), "")):
                if count == MAX_LINES or len(line) == MAX_LINE_LENGTH:
                    raise InputError(
                        f"{self.name} is too large: the limits are {MAX_LINES:,} lines and "
                        f"{MAX_LINE_LENGTH:,} characters a line. Check that it is the table you meant."
                    )
                if "\0" in line:
                    raise not_text
                if (size := size + len(line)) > checked + CHUNK:
                    self.check_size(checked := size)
                if (line := line.lstrip("\ufeff").removesuffix("\n")) and not line.isspace():
                    yield line
        except UnicodeError:
            raise not_text from None
        finally:
            text.close()


@contextmanager
def open_source(source: Source) -> Iterator[Content]:
    """Open a file or an upload. Its first bytes decide how it is unpacked, whatever its name says."""
    name = name_of(source)
    with ExitStack() as stack:
        try:
            packed: Any = (
                io.BytesIO(source.content)
                if isinstance(source, Upload)
                else stack.enter_context(Path(source).expanduser().open("rb", buffering=2**18))
            )
            size = packed.seek(0, io.SEEK_END)
        except OSError as error:
            reason = error.strerror or "it is not a regular file"
            raise InputError(f"Cannot read {source}: {reason}. Check the path.") from None
        if size > MAX_BYTES:
            raise InputError(f"{name} is too large: the limit is {MAX_BYTES // 10**9} GB. Split it.")
        try:
            stream = _unpack(name, packed)
            content = Content(name, stream, _peek(stream, CHUNK), packed)
            if not content.head.strip() and len(content.head) < CHUNK:
                raise InputError(f"{name} is empty. Export or download it again.")
            yield content
        except _DAMAGE as error:
            raise InputError(f"{name} is damaged or cut off ({error}). Export or download it again.") from None


def read_text(source: Source) -> Iterator[str]:
    """The lines of a text file that are not blank."""
    with open_source(source) as content:
        yield from content.lines()


def _peek(stream: IO[bytes], size: int) -> bytes:
    stream.seek(0)
    head = stream.read(size)
    stream.seek(0)
    return head


def _unpack(name: str, stream: IO[bytes]) -> Any:
    magic = _peek(stream, 10)
    if magic.startswith(b"\x1f\x8b"):
        return gzip.open(stream)
    if magic.startswith(b"BZh"):
        return bz2.open(stream)
    if magic.startswith(b"\xfd7zXZ"):
        return lzma.open(stream)
    if not magic.startswith(b"PK\x03\x04"):
        return stream
    try:
        archive = zipfile.ZipFile(stream)
        if "[Content_Types].xml" in archive.namelist():
            return stream
        # macOS adds hidden files to every archive that it makes.
        files = [item for item in archive.infolist() if not re.search(r"/$|(^|/)(\.[^./]|__MACOSX)", item.filename)]
        if len(files) == 1:
            return archive.open(files[0])
    except (RuntimeError, ValueError) as error:
        raise zipfile.BadZipFile(error) from None
    raise InputError(f"{name} is an archive of {len(files)} files. Unpack it and give the ones you need.")


def _refuse_markup(name: str, text: str) -> None:
    if re.match(r"\ufeff?\s*<(!doctype|!--|\?xml|(html|head|body|table|script|meta|title)[\s>])", text, re.I):
        raise InputError(
            f"{name} is a web page (HTML), not a table. A login or bot check may have been saved "
            "in its place: download the file again in a browser."
        )
