"""Files that are whole or absent, whenever the program is killed."""

import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeVar

SEALED = 0x2144DF1C  # the CRC-32 of any bytes that are followed by their own CRC-32

Content = TypeVar("Content")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch file that takes the place of `path` in one step, once it is written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f"{path.stem}.{uuid.uuid4().hex}.part")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if error.errno and not error.filename:  # a full disk names none
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def write_sealed(path: Path, write: Callable[[BinaryIO], object]) -> None:
    """Write a file and end it with its checksum, which the readers of zip files ignore."""
    with replacing(path) as scratch, open(scratch, "w+b") as file:
        write(file)
        file.write(_checksum(file).to_bytes(4, "little"))


def read_sealed(path: Path, read: Callable[[BinaryIO], Content]) -> Content | None:
    """Read what `write_sealed` wrote. It is None if the file is missing or damaged."""
    try:
        with open(path, "rb") as file:
            if _checksum(file) != SEALED or file.tell() <= 4:
                return None
            file.seek(0)
            return read(file)
    except FileNotFoundError:
        return None


def _checksum(file: BinaryIO) -> int:
    file.seek(0)
    checksum = 0
    while block := file.read(2**20):
        checksum = zlib.crc32(block, checksum)
    return checksum
