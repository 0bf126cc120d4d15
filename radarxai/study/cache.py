"""Results on disk, each named after everything that it depends on."""

import ast
import hashlib
import os
import uuid
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import torch
from platformdirs import user_cache_path

PACKAGE = Path(__file__).parents[1]

Arrays = dict[str, np.ndarray]
Model = TypeVar("Model", bound=torch.nn.Module)


def folder() -> Path:
    return Path(os.environ.get("RADARXAI_CACHE") or user_cache_path("radarxai")).expanduser()


def key(*parts: Any) -> str:
    """Digest settings and upstream keys. Parts must have a full and stable `repr`: no arrays."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


@cache
def source_key(*files: str) -> str:
    """Digest the code of these files of the package and of all that they import from it.

    The versions of the numerical libraries count too. Comments and layout do not, and neither do
    the profiles: a step puts the settings that it uses into its own key.
    """
    code: dict[str, str] = {}
    waiting = list(files)
    while waiting:
        file = waiting.pop()
        if file not in code and file != "study/profiles.py" and (PACKAGE / file).is_file():
            tree = ast.parse((PACKAGE / file).read_bytes())
            code[file] = ast.dump(tree)
            waiting += _imported(tree)
    if missing := set(files) - set(code):
        raise FileNotFoundError(f"not in the package: {sorted(missing)}")
    libraries = [version(name) for name in ("numpy", "scipy", "scikit-learn", "torch")]
    return key(sorted(code.items()), libraries)


def _imported(tree: ast.Module) -> Iterator[str]:
    """Every file that a `from radarxai... import ...` could mean."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("radarxai."):
            path = "/".join(str(node.module).split(".")[1:])
            yield from (f"{path}.py", f"{path}/__init__.py")
            yield from (f"{path}/{alias.name}.py" for alias in node.names)


def files_key(paths: list[Path]) -> str:
    """Digest files by path, size and time, without reading them."""
    stats = [(str(path.absolute()), path.stat()) for path in paths]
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


def table(name: str, compute: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    """Load a table of numbers and text, or compute and store it. Its index is not kept."""
    if (arrays := load(name)) is None:
        columns = {str(column): values.to_numpy() for column, values in compute().items()}
        arrays = {c: v.astype(str) if v.dtype == object else v for c, v in columns.items()}
        save(name, arrays)
    return pd.DataFrame(arrays)


def weights_of(model: torch.nn.Module) -> Arrays:
    return {f"weight {name}": w.cpu().numpy() for name, w in model.state_dict().items()}


def with_weights(model: Model, arrays: Arrays) -> Model:
    """The model in eval mode, with the weights that `weights_of` gave."""
    model.load_state_dict({n: torch.tensor(arrays[f"weight {n}"]) for n in model.state_dict()})
    return model.eval()
