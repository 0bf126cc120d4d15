"""A reader's own files, in a folder for each class, or loose and without labels."""

import glob
from dataclasses import replace
from pathlib import Path

import numpy as np

from radarxai import InputError
from radarxai.doppler.io.archive import MAX_BYTES
from radarxai.doppler.io.arrays import AUDIO_HZ, Told, cleaned, option
from radarxai.doppler.io.files import SUFFIXES, read_file
from radarxai.doppler.io.glasgow import SIMULATED_MARK
from radarxai.doppler.recordings import MAX_RECORDINGS, UNLABELLED, Recordings
from radarxai.progress import progress

SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation"}


def read_classes(path: Path, told: Told) -> Recordings:
    """Read `class/file` or `class/group/file` below a folder; or loose files, or a single one."""
    folder, names, skipped = _listing(path)
    label, group = _labels(folder, names)
    data = []
    size = 0
    first = None
    for name in progress(names, "reading", unit="file"):
        kind, values, rate = read_file(folder / name, told.variable)
        if rate and told.sample_rate_hz not in (None, rate):
            raise InputError(f"{folder / name}: its rate is {rate} Hz, not {told.sample_rate_hz:g}")
        first = first or (kind, rate or told.sample_rate_hz)
        if (kind, rate or told.sample_rate_hz) != first:
            found = f"{kind} at {rate} Hz, but {names[0]} is {first[0]} at {first[1]} Hz"
            raise InputError(f"{folder / name}: {found.replace(' at None Hz', '')}")
        data.append(values)
        size += values.nbytes
        if size > MAX_BYTES:
            raise InputError(f"{path}: the recordings are over the limit of {MAX_BYTES >> 30} GiB")

    told = replace(told, sample_rate_hz=rate or told.sample_rate_hz)
    timing = told.timing(kind)
    if rate and rate >= AUDIO_HZ and not told.band_hz:
        raise ValueError(
            f"at {rate} samples a second, a map would miss slow motion. Give the highest Doppler "
            f"frequency that matters, with {option('band_hz')}"
        )
    return Recordings(
        cleaned(data, kind, np.array(names), told),
        kind,
        label,
        group,
        np.array(names),
        simulated=(folder / SIMULATED_MARK).exists(),
        dropped=[f"{name}: not one of {', '.join(SUFFIXES)}" for name in skipped],
        **timing,
    )


def _listing(path: Path) -> tuple[Path, list[str], list[str]]:
    """The folder, and the names below it of the recordings and of other visible files."""
    if path.is_file():
        return path.parent, [path.name], []
    for name in glob.glob("**/.*.icloud", root_dir=path, recursive=True):
        raise InputError(f"{path / name}: the file is only in iCloud; download the whole folder")
    names: list[str] = []
    skipped: list[str] = []
    for name in sorted(glob.glob("**", root_dir=path, recursive=True), key=str.casefold):
        if not (path / name).exists():
            raise InputError(f"{path / name}: a link to a file that is not there")
        if (path / name).is_file() and name != SIMULATED_MARK:
            is_recording = Path(name).suffix.lower() in SUFFIXES
            (names if is_recording else skipped).append(Path(name).as_posix())
    if not names:
        raise InputError(f"{path}: no .dat file, nor any {', '.join(SUFFIXES)}, in or below it")
    if len(names) > MAX_RECORDINGS:
        raise InputError(f"{path}: {len(names)} files are over the limit of {MAX_RECORDINGS}")
    return path, names, skipped


def _labels(folder: Path, names: list[str]) -> tuple[np.ndarray, np.ndarray | None]:
    """Each file's class, and its group. A subfolder's name means one group in every class."""
    places = [[part.strip() for part in name.split("/")[:-1]][:2] for name in names]
    depths = [len(place) for place in places]
    if min(depths) != max(depths):
        deep = names[depths.index(max(depths))]
        missing = "class" if min(depths) == 0 else "group"
        shallow = folder / names[depths.index(min(depths))]
        raise InputError(f"{shallow}: it has no folder for its {missing}, unlike {deep}")
    if not depths[0]:
        return np.full(len(names), UNLABELLED), None
    classes = {place[0].casefold(): place[0] for place in places}
    if set(classes) <= SPLITS:
        raise InputError(f"{folder}: {sorted(classes)} are no classes; give one of those folders")
    label = np.array([classes[place[0].casefold()] for place in places])
    return label, np.array([place[1].casefold() for place in places]) if depths[0] > 1 else None
