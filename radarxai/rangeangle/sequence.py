"""A recording of the range-angle radar, simulated or measured, read one frame at a time."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from radarxai.rangeangle.sensor import CHIRPS, SIZE

CLASSES = ("pedestrian", "cyclist", "car")  # in the order of the detector's outputs


@dataclass(frozen=True, eq=False)
class RadarSequence:
    """A labelled recording. Its maps are read, or simulated, only when they are asked for.

    Attributes
    ----------
    name : str
        What tables call it in their column `sequence`.
    frames : range
        The numbers of its frames, 30 to a second.
    labels : DataFrame
        A row for each object in each frame: `frame`, `range_m`, `angle_rad` and `label`.
    read : callable
        `read(frame)` gives the complex maps, of shape (4 chirps, 128 ranges, 128 angles).
    camera : mapping
        The path of each frame's camera image, where there is one.

    Examples
    --------
    >>> from radarxai.rangeangle import random_scene
    >>> sequence = random_scene(["car"], frames=10).sequence("street")
    >>> sequence
    RadarSequence(name='street', frames=range(0, 10))
    >>> sequence.read(0).shape
    (4, 128, 128)
    """

    name: str
    frames: range
    labels: pd.DataFrame = field(repr=False)
    read: Callable[[int], np.ndarray] = field(repr=False)
    camera: Mapping[int, Path] = field(default_factory=dict, repr=False)

    def objects(self, frame: int) -> pd.DataFrame:
        """The labelled objects of one frame.

        Parameters
        ----------
        frame : int
            The frame's number.

        Returns
        -------
        DataFrame
            Its rows of `labels`: `frame`, `range_m`, `angle_rad` and `label`.

        Examples
        --------
        >>> from radarxai.rangeangle import random_scene
        >>> sequence = random_scene(["car", "cyclist"]).sequence("street")
        >>> sequence.objects(5)["label"].tolist()
        ['car', 'cyclist']
        """
        return self.labels[self.labels["frame"].to_numpy() == frame]

    def window(self, frame: int, length: int = 12, step: int = 1) -> np.ndarray:
        """RECORD's input: the frames up to one, oldest first.

        Parameters
        ----------
        frame : int
            The window's last frame.
        length : int
            The number of frames. The sequence's first frame stands in for those before it.
        step : int
            How many frames apart they lie.

        Returns
        -------
        array of shape (8, length, 128 ranges, 128 angles)
            The channels are the real and the imaginary part of each chirp in turn.

        Examples
        --------
        >>> import numpy as np
        >>> from radarxai.rangeangle import random_scene
        >>> sequence = random_scene(["car"]).sequence("street")
        >>> window = sequence.window(20, length=3, step=4)  # the frames 12, 16 and 20
        >>> window.shape
        (8, 3, 128, 128)
        >>> np.allclose(window[0, 0], sequence.read(12)[0].real)
        True
        """
        first = self.frames[0]
        last = self.frames[-1]
        if frame not in self.frames:
            raise IndexError(f"{self.name} has the frames {first} to {last}, not {frame}")
        numbers = [max(frame - back * step, first) for back in reversed(range(length))]
        window = np.empty((len(CHIRPS), 2, length, SIZE, SIZE), np.float32)
        for t, number in enumerate(numbers):
            maps = self.read(number)
            window[:, 0, t] = maps.real
            window[:, 1, t] = maps.imag
        return window.reshape(-1, length, SIZE, SIZE)


Moment = tuple[RadarSequence, int]  # a sequence and one of its frames


def spread(sequences: list[RadarSequence], total: int, *, skip: int = 0) -> list[Moment]:
    """Choose evenly spaced frames. Every sequence gets an equal share, of at least one.

    Parameters
    ----------
    sequences : list of RadarSequence
        The recordings.
    total : int
        About how many frames to choose in all.
    skip : int
        How many to leave out at the start of each sequence.

    Returns
    -------
    list of (RadarSequence, int)
        The frames, each with its sequence. Such a pair is called a moment.

    Examples
    --------
    >>> from radarxai.rangeangle import random_scene
    >>> from radarxai.rangeangle.sequence import spread
    >>> sequences = [random_scene(frames=20).sequence(name) for name in "ab"]
    >>> [(sequence.name, frame) for sequence, frame in spread(sequences, 4)]
    [('a', 5), ('a', 15), ('b', 5), ('b', 15)]
    """
    each = max(total // len(sequences), 1)
    moments = []
    for sequence in sequences:
        frames = sequence.frames[skip:]
        for part in np.array_split(frames, min(each, len(frames))):
            moments.append((sequence, int(part[len(part) // 2])))
    return moments
