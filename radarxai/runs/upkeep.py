"""Listing and clearing the cache. Files that it did not make are left alone."""

import re
import shutil
from datetime import datetime
from pathlib import Path

import pandas as pd
from filelock import FileLock, Timeout

from radarxai import InputError

_OURS = re.compile(r"(?P<key>(?P<kind>.+)-[0-9a-f]{32})\.(npz|run|lock|[0-9a-f]{32}\.part)")


def listing(folder: Path) -> str:
    """Each kind of result, with how many are finished and unfinished, their size and their date."""
    rows = []
    for path, name in _entries(folder).items():
        states = [file.stat() for file in [path, *path.rglob("*")] if file.is_file()]
        if states and path.suffix != ".lock":
            size = sum(state.st_size for state in states) / 1e6
            time = f"{datetime.fromtimestamp(path.stat().st_mtime):%F %H:%M}"
            rows.append((name["kind"], path.suffix == ".npz", path.suffix == ".run", size, time))
    if not rows:
        return f"{folder} holds no results"
    how = {"finished": "sum", "unfinished": "sum", "MB": "sum", "last written": "max"}
    kinds = pd.DataFrame(rows, columns=["kind", *how]).groupby("kind", as_index=False).agg(how)
    table = kinds.to_string(index=False, float_format="%.1f")
    return f"{table}\n\n{kinds['MB'].sum():,.1f} MB in {folder}"


def clear(folder: Path, kinds: list[str]) -> str:
    """Remove these kinds of result, or all. A training that is running keeps its files."""
    entries = _entries(folder)
    present = sorted({name["kind"] for name in entries.values()})
    for kind in kinds:
        if kind not in present:
            raise InputError(
                f"the cache holds no {kind!r}, only: {', '.join(present) or 'nothing'}"
            )
    removed = set()
    running = set()
    for path, name in entries.items():
        if kinds and name["kind"] not in kinds:
            continue
        lock = folder / f"{name['key']}.lock"
        try:
            with FileLock(lock, blocking=False):
                if path.is_dir():
                    shutil.rmtree(path)
                elif path != lock:
                    path.unlink(missing_ok=True)
            lock.unlink(missing_ok=True)
            removed.add(name["key"])
        except Timeout:
            running.add(name["key"])
    kept = f", and kept {len(running)} still in training" if running else ""
    return f"Removed {len(removed)} results from {folder}{kept}"


def _entries(folder: Path) -> dict[Path, re.Match[str]]:
    return {path: name for path in folder.glob("*") if (name := _OURS.fullmatch(path.name))}
