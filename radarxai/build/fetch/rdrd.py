"""`radarxai fetch rdrd`: get the data set, check it, and keep it where builds look."""

import logging
import shutil
import zipfile
from functools import partialmethod
from pathlib import Path
from unittest.mock import patch

import requests
from filelock import FileLock, Timeout

from radarxai import InputError
from radarxai.rangedoppler.contents import read_whole
from radarxai.rangedoppler.rdrd import open_frames
from radarxai.settings import rdrd_path

HANDLE = "iroldan/real-doppler-raddar-database"
PAGE = f"https://www.kaggle.com/datasets/{HANDLE}"
CREDIT = "RDRD is by Roldan et al. (2020), doi:10.1049/iet-rsn.2019.0307"
TIMEOUT_S = 60


def fetch_rdrd(source: Path | None = None) -> None:
    """Keep a checked copy of RDRD at `rdrd_path()`. A second call checks that copy again.

    Parameters
    ----------
    source : Path, optional
        The zip, or a folder that it was unpacked into, which is only read. Without it the data
        are downloaded from Kaggle.
    """
    target = rdrd_path()
    work = target.with_name(".rdrd-fetch")
    if source:
        read_whole(source)
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(target.with_name(".rdrd-lock"), blocking=False):
            shutil.rmtree(work, ignore_errors=True)  # left by a fetch that was killed
            if _keep_if_whole(target):
                print(f"RDRD is already there, and whole: {target}")
                return
            _fill(target, work, source)
    except Timeout:
        raise InputError(f"another fetch is filling {target}") from None
    print(f"RDRD is ready in {target}, where builds will find it.")
    print(CREDIT)


def _keep_if_whole(target: Path) -> bool:
    """Is there a whole copy? A damaged one is removed, so that no build reads it."""
    if not target.exists():
        return False
    try:
        read_whole(target)
    except InputError as error:
        print(f"Replacing a damaged copy. {error}", flush=True)
        target.unlink()
        return False
    return True


def _fill(target: Path, work: Path, source: Path | None) -> None:
    """`target` appears in one step, after it has been checked."""
    packed = work / target.name
    work.mkdir()
    try:
        _pack(source or _download(work / "download"), packed)
        read_whole(packed)
        packed.replace(target)
    finally:
        shutil.rmtree(work, ignore_errors=True)


def _pack(source: Path, packed: Path) -> None:
    """Write each crop once, and nothing else."""
    with (
        open_frames(source) as frames,
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for frame, twins in frames.items():
            archive.writestr(frame.name, twins[0].read())


def _download(into: Path) -> Path:
    import kagglehub  # slow to load, and of no use with --from

    logging.getLogger("kagglehub").setLevel("WARNING")
    print(f"Downloading {PAGE}", flush=True)
    # kagglehub sets no timeout, and would wait for ever on a connection that has gone silent.
    send = partialmethod(requests.Session.send, timeout=TIMEOUT_S)
    try:
        with patch.object(requests.Session, "send", send):
            folder = Path(kagglehub.dataset_download(HANDLE, output_dir=str(into)))
        read_whole(folder)
    except Exception as error:  # kagglehub's errors have no base class of their own
        cause = " ".join(str(error).split()) or type(error).__name__
        raise InputError(
            f"the download failed ({cause}); try again, or get the zip from {PAGE} "
            "and give it to `radarxai fetch rdrd --from FILE`"
        ) from None
    return folder
