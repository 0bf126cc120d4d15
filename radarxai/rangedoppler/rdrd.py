"""Read RDRD, the Real Doppler RAD-DAR database (Roldan et al., 2020).

Each file is one crop, and its path says the rest: `Drones/13-48/007.csv` is the seventh frame
of the drone that was recorded at 13:48.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from radarxai import InputError
from radarxai.rangedoppler.listing import File, list_files
from radarxai.rangedoppler.table import COLUMNS, ROWS, parse_crop

CLASSES = ("car", "drone", "person")
LABELS = dict(zip(("Cars", "Drones", "People"), CLASSES, strict=True))  # by the folder's name

MAX_FILE_BYTES = 2**16  # the largest of RDRD has 5,323
MAX_BYTES = 2**31  # the download unpacks to 185 MB


@dataclass(frozen=True, eq=False, repr=False)
class Crops:
    """Range-Doppler maps, each cropped round one detected target.

    Attributes
    ----------
    maps : (N, 11, 61) float32
        Power in dB, by range cell and Doppler cell.
    label : (N,) str
        "car", "drone" or "person".
    group : (N,) str
        The acquisition, such as "Cars/15-55". Its crops are successive frames of one scene,
        so keep them on one side of a split.
    name : (N,) str
        The file, such as "Cars/15-55a/007.csv".

    Examples
    --------
    >>> crops = Crops(
    ...     maps=np.zeros((2, 11, 61), np.float32),
    ...     label=np.array(["car", "drone"]),
    ...     group=np.array(["Cars/15-55", "Drones/13-48"]),
    ...     name=np.array(["Cars/15-55a/007.csv", "Drones/13-48/001.csv"]),
    ... )
    >>> crops
    <2 crops from 2 acquisitions: 1 car, 1 drone, 0 person>
    """

    maps: np.ndarray
    label: np.ndarray
    group: np.ndarray
    name: np.ndarray

    @property
    def target(self) -> np.ndarray:
        """The labels as numbers, (N,) int, with 0 for a car, 1 for a drone and 2 for a person.

        >>> label = np.array(["person", "car"])
        >>> Crops(np.zeros((2, 11, 61)), label, group=label, name=label).target.tolist()
        [2, 0]
        """
        return np.searchsorted(CLASSES, self.label)

    def __len__(self) -> int:
        return len(self.maps)

    def __repr__(self) -> str:
        counts = ", ".join(f"{np.sum(self.label == label):,} {label}" for label in CLASSES)
        return f"<{len(self):,} crops from {len(set(self.group))} acquisitions: {counts}>"


class Frame(NamedTuple):
    """What a file's path says. Frames sort by class, then folder, then number."""

    kind: str  # "Cars"
    time: str  # "15-55"
    letter: str  # "a", or ""
    number: int  # 7

    @property
    def name(self) -> str:
        return f"{self.kind}/{self.time}{self.letter}/{self.number:03d}.csv"


def read_rdrd(path: str | Path) -> Crops:
    """Read the RDRD crops of cars, drones and people.

    The download holds every file twice. Such twins are checked to be equal and count once.

    Parameters
    ----------
    path : str or Path
        The zip, or any folder that it was unpacked into.

    Returns
    -------
    Crops
        With `maps` (N, 11, 61) in dB, and `label`, `group` and `name`, each (N,). They are in
        order of class, folder and frame. For the whole data set N is 17,485.

    Raises
    ------
    InputError
        If a file is damaged, misshapen, misnamed or unlike its twin. The message names it.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "Drones", "13-48", "007.csv")
    ...     path.parent.mkdir(parents=True)
    ...     np.savetxt(path, np.full((11, 61), -113.25), fmt="%.2f", delimiter=",")
    ...     crops = read_rdrd(folder)
    >>> crops
    <1 crops from 1 acquisitions: 0 car, 1 drone, 0 person>
    >>> crops.group.tolist(), crops.maps.shape, float(crops.maps[0, 5, 30])
    (['Drones/13-48'], (1, 11, 61), -113.25)
    """
    with open_frames(path) as frames:
        maps = np.empty((len(frames), ROWS, COLUMNS), dtype=np.float32)
        for index, twins in enumerate(frames.values()):
            maps[index] = _read_twins(twins)
    return Crops(
        maps=maps,
        label=np.array([LABELS[frame.kind] for frame in frames]),
        group=np.array([f"{frame.kind}/{frame.time}" for frame in frames]),
        name=np.array([frame.name for frame in frames]),
    )


@contextmanager
def open_frames(path: str | Path) -> Iterator[dict[Frame, list[File]]]:
    """Give each frame of a zip or folder, in order, with the one or more files that hold it."""
    path = Path(os.path.abspath(os.path.expanduser(path)))
    with list_files(path) as files:
        frames = _find_frames(files)
        if not frames:
            raise InputError(
                f"{path}: it holds no files like Drones/13-48/007.csv; give the RDRD zip itself, "
                "or a folder that it was unpacked into"
            )
        _check_sizes(path, [file for twins in frames.values() for file in twins])
        yield frames


def _find_frames(files: list[File]) -> dict[Frame, list[File]]:
    frames = defaultdict(list)
    converted = {}  # such as 007.xlsx or 007.png, which are harmless beside their 007.csv
    for file in files:
        *_, kind, folder, name = ["", *re.split(r"[/\\]", file.path.lower())]
        kind = kind.capitalize()
        time = re.fullmatch(r"(\d\d-\d\d)([a-z]*)", folder)
        number = re.fullmatch(r"\.?(\d+)(\..+)", name)  # iCloud leaves .007.csv.icloud
        if kind in LABELS and time and number:
            frame = Frame(kind, time[1], time[2], int(number[1]))
            if number[2] == ".csv":
                frames[frame].append(file)
            else:
                converted[frame] = file
        elif name.endswith(".csv") and _may_be_crop(kind, folder, name):
            raise InputError(
                f"{file.path}: it may be a crop, but is not named like Drones/13-48/007.csv; "
                "rename it or move it away"
            )
    for frame, file in converted.items():
        if frame not in frames:
            raise InputError(f"{file.path}: crops are CSV files, and {frame.name} is missing")
    return dict(sorted(frames.items()))


def _may_be_crop(kind: str, folder: str, name: str) -> bool:
    """Does the path show two of a crop's three signs? One alone may be chance."""
    has_class = kind in LABELS or folder.capitalize() in LABELS
    has_time = bool(re.match(r"\d\d-\d\d", kind) or re.match(r"\d\d-\d\d", folder))
    has_number = name[0].isdigit()
    return has_class + has_time + has_number >= 2


def _check_sizes(path: Path, files: list[File]) -> None:
    for file in files:
        if file.size > MAX_FILE_BYTES:
            limit = f"{MAX_FILE_BYTES // 2**10} KiB"
            raise InputError(f"{file.path}: larger than the limit of {limit} for one crop")
    if sum(file.size for file in files) > MAX_BYTES:
        raise InputError(f"{path}: its crops take more than the limit of {MAX_BYTES // 2**30} GiB")


def _read_twins(twins: list[File]) -> np.ndarray:
    first, *others = twins
    content = first.read()
    crop = parse_crop(content, first.path)
    for twin in others:
        other = twin.read()
        if other != content and not np.array_equal(parse_crop(other, twin.path), crop):
            raise InputError(
                f"{first.path} and {twin.path} should be twins, but their values differ; "
                "remove the one that was changed"
            )
    return crop
