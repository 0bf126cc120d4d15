"""The trained networks of one Doppler experiment, and their answers."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from radarxai.doppler.formats import FORMATS, representations, stack
from radarxai.doppler.networks import MultiDomain
from radarxai.doppler.training import SCORED
from radarxai.doppler.transform import Maps
from radarxai.training import predict
from radarxai.training.weights import Arrays


@dataclass(frozen=True)
class Runs:
    """One experiment, once for each seed.

    Attributes
    ----------
    results : list of dict
        Each seed's learning curves and scores.
    target : (recordings,) int
        The classes of the test recordings.
    networks : list of torch.nn.Module
        Each seed's network, on the CPU and in eval mode.
    channels : tuple of str
        The representations that they take.

    Examples
    --------
    >>> runs = Runs([{"clean": np.array([[0.9, 0.1], [0.6, 0.4]])}], target=np.array([0, 1]))
    >>> runs.correct()
    array([[ True, False]])
    """

    results: list[Arrays]
    target: np.ndarray
    networks: list[Any] = field(default_factory=list)
    channels: tuple[str, ...] = ()

    def __getitem__(self, name: str) -> np.ndarray:
        """A learning curve, or the scores on "validation", "clean" or "0 dB": (seeds, ...)."""
        return np.stack([result[name] for result in self.results])

    def correct(self, condition: str = "clean") -> np.ndarray:
        """Which test recordings each seed gets right: (seeds, recordings)."""
        return self[condition].argmax(axis=-1) == self.target

    def inputs(self, maps: Maps) -> np.ndarray:
        """Maps as these networks take them: (recordings, channels, Doppler, time)."""
        return stack(representations(maps), self.channels) / self.results[0]["scale"]

    def embeddings(self, maps: Maps) -> np.ndarray:
        """What the multi-domain networks' encoders make of maps: (seeds, maps, channels, 128)."""
        x = self.inputs(maps)
        every = list(range(len(self.channels)))
        return np.stack([predict(partial(net.embed, channels=every), x) for net in self.networks])

    def scores(self, maps: Maps) -> np.ndarray:
        """Scores, (seeds, maps, classes), or each encoder's: (seeds, maps, channels, classes)."""
        if isinstance(self.networks[0], MultiDomain):
            pairs = zip(self.networks, self.embeddings(maps), strict=True)
            return np.stack([predict(net.head, embedded) for net, embedded in pairs])
        x = self.inputs(maps)
        return np.stack([predict(net, x) for net in self.networks])

    def tested_on(self, maps: dict[str, Maps], target: np.ndarray) -> "Runs":
        """The same networks, with their scores on these maps. `target` is for those of the test."""
        scores = {part: self.scores(some) for part, some in maps.items()}
        results = [
            {name: values for name, values in result.items() if name not in SCORED}
            | {part: scores[part][i] for part in scores}
            for i, result in enumerate(self.results)
        ]
        return replace(self, results=results, target=target)

    def formats(self) -> dict[str, "Runs"]:
        """Multi-domain networks read through each format, by adding the scores of its encoders."""
        formats = {}
        for name, channels in FORMATS.items():
            if set(channels) <= set(self.channels):
                chosen = [self.channels.index(channel) for channel in channels]
                summed = [
                    {part: result[part][:, chosen].sum(axis=1) for part in SCORED if part in result}
                    for result in self.results
                ]
                formats[name] = Runs(summed, self.target)
        return formats
