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
    """A detector's size and its training. The defaults are RECORD's authors'."""

    width: int = 16
    depth: int = 3
    thin: int = 1
    frames: int = 12  # in a window
    step: int = 1  # between them
    flips: tuple[str, ...] = ("time", "range", "angle")  # each for half of the training windows
    head_start: bool = False  # the first layers start as a filter for what moves
    windows: int | None = None  # an epoch, if not all
    recipe: Recipe = PUBLISHED

    @property
    def history(self) -> int:
        """How many frames a window reaches back."""
        return (self.frames - 1) * self.step

    def network(self) -> Record:
        model = Record(self.width, self.depth, self.thin)
        if self.head_start:
            _start_as_motion_filter(model)
        return model

    def window(self, sequence: RadarSequence, frame: int) -> Tensor:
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
    """Returns the model and its learning curves. `options` go to `optimise`."""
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


@torch.no_grad()
def confidence(model: Record, design: Design, sequence: RadarSequence, frame: int) -> np.ndarray:
    """The detector's maps for one frame, (classes, range, angle)."""
    device = next(model.parameters()).device
    window = design.window(sequence, frame)[None].to(device)
    return model(window)[0].cpu().numpy()


def collect(
    find: Callable[[RadarSequence, int], pd.DataFrame], moments: list[Moment]
) -> pd.DataFrame:
    """The tables that `find` gives for each moment, as one with `sequence` and `frame`."""
    tables = [find(sequence, frame) for sequence, frame in moments]
    lengths = [len(table) for table in tables]
    return pd.concat(tables, ignore_index=True).assign(
        sequence=np.repeat([sequence.name for sequence, _ in moments], lengths),
        frame=np.repeat([frame for _, frame in moments], lengths),
    )


def truths(moments: list[Moment]) -> pd.DataFrame:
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
