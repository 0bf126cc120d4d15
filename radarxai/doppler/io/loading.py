"""Load a reader's data from a Glasgow folder or a recordings archive."""

from pathlib import Path

from radarxai import InputError
from radarxai.doppler.io.archive import read_archive
from radarxai.doppler.io.glasgow import read_folder
from radarxai.doppler.recordings import Recordings, drop_duplicates


def load_recordings(path: str | Path, *, all_bins: bool = False) -> Recordings:
    """Read a folder of Glasgow `.dat` files, or a `.npz` recordings archive.

    Parameters
    ----------
    path : str or Path
        A folder, which is searched at any depth, or an archive. An archive has the key `label`, and
        one of `iq` (with `sample_rate_hz`), `stft` and `magnitude`.
    all_bins : bool
        Sum all range bins of a `.dat` file, as the paper's text has it, and not only 0.75 to 12 m.

    Returns
    -------
    Recordings
        Each `.dat` file is reduced to its slow-time signal, (chirps,). Duplicates are left out, and
        listed in `dropped`.

    Raises
    ------
    InputError
        If the path is missing, or a file is damaged or misnamed. The message gives its name and the
        cause.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> import numpy as np
    >>> tones = np.exp(2j * np.pi * np.outer([50, -50, 50], np.arange(500) / 1000))
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "mine.npz")
    ...     np.savez(path, iq=tones, sample_rate_hz=1000, label=["coming", "going", "coming"])
    ...     recordings = load_recordings(path)
    >>> recordings.label.tolist()
    ['coming', 'going']
    >>> recordings.dropped
    ['recording 2: the same samples as recording 0']
    """
    path = Path(path).expanduser()
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_file() and path.suffix.lower() in {".dat", ".7z"}:
        raise InputError(f"{path}: give the folder that holds the unpacked .dat files")
    return drop_duplicates(read_folder(path, all_bins) if path.is_dir() else read_archive(path))
