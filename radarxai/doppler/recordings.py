"""A labelled set of recordings, wherever it came from."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from statistics import median_low
from typing import Literal

import numpy as np

ACTIVITIES = ("walking", "sitting down", "standing up", "picking up", "drinking", "falling")
HUMAN_BAND_HZ = 200.0  # 5.2 m/s at 5.8 GHz: the fastest foot or fall
MAX_RECORDINGS = 50_000
UNLABELLED = "unlabelled"

Kind = Literal["iq", "stft", "magnitude"]


@dataclass(frozen=True)
class Recordings:
    """A labelled set of N recordings, as `simulate` and `load_recordings` give it.

    Attributes
    ----------
    data : list of N arrays
        Slow-time signals, (samples,) complex and of any length, or maps, (Doppler, time).
    kind : "iq", "stft" or "magnitude"
        Whether `data` holds signals, complex maps, or linear magnitudes without phase.
    label : (N,) str
        The class of each recording.
    group : (N,) str or None
        Its person or series, if known. A split by group keeps each on one side.
    name : (N,) str
        Its name, for messages.
    sample_rate_hz : float or None
        The sample rate of the signals. Maps have none.
    band_hz : float or None
        The motion in the signals lies within ± this Doppler frequency, by default half the sample
        rate. Maps have none.
    simulated : bool
        Whether a simulator made the recordings.
    dropped : list of str
        What was left out in reading, and why.
    clip_s : float or None
        How much of a signal one map shows. By default it is the median length, and `take` keeps it.

    Examples
    --------
    >>> recordings = Recordings(
    ...     data=[np.ones(500, complex), np.ones(1000, complex)],
    ...     kind="iq",
    ...     label=np.array(["falling", "walking"]),
    ...     group=None,
    ...     name=np.array(["first", "second"]),
    ...     sample_rate_hz=1000,
    ...     band_hz=200,
    ... )
    >>> recordings.classes
    ['walking', 'falling']
    >>> recordings.target.tolist()
    [1, 0]
    >>> recordings.duration_s.tolist()
    [0.5, 1.0]
    """

    data: list[np.ndarray]
    kind: Kind
    label: np.ndarray
    group: np.ndarray | None
    name: np.ndarray
    sample_rate_hz: float | None = None
    band_hz: float | None = None
    simulated: bool = False
    dropped: list[str] = field(default_factory=list)
    clip_s: float | None = None

    def __post_init__(self) -> None:
        if self.kind == "iq" and not self.sample_rate_hz:
            raise ValueError('recordings of the kind "iq" need `sample_rate_hz`')
        if self.sample_rate_hz and not self.band_hz:
            object.__setattr__(self, "band_hz", self.sample_rate_hz / 2)  # the class is frozen
        if self.sample_rate_hz and not self.clip_s and len(self):
            usual = median_low(len(signal) for signal in self.data)
            object.__setattr__(self, "clip_s", usual / self.sample_rate_hz)

    def __repr__(self) -> str:
        origin = "simulated" if self.simulated else "measured"
        return f"<{len(self):,} {origin} recordings ({self.kind}) of {len(self.classes)} classes>"

    def __len__(self) -> int:
        return len(self.data)

    @property
    def has_phase(self) -> bool:
        """Whether the data are complex."""
        return self.kind != "magnitude"

    @property
    def classes(self) -> list[str]:
        """The names of the classes that occur, as a list.

        Glasgow's activities come first, in their usual order, and then any others, sorted.

        >>> label = np.array(["waving", "falling", "walking"])
        >>> recordings = Recordings([np.ones((8, 8))] * 3, "magnitude", label, None, name=label)
        >>> recordings.classes
        ['walking', 'falling', 'waving']
        """
        present = set(self.label.tolist())
        return [a for a in ACTIVITIES if a in present] + sorted(present - set(ACTIVITIES))

    @property
    def target(self) -> np.ndarray:
        """Each recording's class as a position in `classes`, (N,) int.

        >>> label = np.array(["waving", "falling", "walking"])
        >>> recordings = Recordings([np.ones((8, 8))] * 3, "magnitude", label, None, name=label)
        >>> recordings.target.tolist()
        [2, 1, 0]
        """
        position = {name: i for i, name in enumerate(self.classes)}
        return np.array([position[name] for name in self.label])

    @property
    def duration_s(self) -> np.ndarray | None:
        """The length of each signal in seconds, (N,). For maps it is None."""
        if self.sample_rate_hz is None:
            return None
        return np.array([len(signal) for signal in self.data]) / self.sample_rate_hz

    def take(self, index: np.ndarray | list[int]) -> "Recordings":
        """Select recordings by position.

        Parameters
        ----------
        index : (M,) int
            The positions, in the order wanted.

        Returns
        -------
        Recordings
            Those M recordings. Their arrays are shared, not copied.

        Examples
        --------
        >>> label = np.array(["waving", "falling", "walking"])
        >>> recordings = Recordings([np.ones((8, 8))] * 3, "magnitude", label, None, name=label)
        >>> recordings.take([2, 0]).label.tolist()
        ['walking', 'waving']
        """
        return replace(
            self,
            data=[self.data[i] for i in index],
            label=self.label[index],
            group=None if self.group is None else self.group[index],
            name=self.name[index],
        )

    def to_arrays(self) -> dict[str, np.ndarray]:
        """All of it as arrays that can be stored without pickle."""
        arrays = {name: v for name, v in vars(self).items() if isinstance(v, np.ndarray)}
        plain = {name: v for name, v in vars(self).items() if name not in [*arrays, "data"]}
        return arrays | {
            "data": np.concatenate(self.data, axis=-1),
            "ends": np.cumsum([values.shape[-1] for values in self.data]),
            "plain": np.array(json.dumps(plain)),
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Recordings":
        """The recordings that `to_arrays` was called on."""
        given = json.loads(arrays["plain"].item()) | arrays
        del given["plain"]
        data = np.split(given.pop("data"), given.pop("ends")[:-1], axis=-1)
        return cls(data=data, **given)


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
