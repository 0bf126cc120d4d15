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
    name: str
    frames: range
    labels: pd.DataFrame = field(repr=False)  # frame, range_m, angle_rad, label
    read: Callable[[int], np.ndarray] = field(repr=False)  # (4 chirps, range, angle), complex
    camera: Mapping[int, Path] = field(default_factory=dict, repr=False)

    def objects(self, frame: int) -> pd.DataFrame:
        return self.labels[self.labels["frame"].to_numpy() == frame]

    def window(self, frame: int, length: int = 12, step: int = 1) -> np.ndarray:
        """RECORD's input, (8, length, range, angle): the frames up to `frame`, `step` apart.

        The channels are the real and the imaginary part of each chirp in turn. The sequence's
        first frame stands in for those before it.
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
    """About `total` moments, evenly spaced in each sequence after its first `skip` frames.

    Every sequence gets an equal share, of at least one frame.
    """
    each = max(total // len(sequences), 1)
    moments = []
    for sequence in sequences:
        frames = sequence.frames[skip:]
        for part in np.array_split(frames, min(each, len(frames))):
            moments.append((sequence, int(part[len(part) // 2])))
    return moments
