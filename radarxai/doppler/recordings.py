"""A labelled set of recordings, wherever it came from."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

ACTIVITIES = ("walking", "sitting down", "standing up", "picking up", "drinking", "falling")
HUMAN_BAND_HZ = 200.0  # 5.2 m/s at 5.8 GHz: the fastest foot or fall
MAX_RECORDINGS = 50_000

Kind = Literal["iq", "stft", "magnitude"]


@dataclass(frozen=True)
class Recordings:
    """Recordings with a class, a name and, if known, a group (a person or a series) each."""

    data: list[np.ndarray]  # `iq`: slow-time signals, of any length; else (Doppler, time) maps
    kind: Kind
    label: np.ndarray
    group: np.ndarray | None
    name: np.ndarray
    sample_rate_hz: float | None = None  # `iq` only
    band_hz: float | None = None  # `iq` only: the motion lies within ± this Doppler frequency
    simulated: bool = False
    dropped: list[str] = field(default_factory=list)  # what was left out, and why

    def __len__(self) -> int:
        return len(self.data)

    @property
    def has_phase(self) -> bool:
        return self.kind != "magnitude"

    @property
    def classes(self) -> list[str]:
        """The class names: Glasgow's activities in their usual order, then any others."""
        present = set(self.label.tolist())
        return [a for a in ACTIVITIES if a in present] + sorted(present - set(ACTIVITIES))

    @property
    def target(self) -> np.ndarray:
        """Each recording's class, as a position in `classes`."""
        position = {name: i for i, name in enumerate(self.classes)}
        return np.array([position[name] for name in self.label])

    @property
    def duration_s(self) -> np.ndarray | None:
        if self.sample_rate_hz is None:
            return None
        return np.array([len(signal) for signal in self.data]) / self.sample_rate_hz

    def take(self, index: np.ndarray | list[int]) -> "Recordings":
        return replace(
            self,
            data=[self.data[i] for i in index],
            label=self.label[index],
            group=None if self.group is None else self.group[index],
            name=self.name[index],
        )


def drop_duplicates(recordings: Recordings) -> Recordings:
    """Keep one of each set of identical recordings, so that none is both learned and tested.

    If identical recordings carry different labels, we cannot tell which is right and keep none.
    """
    twins: dict[bytes, list[int]] = {}
    for i, values in enumerate(recordings.data):
        twins.setdefault(hashlib.sha256(values.tobytes()).digest(), []).append(i)
    keep = []
    dropped = list(recordings.dropped)
    for members in twins.values():
        names = recordings.name[members]
        if len(set(recordings.label[members])) == 1:
            keep.append(members[0])
            dropped += [f"{name}: the same samples as {names[0]}" for name in names[1:]]
        else:
            dropped += [f"{name}: the same samples appear under another label" for name in names]
    return replace(recordings.take(keep), dropped=dropped)
