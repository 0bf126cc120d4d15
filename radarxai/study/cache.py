"""Results on disk, each named after its kind and after everything that it depends on."""

import ast
import glob
import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
from platformdirs import user_cache_path

from radarxai.files import read_sealed, write_sealed

Arrays = dict[str, np.ndarray]

# Read now, with the imports: a file that is edited later is not the code that this process runs.
_PACKAGE = Path(__file__).parents[1]
SOURCES = {
    path.relative_to(_PACKAGE).as_posix(): path.read_text(encoding="utf-8")
    for path in _PACKAGE.rglob("[!.]*.py")
    if not path.is_relative_to(_PACKAGE / "_book")
}


def folder() -> Path:
    return Path(os.environ.get("RADARXAI_CACHE") or user_cache_path("radarxai")).expanduser()


def key(kind: str, *parts: Any) -> str:
    """Digest settings and upstream keys. Parts must have a full and stable `repr`: no arrays."""
    return f"{kind}-{hashlib.sha256(repr(parts).encode()).hexdigest()[:32]}"


@cache
def source_key(*files: str) -> str:
    """Digest the code of these files of the package and of all that they import from it.

    The versions of the numerical libraries count too. Comments and layout do not, and neither do
    the profiles: a step puts the settings that it uses into its own key.
    """
    if missing := set(files) - set(SOURCES):
        raise FileNotFoundError(f"not in the package: {sorted(missing)}")
    code: dict[str, str] = {}
    waiting = list(files)
    while waiting:
        if (file := waiting.pop()) not in code and file in SOURCES and file != "study/profiles.py":
            code[file], imported = _parsed(SOURCES[file])
            waiting += imported
    return key("code", sorted(code.items()), libraries())


@cache
def libraries() -> dict[str, str]:
    return {name: version(name) for name in ("numpy", "pandas", "scipy", "scikit-learn", "torch")}


@cache
def _parsed(source: str) -> tuple[str, list[str]]:
    tree = ast.parse(source)
    return ast.dump(tree), list(_imported(tree))


def _imported(tree: ast.Module) -> Iterator[str]:
    """Every file of the package that an import could mean. Ruff forbids relative ones."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = getattr(node, "module", "")
            for name in [module, *(f"{module}.{alias.name}".lstrip(".") for alias in node.names)]:
                if name and name.startswith("radarxai."):
                    path = name.removeprefix("radarxai.").replace(".", "/")
                    yield from (f"{path}.py", f"{path}/__init__.py")


def files_key(paths: Iterable[str | Path]) -> str:
    """Digest files by path, size and time, without reading them."""
    digest = hashlib.sha256()
    for path in paths:
        s = os.stat(path)
        digest.update(
            repr((os.path.abspath(path), s.st_size, s.st_mtime_ns, s.st_ctime_ns)).encode()
        )
    return key("files", digest.hexdigest())


def load(name: str, root: Path | None = None) -> Arrays | None:
    """Return an entry, or None if it is missing or damaged."""

    def read(file: BinaryIO) -> Arrays:
        with np.load(file, allow_pickle=False) as entry:
            return dict(entry)

    return read_sealed((root or folder()) / f"{name}.npz", read)


def save(name: str, arrays: Arrays, root: Path | None = None) -> None:
    path = (root or folder()) / f"{name}.npz"
    write_sealed(path, lambda file: np.savez(file, allow_pickle=False, **arrays))


def table(name: str, compute: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    """Load a table of numbers and text, or compute and store it. Its index is not kept."""
    if (arrays := load(name)) is None:
        columns = {str(column): values.to_numpy() for column, values in compute().items()}
        arrays = {c: v.astype(str) if v.dtype == object else v for c, v in columns.items()}
        save(name, arrays)
    return pd.DataFrame(arrays)


def epochs_done(name: str) -> int:
    """How far an unfinished training has come, over all its runs."""
    found = map(Path, glob.glob("**/*.epoch", root_dir=folder() / f"{name}.run", recursive=True))
    runs = dict(sorted((path.parent, int(path.stem)) for path in found))
    return sum(runs.values())
