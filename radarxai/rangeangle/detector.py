"""RECORD at work: the windows that it trains on, its training, and its detections."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from radarxai.rangeangle.detection import confidence_maps, detect
from radarxai.rangeangle.record import Record
from radarxai.rangeangle.scoring import Matches
from radarxai.rangeangle.sequence import Moment, RadarSequence
from radarxai.training import Recipe, optimise

STRIDE = 4  # frames between two training windows
AT_ONCE = 4  # windows in memory; at full size each takes about 1 GB
PUBLISHED = Recipe(
    epochs=100,
    learning_rate=1e-3,
    batch_size=16,
    factor=0.9,
    patience=10,
    schedule="steps",
    stop_after=7,
)


@dataclass(frozen=True)
class Design:
    """A detector's size and its training. The defaults are RECORD's authors'.

    Attributes
    ----------
    width, depth, thin : int
        The network's size; see `Record`.
    frames : int
        The number of frames in a window.
    step : int
        How many frames apart they lie.
    flips : tuple of str
        The axes to mirror, each in half of the training windows: "time", "range" and "angle".
    head_start : bool
        Whether the first layers start as a filter for what moves.
    windows : int or None
        The number of windows in an epoch, if not all.
    recipe : Recipe
        The epochs, learning rate, batch size and schedule.

    Examples
    --------
    >>> from radarxai.rangeangle.detector import Design
    >>> Design(frames=3, step=4).history
    8
    """

    width: int = 16
    depth: int = 3
    thin: int = 1
    frames: int = 12
    step: int = 1
    flips: tuple[str, ...] = ("time", "range", "angle")
    head_start: bool = False
    windows: int | None = None
    recipe: Recipe = PUBLISHED

    @property
    def history(self) -> int:
        """How many frames a window reaches back."""
        return (self.frames - 1) * self.step

    def network(self) -> Record:
        """A new, untrained network of this size."""
        model = Record(self.width, self.depth, self.thin)
        if self.head_start:
            _start_as_motion_filter(model)
        return model

    def window(self, sequence: RadarSequence, frame: int) -> Tensor:
        """The network's input for one frame, (8, frames, range, angle)."""
        return torch.from_numpy(sequence.window(frame, self.frames, self.step))


