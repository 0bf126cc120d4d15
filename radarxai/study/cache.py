"""Results on disk, each named after everything that it depends on."""

import hashlib
import os
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

PACKAGE = Path(__file__).parents[1]

Arrays = dict[str, np.ndarray]


def folder() -> Path:
    return Path(os.environ.get("RADARXAI_CACHE") or user_cache_path("radarxai")).expanduser()


def key(*parts: Any) -> str:
    """Digest settings and upstream keys. Parts must have a full and stable `repr`: no arrays."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


@cache
def source_key(*patterns: str) -> str:
    """Digest the package's files that match, and the versions of the numerical libraries."""
    files = sorted(file for pattern in patterns for file in PACKAGE.glob(pattern))
    libraries = [version(name) for name in ("numpy", "scipy", "scikit-learn", "torch")]
    return key([file.read_bytes() for file in files], libraries)


def files_key(paths: list[Path]) -> str:
    """Digest files by path, size and time, without reading them."""
    stats = [(str(path.resolve()), path.stat()) for path in paths]
    return key([(name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in stats])


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch file that takes the place of `path` in one step, once it is written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f"{uuid.uuid4().hex}.part")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def load(name: str) -> Arrays | None:
    """Return an entry, or None if it is missing or damaged."""
    try:
        with (
            open(folder() / f"{name}.npz", "rb") as file,
            np.load(file, allow_pickle=False) as entry,
        ):
            return dict(entry)
    except (FileNotFoundError, EOFError, ValueError, zipfile.BadZipFile):
        return None


def save(name: str, arrays: Arrays) -> None:
    with replacing(folder() / f"{name}.npz") as scratch, open(scratch, "wb") as file:
        np.savez(file, allow_pickle=False, **arrays)
