"""Ways to show an object to a clustering method.

Each takes examples (a table of sequence, frame, range_m, angle_rad and perhaps chirp) and gives
pictures, (examples, channels, rows, columns).
"""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from torch.utils.data import Dataset

from radarxai.rangeangle.basic import ROWS, patch
from radarxai.rangeangle.sensor import CHIRPS, SIZE, to_bin
from radarxai.rangeangle.sequence import RadarSequence

Sequences = Mapping[str, RadarSequence]


def maps(examples: pd.DataFrame, sequences: Sequences, thin: int = 1) -> np.ndarray:
    """Whole maps, as the paper takes them (Eq. 9), with every `thin` columns averaged."""
    pictures = np.empty((len(examples), 1, SIZE, SIZE // thin), np.float32)
    for picture, magnitude in zip(pictures, _magnitudes(examples, sequences), strict=True):
        picture[:] = _thinned(magnitude, thin)
    return pictures


class EveryMap(Dataset):
    """Each chirp of each frame, as `maps` gives it. They are too many to hold at once."""

    def __init__(self, sequences: Sequences, thin: int = 1) -> None:
        self.moments = [(s, frame) for s in sequences.values() for frame in s.frames]
        self.thin = thin

    def __len__(self) -> int:
        return len(self.moments) * len(CHIRPS)

    def __getitem__(self, i: int) -> np.ndarray:
        moment, chirp = divmod(i, len(CHIRPS))
        sequence, frame = self.moments[moment]
        return _thinned(np.abs(sequence.read(frame)[chirp]), self.thin)


def without_objects(
    pictures: np.ndarray, examples: pd.DataFrame, sequences: Sequences
) -> np.ndarray:
    """Whole maps, with the rows round each labelled object taken from the sequence's median."""
    near = np.zeros((len(examples), 1, SIZE, 1), bool)
    for (name, frame), at in examples.groupby(["sequence", "frame"]).indices.items():
        objects = sequences[name].objects(frame)
        row, _ = to_bin(objects["range_m"], objects["angle_rad"])
        near[at, 0, :, 0] = (abs(np.arange(SIZE) - row[:, None]) <= ROWS).any(axis=0)
    blanked = pictures.copy()
    for rows in examples.groupby("sequence").indices.values():
        blanked[rows] = np.where(near[rows], np.median(pictures[rows], axis=0), pictures[rows])
    return blanked


def patches(examples: pd.DataFrame, sequences: Sequences) -> np.ndarray:
    """The magnitude round each object, times its range, with every fourth column kept."""
    pictures = []
    magnitudes = _magnitudes(examples, sequences)
    for magnitude, example in zip(magnitudes, examples.itertuples(), strict=True):
        row, column = to_bin(example.range_m, example.angle_rad)
        pictures.append(patch(magnitude, row, column)[:, ::4] * example.range_m)
    return np.array(pictures, np.float32)[:, None]


def motion(examples: pd.DataFrame, sequences: Sequences) -> np.ndarray:
    """What moves at each object's place, 8, 4 and 0 frames back, each frame scaled to its peak.

    A picture is mirrored in range if need be, so that coming and going look alike.
    """
    pictures = []
    for example in examples.itertuples():
        window = sequences[example.sequence].window(example.frame, length=3, step=4)
        window = window.reshape(4, 2, 3, SIZE, SIZE)  # chirp, real or imaginary, frame
        moving = np.sqrt(window.var(axis=0).sum(axis=0))  # (frames, range, angle)
        row, column = to_bin(example.range_m, example.angle_rad)
        cells = np.array([patch(plane, row, column)[:, ::4] for plane in moving])
        power = (cells**2).sum(axis=2)
        middle = power @ np.arange(power.shape[1]) / power.sum(axis=1).clip(1e-12)
        cells /= cells.max(axis=(1, 2), keepdims=True).clip(1e-12)
        pictures.append(np.sqrt(cells if middle[0] <= middle[-1] else cells[:, ::-1]))
    return np.array(pictures, np.float32)


def _thinned(magnitude: np.ndarray, thin: int) -> np.ndarray:
    return magnitude.reshape(1, SIZE, -1, thin).mean(axis=3)


def _magnitudes(examples: pd.DataFrame, sequences: Sequences) -> Iterator[np.ndarray]:
    last = None
    chirps = np.empty(0)
    for row in examples.to_dict("records"):
        moment = (row["sequence"], row["frame"])
        if moment != last:  # neighbours from one frame share one reading
            chirps = sequences[row["sequence"]].read(row["frame"])
            last = moment
        yield np.abs(chirps[row.get("chirp", 0)])
