"""The ROD2021 download, however it was unpacked. A map is read only when it is asked for."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from radarxai import InputError
from radarxai.rangeangle.io.labels import label_files, read_labels
from radarxai.rangeangle.sensor import CHIRPS, SIZE
from radarxai.rangeangle.sequence import RadarSequence

RADAR = "RADAR_RA_H"
CAMERA = "IMAGES_0"
SIMULATED_MARK = "SIMULATED.txt"
MAX_MAPS = 2_000_000  # the download has about 200,000
UNLABELLED_FRAMES = 90  # three seconds; a longer stretch at the end is left out


@dataclass(frozen=True)
class MapFiles:
    """One sequence's maps. Their names follow a rule, so no list of them is kept."""

    folder: Path
    frames: range
    respelt: dict[str, str]  # those that are not in lower case

    def of(self, frame: int) -> list[str]:
        """The paths of one frame's four maps."""
        names = (_name(frame, chirp) for chirp in CHIRPS)
        return [os.path.join(self.folder, self.respelt.get(name, name)) for name in names]

    def read(self, frame: int) -> np.ndarray:
        """One frame's complex maps, (4 chirps, range, angle)."""
        maps = np.empty((len(CHIRPS), SIZE, SIZE, 2), np.float32)
        for chirp, path in zip(maps, self.of(frame), strict=True):
            chirp[:] = _open_map(path)
            if not np.isfinite(chirp).all():
                raise InputError(f"{path}: has NaN or infinite values")
        return maps.view(np.complex64)[..., 0]


@dataclass(frozen=True)
class Download:
    """What `open_rod2021` found below a folder."""

    sequences: list[RadarSequence]  # those with labels, by name
    notes: list[str]  # what was found and is not used
    folders: list[MapFiles]
    label_files: list[Path]
    simulated: bool

    def maps(self) -> Iterator[str]:
        """The path of every map."""
        return (path for files in self.folders for f in files.frames for path in files.of(f))

    def check(self) -> None:
        """Read every map's header, so that a wrong or truncated file stops no training later."""
        good = set()
        for path in self.maps():
            with open(path, "rb", buffering=0) as file:
                header = file.read(128)
                size = file.seek(0, os.SEEK_END)
            if (header, size) not in good:  # nearly all are alike, and parsing takes far longer
                _open_map(path)
                good.add((header, size))


def open_rod2021(path: str | Path) -> Download:
    """Find the labelled sequences anywhere below a folder, and read their labels.

    Parameters
    ----------
    path : str or Path
        The folder that holds both the maps and the labels.

    Returns
    -------
    Download
        Its `sequences` are a list of `RadarSequence`, sorted by name. Its `notes` say what was
        found and is not used.

    Raises
    ------
    InputError
        If there is no labelled sequence, a map is missing, or a label file is faulty.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from radarxai.rangeangle import open_rod2021, random_scene
    >>> from radarxai.rangeangle.io.rod2021 import write_simulated
    >>> with TemporaryDirectory() as folder:
    ...     write_simulated(folder, random_scene(["car"], frames=2).sequence("STREET"))
    ...     open_rod2021(folder).sequences
    [RadarSequence(name='STREET', frames=range(0, 2))]
    """
    root = Path(path)
    if not root.is_dir():
        raise InputError(f"{root}: there is no such folder")
    radar, cameras, labels = _survey(root)
    if not radar:
        raise InputError(f"{root}: no {RADAR} folder lies below it; is this the ROD2021 download?")
    names = sorted(radar.keys() & labels.keys())
    if not names:
        raise InputError(
            f"{root}: none of its {len(radar)} sequences has a label file; give the folder that "
            "holds both the maps and TRAIN_RAD_H_ANNO or annotations"
        )
    sequences = []
    folders = []
    count = 0
    notes = [f"{name} has no labels" for name in sorted(radar.keys() - labels.keys())]
    for name in names:
        table = read_labels(labels[name])
        if table.empty:  # a failed export, not an empty street
            notes.append(f"{name} has an empty label file")
            continue
        files = _list_maps(radar[name])
        folders.append(files)
        frames = files.frames
        count += len(frames) * len(CHIRPS)
        if count > MAX_MAPS:
            raise InputError(f"{root}: more than the limit of {MAX_MAPS:,} maps")
        present = table["frame"].between(frames[0], frames[-1])
        if not present.all():
            notes.append(f"{name} has maps for only {present.sum()} of its {len(table)} labels")
        if present.any():  # a label file that was cut off would make every later object a false one
            last = int(table["frame"][present].max())
            if frames[-1] - last > UNLABELLED_FRAMES:
                notes.append(
                    f"{name} is used up to frame {last} of {frames[-1]}, where its labels end"
                )
                frames = range(frames[0], last + 1)
        images = cameras[name].glob("*.[jJ][pP]*[gG]") if name in cameras else []
        camera = {int(image.stem): image for image in images if image.stem.isdecimal()}
        table = table[present].reset_index(drop=True)
        sequences.append(RadarSequence(name, frames, table, files.read, camera))
    simulated = any((radar[name].parent / SIMULATED_MARK).exists() for name in names)
    return Download(sequences, notes, folders, [labels[name] for name in names], simulated)


