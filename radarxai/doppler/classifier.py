"""A classifier of recordings that carries its own preprocessing, and can be saved."""

import json
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted
from torch import nn
from torch.optim.swa_utils import update_bn

from radarxai import InputError
from radarxai.doppler.formats import FORMATS, MAG, representations, stack
from radarxai.doppler.io.arrays import Told, cleaned, one_recording
from radarxai.doppler.networks import SingleDomain
from radarxai.doppler.reading import Reading
from radarxai.doppler.recordings import UNLABELLED, Recordings
from radarxai.doppler.timeline import Timeline, banded
from radarxai.doppler.transform import Transform, doppler_time
from radarxai.files import replacing
from radarxai.progress import progress
from radarxai.training import Recipe, fit, predict
from radarxai.training.seeding import seeded
from radarxai.training.weights import weights_of, with_weights

VERSION = 1  # of the saved file. A change to the maps or to a network needs a new one.
OURS = "Timeline"
LEAST_STEPS = 400


class Classifier(ClassifierMixin, BaseEstimator):
    """Classify micro-Doppler recordings, with our recipe or with one of the paper's formats.

    It is a scikit-learn estimator. Its `x` is a `Recordings`, or a sequence of signals or maps.

    Parameters
    ----------
    format : str
        "Timeline" for our recipe; or the paper's network on a format such as "Magnitude",
        "Polar (U)" or "Rectangular".
    epochs : int, optional
        By default 40, or as many as make 400 steps.
    size, widths
        For the paper's network: the side of a map, and the channels of each block. The paper has
        128 and (32, 64, 128, 256, 512).
    sample_rate_hz, band_hz : float, optional
        For signals that are not given as `Recordings`.
    seed : int
        Decides all that is random.
    device : str
        Where to train and to predict, such as "cpu" or "cuda".

    Attributes
    ----------
    `classes_` : array
        The labels, sorted.
    `network_` : torch.nn.Module
        From `inputs(x)` to logits. `tcav` takes it as it is, with the classes' names as targets.

    Examples
    --------
    >>> tones = np.exp(2j * np.pi * np.outer([50, 60, -50, -60], np.arange(500) / 1000))
    >>> model = Classifier(epochs=40, sample_rate_hz=1000)
    >>> model = model.fit(tones, ["coming", "coming", "going", "going"])
    >>> model.predict(tones[1:3]).tolist()
    ['coming', 'going']
    """

    def __init__(
        self,
        format: str = OURS,
        *,
        epochs: int | None = None,
        size: int = 64,
        widths: tuple[int, ...] = (8, 16, 32, 64, 128),
        sample_rate_hz: float | None = None,
        band_hz: float | None = None,
        seed: int = 0,
        device: str = "cpu",
    ) -> None:
        self.format = format
        self.epochs = epochs
        self.size = size
        self.widths = widths
        self.sample_rate_hz = sample_rate_hz
        self.band_hz = band_hz
        self.seed = seed
        self.device = device

    def fit(self, x: Any, y: ArrayLike | None = None) -> "Classifier":
        """Train on all of `x`. The labels `y` are by default those of the `Recordings`."""
        if self.format not in (OURS, *FORMATS):
            raise ValueError(f"the format must be one of {[OURS, *FORMATS]}, not {self.format!r}")
        recordings = _recordings(x, Told(sample_rate_hz=self.sample_rate_hz, band_hz=self.band_hz))
        labels = np.asarray(recordings.label if y is None else y)
        classes, target = np.unique(labels, return_inverse=True)
        if labels.shape != (len(recordings),) or len(classes) < 2:
            raise ValueError("`fit` needs a label for each recording, and two classes or more")
        if not recordings.has_phase and FORMATS.get(self.format, (MAG,)) != (MAG,):
            raise ValueError(f"{self.format!r} needs phase, and these recordings are magnitudes")
        self.classes_ = classes
        self.form_ = _form(recordings)
        inputs = self._inputs(recordings)
        steps = math.ceil(len(inputs) / Recipe.batch_size)  # in an epoch
        epochs = self.epochs or max(40, math.ceil(LEAST_STEPS / steps))
        recipe = Recipe(epochs, learning_rate=4e-3, schedule="triangle")
        watched = inputs[:2], target[:2]  # this schedule needs no validation set
        options: dict[str, Any] = {"seed": self.seed, "device": self.device}
        with progress(None, "training", total=epochs * steps) as bar:

            def counted(batch: torch.Tensor) -> torch.Tensor:
                bar.update()
                return batch

            examples = inputs, target
            trained, _ = fit(self._network, examples, watched, recipe, augment=counted, **options)
        with seeded(self.seed, self.device):  # a short run leaves batch normalisation unsettled
            order = torch.randperm(len(inputs)).tensor_split(steps)
            batches = (torch.tensor(inputs[batch.numpy()]) for batch in order)
            update_bn(batches, trained, torch.device(self.device))
        return self._with(weights_of(trained))

    def inputs(self, x: Any) -> np.ndarray:
        """What the network is given for `x`: (N, channels, Doppler, time), made as in `fit`."""
        check_is_fitted(self, "network_")
        rate = self.form_["sample_rate_hz"]
        recordings = _recordings(x, Told(sample_rate_hz=rate, decibels=False, shifted=True))
        for name in ("kind", "sample_rate_hz", "rows"):
            if (given := _form(recordings)[name]) != self.form_[name]:
                raise ValueError(f"in training, {name} was {self.form_[name]}; here it is {given}")
        return self._inputs(recordings)

    def predict_proba(self, x: Any) -> np.ndarray:
        """The confidence in each of `classes_`, (N, classes). Each row adds up to 1."""
        inputs = self.inputs(x)
        return softmax(predict(self.network_, inputs, device=self.device), axis=1)

    def predict(self, x: Any) -> np.ndarray:
        """The likeliest class of each recording, (N,)."""
        best = self.predict_proba(x).argmax(axis=1)
        return self.classes_[best]

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write one safetensors file, with the weights, the classes and the preprocessing."""
        check_is_fitted(self, "network_")
        path = Path(path).expanduser()
        if path.exists() and not overwrite:
            raise FileExistsError(f"{path} exists; choose another name, or give overwrite=True")
        settings = {name: value for name, value in self.get_params().items() if name != "device"}
        about = {"version": VERSION, "settings": settings, "form": self.form_}
        about["classes"] = self.classes_
        text = json.dumps(about, default=lambda numpy_value: numpy_value.tolist())
        with replacing(path) as scratch:
            scratch.write_bytes(save(weights_of(self.network_), {"radarxai": text}))

    @classmethod
    def load(cls, path: str | Path, *, device: str = "cpu") -> "Classifier":
        """Read what `save` wrote. Nothing in the file is run."""
        path = Path(path).expanduser()
        try:
            with safe_open(path, "numpy") as file:
                about = json.loads((file.metadata() or {})["radarxai"])
            if about["version"] > VERSION:
                raise ValueError("it was saved by a later radarxai; please update")
            model = cls(**about["settings"], device=device)
            model.widths = tuple(model.widths)
            model.classes_ = np.array(about["classes"])
            model.form_ = about["form"]
            return model._with(load_file(path))
        except (SafetensorError, OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"{path}: not a classifier that can be loaded ({error})") from None

    def _inputs(self, recordings: Recordings) -> np.ndarray:
        timing = {name: self.form_[name] for name in ("band_hz", "clip_s")}
        recordings = replace(recordings, **timing)
        parts = []
        for index in np.array_split(np.arange(len(recordings)), len(recordings) // 256 + 1):
            if self.format == OURS:
                maps = doppler_time(recordings, Transform(size=128), index=index)
                parts.append(banded(np.abs(maps.values)))
            else:
                maps = Reading().maps(recordings, self.size, index=index)
                parts.append(stack(representations(maps), FORMATS[self.format]))
        return np.concatenate(parts)

    def _network(self) -> nn.Module:
        if self.format == OURS:
            return Timeline(1, len(self.classes_))
        channels = len(FORMATS[self.format])
        return SingleDomain(channels, len(self.classes_), size=self.size, widths=self.widths)

    def _with(self, weights: dict[str, np.ndarray]) -> "Classifier":
        with seeded(self.seed, "cpu"):  # so that the caller's random numbers are left alone
            self.network_ = with_weights(self._network(), weights).to(self.device)
        self.network_.classes = self.classes_.tolist()
        return self


def _recordings(x: Any, told: Told) -> Recordings:
    if isinstance(x, Recordings):
        return x
    if isinstance(x, str | Path):
        raise ValueError("give the recordings and not their path, as in `load_recordings(path)`")
    found = [one_recording(np.asarray(values)) for values in x]
    if len({kind for kind, _ in found}) != 1:
        raise ValueError("`x` must hold one recording or more, all signals or all maps")
    kind = found[0][0]
    names = np.array([f"recording {i}" for i in range(len(found))])
    data = cleaned([values for _, values in found], kind, names, told)
    return Recordings(data, kind, np.full(len(data), UNLABELLED), None, names, **told.timing(kind))


def _form(recordings: Recordings) -> dict[str, Any]:
    """All that decides a map, besides the recording itself."""
    names = ("kind", "sample_rate_hz", "band_hz", "clip_s")
    rows = None if recordings.kind == "iq" else len(recordings.data[0])
    return {name: getattr(recordings, name) for name in names} | {"rows": rows}
