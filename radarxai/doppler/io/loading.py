"""One door for a reader's data: a Glasgow folder or a recordings archive."""

from pathlib import Path

from radarxai import InputError
from radarxai.doppler.io.archive import read_archive
from radarxai.doppler.io.glasgow import read_folder
from radarxai.doppler.recordings import Recordings, drop_duplicates


def load_recordings(path: str | Path) -> Recordings:
    """Read a folder of `.dat` files or a `.npz` archive. Duplicates are listed in `.dropped`."""
    path = Path(path).expanduser()
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_file() and path.suffix.lower() in {".dat", ".7z"}:
        raise InputError(f"{path}: give the folder that holds the unpacked .dat files")
    return drop_duplicates(read_folder(path) if path.is_dir() else read_archive(path))