def write_simulated(folder: str | Path, sequence: RadarSequence) -> None:
    """Add a sequence to a folder in the download's layout, marked as simulated.

    Parameters
    ----------
    folder : str or Path
        It is made if need be, and must not hold a sequence of this name yet.
    sequence : RadarSequence
        Each of its frames takes 0.5 MB.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from radarxai.rangeangle import random_scene
    >>> from radarxai.rangeangle.io.rod2021 import write_simulated
    >>> with TemporaryDirectory() as folder:
    ...     write_simulated(folder, random_scene(frames=1).sequence("STREET"))
    ...     sorted(path.name for path in Path(folder).rglob("*.npy"))
    ['000000_0000.npy', '000000_0064.npy', '000000_0128.npy', '000000_0192.npy']
    """
    radar = Path(folder, "TRAIN_RAD_H", sequence.name, RADAR)
    labels = Path(folder, "TRAIN_RAD_H_ANNO", f"{sequence.name}.txt")
    for path in (radar.parent, labels):
        if path.exists():
            raise FileExistsError(f"{path} exists already")
    radar.mkdir(parents=True)
    labels.parent.mkdir(exist_ok=True)
    (radar.parent / SIMULATED_MARK).write_text("These maps are simulated.\n")
    sequence.labels.to_csv(labels, sep=" ", header=False, index=False, float_format="%.4f")
    for frame in sequence.frames:
        for chirp, values in zip(CHIRPS, sequence.read(frame), strict=True):
            np.save(radar / _name(frame, chirp), np.stack([values.real, values.imag], axis=-1))


def _survey(root: Path) -> tuple[dict[str, Path], dict[str, Path], dict[str, Path]]:
    """Each sequence's radar folder, camera folder and label file."""
    radar: dict[str, Path] = {}
    cameras: dict[str, Path] = {}
    labels: dict[str, Path] = {}

    def enter(found: dict[str, Path], name: str, path: Path) -> None:
        twin = found.setdefault(name, path)
        if not twin.samefile(path):
            raise InputError(f"{twin} and {path} are for the same sequence; remove one")

    for folder in _folders(root):
        if folder.name.upper() == RADAR:
            enter(radar, folder.absolute().parent.name.upper(), folder)
        elif folder.name.upper() == CAMERA:
            cameras[folder.absolute().parent.name.upper()] = folder
        elif any("anno" in part.lower() for part in folder.relative_to(root).parts):
            for name, file in label_files(folder).items():
                enter(labels, name, file)
    return radar, cameras, labels


def _folders(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """A folder and those below it, through links, but not what a Mac adds to a zip file."""
    real = folder.resolve()
    if real in above:
        return
    yield folder
    if folder.name.upper() not in (RADAR, CAMERA):
        for name in sorted(entry.name for entry in os.scandir(folder) if entry.is_dir()):
            if not name.startswith((".", "__MACOSX")):
                yield from _folders(folder / name, above | {real})


def _list_maps(folder: Path) -> MapFiles:
    names = {name.lower(): name for name in os.listdir(folder)}
    numbers = [int(name[:6]) for name in names if re.fullmatch(r"\d{6}_\d{4}\.npy", name)]
    if not numbers:
        raise InputError(f"{folder}: no map with a name like {_name(12, 64)}")
    frames = range(min(numbers), max(numbers) + 1)
    for frame, chirp in product(frames, CHIRPS):
        name = _name(frame, chirp)
        if name not in names:
            raise InputError(
                f"{folder / name} is missing: each of the frames {frames[0]} to {frames[-1]} "
                f"needs the chirps {', '.join(map(str, CHIRPS))}"
            )
    return MapFiles(folder, frames, {low: name for low, name in names.items() if low != name})


def _name(frame: int, chirp: int) -> str:
    return f"{frame:06d}_{chirp:04d}.npy"


def _open_map(path: str) -> np.ndarray:
    try:
        values = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError) as error:
        raise InputError(f"{path}: truncated, or not a NumPy array of numbers ({error})") from None
    if values.shape != (SIZE, SIZE, 2) or values.dtype.kind != "f":
        wanted = f"floats of shape ({SIZE}, {SIZE}, 2)"
        raise InputError(f"{path}: a map must be {wanted}, not {values.dtype} of {values.shape}")
    return values
