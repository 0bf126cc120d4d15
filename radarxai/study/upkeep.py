"""Listing and clearing the cache. Files that it did not make are left alone."""

import re
import shutil
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import pandas as pd
from filelock import FileLock, Timeout

from radarxai import InputError
from radarxai.study import cache

_OURS = re.compile(r"(?P<key>(?P<kind>[a-z]+)-[0-9a-f]{32})\.(npz|run|lock|[0-9a-f]{32}\.part)")


def listing() -> str:
    """Each kind of result, with how many are finished and unfinished, their size and their date."""
    rows = []
    for path, name in _files():
        stats = [file.stat() for file in [path, *path.rglob("*")] if file.is_file()]
        if stats and path.suffix != ".lock":
            size, time = sum(s.st_size for s in stats) / 1e6, max(s.st_mtime for s in stats)
            rows.append((name["kind"], path.suffix == ".npz", path.suffix == ".run", size, time))
    if not rows:
        return f"{cache.folder()} holds no results"
    how = {"finished": "sum", "unfinished": "sum", "MB": "sum", "last written": "max"}
    kinds = pd.DataFrame(rows, columns=["kind", *how]).groupby("kind", as_index=False).agg(how)
    kinds["last written"] = [f"{datetime.fromtimestamp(t):%F %H:%M}" for t in kinds["last written"]]
    table = kinds.to_string(index=False, float_format="%.1f")
    return f"{table}\n\n{kinds['MB'].sum():,.1f} MB in {cache.folder()}"


def clear(kinds: list[str]) -> str:
    """Remove these kinds of result, or all. A training that is running keeps its files."""
    found = list(_files())
    present = sorted({name["kind"] for _, name in found})
    if unknown := [kind for kind in kinds if kind not in present]:
        raise InputError(
            f"the cache holds no {unknown[0]!r}, only: {', '.join(present) or 'nothing'}"
        )
    removed, running = set(), set()
    for path, name in found:
        if kinds and name["kind"] not in kinds:
            continue
        try:
            with FileLock(lock := path.with_name(f"{name['key']}.lock"), blocking=False):
                if path.is_dir():
                    shutil.rmtree(path)
                elif path != lock:
                    path.unlink(missing_ok=True)
            lock.unlink(missing_ok=True)
            removed.add(name["key"])
        except Timeout:
            running.add(name["key"])
    kept = f", and kept {len(running)} still in training" if running else ""
    return f"Removed {len(removed)} results from {cache.folder()}{kept}"


def _files() -> Iterator[tuple[Path, re.Match[str]]]:
    for path in sorted(cache.folder().glob("*")):
        if name := _OURS.fullmatch(path.name):
            yield path, name
