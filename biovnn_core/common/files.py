"""Hashing files, and writing them so that they survive a kill or a full disk."""

import hashlib
import os
import zlib
from pathlib import Path
from uuid import uuid4


def write_file(path: Path, content: bytes) -> None:
    """Write a file through to the disk."""
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def seal(path: Path) -> int:
    """See a written file through to the disk, and give its CRC-32."""
    checksum = 0
    with path.open("r+b") as file:
        os.fsync(file.fileno())
        while part := file.read(2**22):
            checksum = zlib.crc32(part, checksum)
    return checksum


def replace_file(path: Path, content: bytes) -> None:
    """Write beside a file and rename, so that it is always either the old one or the new one."""
    aside = path.with_name(f".{path.name}.{uuid4().hex[:8]}")
    try:
        write_file(aside, content)
        aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)


def digest(path: Path, algorithm: str) -> str:
    """A file's hash, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False)).hexdigest()