def training_example(
    moment: Moment, design: Design, flips: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """A window and its target, mirrored along the axes that `flips` names."""
    sequence, frame = moment
    window = sequence.window(frame, design.frames, design.step)
    if "time" in flips:  # the window then ends on its earliest frame
        window = window[:, ::-1]
        frame = frame - design.history
    target = confidence_maps(sequence.objects(frame))
    axes = tuple(axis for axis, name in ((-2, "range"), (-1, "angle")) if name in flips)
    return np.flip(window, axes), np.flip(target, axes)


def train_detector(
    sequences: list[RadarSequence],
    validation: list[Moment],
    design: Design,
    *,
    seed: int = 0,
    device: str = "cpu",
    checkpoint: Path | None = None,
) -> tuple[Record, dict[str, np.ndarray]]:
    """Train RECORD on the binary cross-entropy between its maps and `confidence_maps`.

    Parameters
    ----------
    sequences : list of RadarSequence
        The training recordings. A window ends at every fourth frame.
    validation : list of (RadarSequence, int)
        The frames that are scored after each epoch.
    design : Design
        The network's size and how to train it.
    seed : int
        Decides the first weights, the order of the windows and their mirroring.
    device : str
        Where to train, such as "cpu" or "cuda".
    checkpoint : Path or None
        A folder that belongs to this run alone. The state is stored there after each epoch, and a
        later call goes on from it.

    Returns
    -------
    model : Record
        In eval mode.
    curves : dict of arrays of shape (epochs,)
        "train loss", "validation loss", "validation AP" and "learning rate".

    Examples
    --------
    A tiny network, for two epochs:

    >>> from radarxai.rangeangle import random_scene
    >>> from radarxai.rangeangle.detector import Design, train_detector
    >>> from radarxai.training import Recipe
    >>> train = random_scene(["car"], frames=8, seed=0).sequence("train")
    >>> held_out = random_scene(["car"], frames=8, seed=1).sequence("validation")
    >>> recipe = Recipe(epochs=2, learning_rate=0.01)
    >>> design = Design(width=2, depth=1, thin=8, frames=1, flips=(), recipe=recipe)
    >>> model, curves = train_detector([train], [(held_out, 0)], design)
    >>> print(curves["train loss"][1] < curves["train loss"][0])
    True
    """
    moments = [(s, frame) for s in sequences for frame in s.frames[design.history :: STRIDE]]

    def load(batch: Tensor) -> list[Tensor]:
        rng = np.random.default_rng([seed, *batch.tolist()])  # the same after a resume
        examples = []
        for i in batch.tolist():
            flips = [name for name in design.flips if rng.random() < 0.5]
            examples.append(training_example(moments[i], design, flips))
        return [torch.from_numpy(np.stack(part)) for part in zip(*examples, strict=True)]

    def loss(model: Record, batch: list[Tensor]) -> Tensor:
        """A few windows at a time, with their gradients added up. No layer mixes windows."""
        windows, targets = batch
        total = torch.zeros((), device=device)
        for window, target in zip(windows.split(AT_ONCE), targets.split(AT_ONCE), strict=True):
            if total.requires_grad:
                total.backward()  # which frees the activations of the windows before
            logits = model.logits(window.to(device))
            value = binary_cross_entropy_with_logits(logits, target.to(device))
            total = total.detach() + value * (len(window) / len(windows))
        return total

    def validate(model: Record) -> dict[str, float]:
        losses = []

        def find(sequence: RadarSequence, frame: int) -> pd.DataFrame:
            window = design.window(sequence, frame)[None].to(device)
            logits = model.logits(window)[0].cpu()
            target = torch.from_numpy(confidence_maps(sequence.objects(frame)))
            losses.append(binary_cross_entropy_with_logits(logits, target).item())
            return detect(logits.sigmoid().numpy())

        ap = Matches(collect(find, validation), truths(validation)).score().ap
        return {"validation loss": float(np.mean(losses)), "validation AP": ap}

    return optimise(
        design.network,
        len(moments),
        loss,
        validate,
        design.recipe,
        per_epoch=design.windows,
        load=load,
        seed=seed,
        device=device,
        checkpoint=checkpoint,
    )


@dataclass(frozen=True)
class Detector:
    """A trained RECORD. Called with a sequence and a frame, it gives the table of `detect`.

    Attributes
    ----------
    model : Record
        The network, in eval mode and on any device.
    design : Design
        Gives the window's length and step.
    curves : dict of arrays
        Its learning curves, if they are known.

    Examples
    --------
    >>> from radarxai.rangeangle import random_scene
    >>> design = Design(width=2, depth=1, thin=8, frames=3)
    >>> detector = Detector(design.network(), design, {})
    >>> detector.confidence(random_scene().sequence("street"), 20).shape
    (3, 128, 128)
    """

    model: Record
    design: Design
    curves: dict[str, np.ndarray]

    @torch.no_grad()
    def confidence(self, sequence: RadarSequence, frame: int) -> np.ndarray:
        """The maps for the window that ends at a frame: (classes, range, angle), from 0 to 1."""
        device = next(self.model.parameters()).device
        window = self.design.window(sequence, frame)[None].to(device)
        return self.model(window)[0].cpu().numpy()

    def __call__(self, sequence: RadarSequence, frame: int) -> pd.DataFrame:
        return detect(self.confidence(sequence, frame))


def collect(
    find: Callable[[RadarSequence, int], pd.DataFrame], moments: list[Moment]
) -> pd.DataFrame:
    """Run a detector on many frames, and join its tables.

    Parameters
    ----------
    find : callable
        Takes a sequence and a frame and gives a table, as `baseline` does.
    moments : list of (RadarSequence, int)
        The frames, each with its sequence.

    Returns
    -------
    DataFrame
        The rows of all tables, with the further columns `sequence` and `frame`.

    Examples
    --------
    >>> import pandas as pd
    >>> from radarxai.rangeangle import random_scene
    >>> from radarxai.rangeangle.detector import collect
    >>> def always_a_car(sequence, frame):
    ...     return pd.DataFrame({"label": ["car"], "score": [0.5]})
    >>> sequence = random_scene().sequence("street")
    >>> collect(always_a_car, [(sequence, 10), (sequence, 20)])
      label  score sequence  frame
    0   car    0.5   street     10
    1   car    0.5   street     20
    """
    tables = [find(sequence, frame) for sequence, frame in moments]
    lengths = [len(table) for table in tables]
    return pd.concat(tables, ignore_index=True).assign(
        sequence=np.repeat([sequence.name for sequence, _ in moments], lengths),
        frame=np.repeat([frame for _, frame in moments], lengths),
    )


def truths(moments: list[Moment]) -> pd.DataFrame:
    """The labelled objects of many frames, as one table for `Matches`.

    Parameters
    ----------
    moments : list of (RadarSequence, int)
        The frames, each with its sequence.

    Returns
    -------
    DataFrame
        The columns `frame`, `range_m`, `angle_rad`, `label` and `sequence`.

    Examples
    --------
    >>> from radarxai.rangeangle import random_scene
    >>> from radarxai.rangeangle.detector import truths
    >>> sequence = random_scene(["cyclist"]).sequence("street")
    >>> truths([(sequence, 10), (sequence, 20)])[["sequence", "frame", "label"]]
      sequence  frame    label
    0   street     10  cyclist
    1   street     20  cyclist
    """
    return collect(RadarSequence.objects, moments)


@torch.no_grad()
def _start_as_motion_filter(model: Record) -> None:
    """Let the first layers begin by adding up how much the four chirps differ. They then train on.

    A filter takes one pattern of signs over the chirps, of the real or the imaginary part, with
    one overall sign, so that two of them make an absolute value after the activation.
    """
    first = dict(model.encoder.in_conv.conv.named_parameters())
    second = dict(model.encoder.ir_block1.get_submodule("0.conv").named_parameters())
    signs = torch.tensor([[1.0, -1, 1, -1], [1, 1, -1, -1], [1, -1, -1, 1], [1, 1, 1, 1]])
    first["weight"].mul_(0.1)
    for k, kernel in enumerate(first["weight"]):
        kernel[k // 2 % 2 :: 2, 1, 1] += (-1) ** k * signs[k // 4 % 4]
    second["0.weight"].abs_()[:, :, 1, 1] += 0.5  # smooth each channel
    differences = torch.arange(len(first["weight"])) // 4 % 4 < 3  # the last pattern is the sum
    mix = second["3.weight"][:, :, 0, 0]
    mix.mul_(0.3).add_(0.2 * torch.outer(torch.randn(len(mix)).sign(), differences))
    first["bias"].zero_()
    second["0.bias"].zero_()
