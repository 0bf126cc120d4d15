"""A build's output folder. A build removes only files that a build wrote, as it wrote them."""

import hashlib
import json
import shutil
import time
from contextlib import suppress
from itertools import product
from pathlib import Path

from radarxai import InputError
from radarxai.files import replacing

OUTPUTS = ("source", "results", "html")
MARK = ".radarxai"  # in a folder that a build has used
WRITTEN = ".radarxai.json"  # the checksum of each file that builds have written there


def claim(out: Path, book: Path, given: list[Path]) -> None:
    """Refuse a folder in which a build would get in the way of the reader's files."""
    for path, name in product(given, OUTPUTS):
        if path.is_relative_to(out / name):
            raise InputError(f"{path}: a build writes to {out / name}; move this elsewhere first")
    if (book / "book") in (out, *out.parents):
        raise InputError(f"{out}: the output cannot lie among the book's own pages")
    if out != book / "_build" and not (out / MARK).exists():
        for name in OUTPUTS:
            if (out / name).exists():
                raise InputError(f"{out / name} exists and no build made it; choose another --out")
    out.mkdir(parents=True, exist_ok=True)
    (out / MARK).touch()


def install(made: Path, out: Path, name: str, *, keep_old: bool = False) -> None:
    """Move the files of `made` into `out/name`, in place of those from earlier builds.

    With `keep_old`, an earlier build's file stays unless there is a new one of its name.
    Any other file stays too. If it is in the way, it moves to `out/replaced`.
    """
    record = out / WRITTEN
    written = json.loads(record.read_bytes()) if record.exists() else {}
    old = _files(out / name)
    new = _files(made)
    ours = {
        file
        for file, path in old.items()
        if f"{name}/{file}" in written and written[f"{name}/{file}"] == _checksum(path)
    }
    if not keep_old:
        for file in ours - set(new):
            _remove(old[file], out)
            del written[f"{name}/{file}"]

    aside = out / "replaced" / f"{name}-{time.time_ns()}"
    for file, path in new.items():
        target = out / name / file
        checksum = _checksum(path)
        if file in old and file not in ours:
            if _checksum(target) == checksum:
                continue
            _move(target, aside / file)
        _move(path, target)
        written[f"{name}/{file}"] = checksum
    with replacing(record) as scratch:
        scratch.write_text(json.dumps(written, indent=0), encoding="utf-8")
    if aside.exists():
        print(f"Files in {name} that were not as a build left them are kept in {aside}")


def _files(folder: Path) -> dict[str, Path]:
    paths = (path for path in folder.rglob("*") if not path.is_dir())
    return {path.relative_to(folder).as_posix(): path for path in paths}


def _checksum(path: Path) -> str | None:
    """It is None for a link, which no build makes."""
    if path.is_symlink():
        return None
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _move(path: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(path, target)


def _remove(path: Path, out: Path) -> None:
    """Remove a file, and the folders that this leaves empty."""
    path.unlink()
    with suppress(OSError):
        for folder in path.relative_to(out).parents[:-1]:
            (out / folder).rmdir()
