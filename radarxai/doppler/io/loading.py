"""Load a reader's data from a folder, a file or a recordings archive."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from radarxai import InputError
from radarxai.doppler.io.archive import read_archive
from radarxai.doppler.io.arrays import Told
from radarxai.doppler.io.files import SUFFIXES
from radarxai.doppler.io.folders import read_classes
from radarxai.doppler.io.glasgow import find_files, read_folder
from radarxai.doppler.recordings import UNLABELLED, Recordings, drop_duplicates


def load_recordings(
    path: str | Path,
    *,
    sample_rate_hz: float | None = None,
    band_hz: float | None = None,
    clip_s: float | None = None,
    variable: str | None = None,
    decibels: bool | None = None,
    shifted: bool | None = None,
    all_bins: bool = False,
) -> Recordings:
    """Read a folder for each class, a folder of Glasgow `.dat` files, or a recordings archive.

    An argument that is needed and missing is asked for by name.

    Parameters
    ----------
    path : str or Path
        A folder with `class/file` or `class/group/file`, of `.npy`, `.mat`, `.csv` or `.wav`. Loose
        files, or a single one, are "unlabelled". A Glasgow folder is searched at any depth. An
        archive is a `.npz` with `label`, and one of `iq`, `stft` and `magnitude`.
    sample_rate_hz : float, optional
        That of the signals.
    band_hz : float, optional
        Their maps show ± this Doppler frequency. By default, half the sample rate.
    clip_s : float, optional
        Their maps show so many seconds. By default, the median length.
    variable : str, optional
        The array of a `.mat` file or the column of a `.csv`; or two, for I and Q, as in "ch1,ch2".
    decibels : bool, optional
        Whether real maps are in dB.
    shifted : bool, optional
        Whether maps have zero Doppler in their middle row. If not, it is in the first.
    all_bins : bool
        Sum all range bins of a `.dat` file, as the paper's text has it, and not only 0.75 to 12 m.

    Returns
    -------
    Recordings
        Each `.dat` file is reduced to its slow-time signal, (chirps,). Labelled duplicates are left
        out, and listed in `dropped`.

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
    try:
        timing: dict[str, Any] = {
            "sample_rate_hz": sample_rate_hz,
            "band_hz": band_hz,
            "clip_s": clip_s,
        }
        told = Told(variable=variable, decibels=decibels, shifted=shifted, **timing)
        if path.is_dir() and find_files(path):
            recordings = read_folder(path, all_bins)
            if sample_rate_hz not in (None, recordings.sample_rate_hz):
                raise ValueError(f"its files give a sample rate of {recordings.sample_rate_hz:g}")
            told = Told(**{name: timing[name] or getattr(recordings, name) for name in timing})
            recordings = replace(recordings, **told.timing("iq"))
        elif path.is_dir() or path.suffix.lower() in SUFFIXES:
            recordings = read_classes(path, told)
        else:
            recordings = read_archive(path, told)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    return recordings if recordings.classes == [UNLABELLED] else drop_duplicates(recordings)
