"""The one training loop, and its use for a classifier."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import ReduceLROnPlateau

from radarxai.training import checkpoints
from radarxai.training.muon import Muon
from radarxai.training.seeding import seeded


@dataclass(frozen=True)
class Recipe:
    """How to train. The defaults are the Doppler paper's, which gives no batch size.

    Attributes
    ----------
    epochs : int
        The most passes over the training examples.
    learning_rate : float
        The rate before any schedule changes it.
    batch_size : int
        The most examples in a batch. An epoch's batches are made about equal.
    factor : float
        The "plateau" and "steps" schedules multiply the rate by this.
    patience : int
        "plateau" does so when the validation loss has stalled for more than so many epochs, and
        "steps" every so many epochs.
    schedule : "plateau", "steps" or "triangle"
        With "triangle", the rate climbs for the first twentieth of the run and then falls to zero.
    stop_after : int, optional
        Stop after so many epochs without a better validation loss, and keep the best weights.
    momentum : float, optional
        Use SGD with this momentum in place of Adam.
    muon : float, optional
        Train the inner layers with Muon at this rate. The others stay with Adam.

    Examples
    --------
    >>> Recipe(epochs=10, schedule="triangle").learning_rate
    0.0001
    """

    epochs: int = 50
    learning_rate: float = 1e-4
    batch_size: int = 32
    factor: float = 0.5
    patience: int = 4
    schedule: Literal["plateau", "steps", "triangle"] = "plateau"
    stop_after: int | None = None
    momentum: float | None = None
    muon: float | None = None


def optimise(
    build: Callable[[], nn.Module],
    examples: int,
    loss: Callable[[Any, Any], Tensor],
    validate: Callable[[Any], dict[str, Any]],
    recipe: Recipe,
    *,
    per_epoch: int | None = None,
    load: Callable[[Tensor], Any] | None = None,
    seed: int = 0,
    device: str = "cpu",
    checkpoint: Path | None = None,
) -> tuple[Any, dict[str, np.ndarray]]:
    """Build a model and train it on any loss.

    Parameters
    ----------
    build : callable
        Gives the untrained model.
    examples : int
        The number of training examples. Each epoch shuffles their positions into batches.
    loss : callable
        `loss(model, positions)` gives a batch's mean loss.
    validate : callable
        `validate(model)` gives a dict of figures after each epoch, among them "validation loss"
        if the recipe watches it.
    recipe : Recipe
        The epochs, the optimiser and its schedule.
    per_epoch : int, optional
        Use only so many examples in an epoch, chosen at random.
    load : callable, optional
        The loss then gets `load(positions)`, which another thread works out one batch ahead.
    seed : int
        Decides all that is random, the first weights included.
    device : str
        Where to train, such as "cpu" or "cuda".
    checkpoint : pathlib.Path, optional
        A folder for this run alone. The state is stored there after each epoch, and a later call
        goes on from it. So `loss` and `load` must keep no state of their own.

    Returns
    -------
    model : torch.nn.Module
        In eval mode.
    curves : dict
        "train loss", "learning rate" and the figures of `validate`, each of shape (epochs, ...).

    Examples
    --------
    The number with the least squared distance from 1, 2 and 6 is their mean.

    >>> import torch
    >>> from torch import nn
    >>> y = torch.tensor([1.0, 2.0, 6.0])
    >>> def loss(model, positions):
    ...     return (model.bias - y[positions]).square().mean()
    >>> recipe = Recipe(20, learning_rate=0.25, momentum=0, schedule="steps", patience=20)
    >>> model, curves = optimise(lambda: nn.Linear(1, 1), len(y), loss, lambda model: {}, recipe)
    >>> round(model.bias.item(), 2)
    3.0
    """
    count = min(examples, per_epoch or examples)
    steps = math.ceil(count / recipe.batch_size)
    # The caller's random numbers go on as if we were never here, and its no_grad is not for us.
    with seeded(seed, device), torch.enable_grad():
        run = _Run(build().to(device), recipe)
        state = checkpoints.load(checkpoint) if checkpoint else None
        if state:
            run.restore(state)
        model = run.model
        while not run.finished:
            model.train()
            total = torch.zeros((), device=device)
            batches = torch.randperm(examples)[:count].tensor_split(steps)  # never one alone
            for step, batch in enumerate(_ahead(load, batches) if load else batches):
                model.zero_grad()
                value = loss(model, batch)
                value.backward()
                run.step((step + 0.5) / steps)
                total += value.detach() * len(batches[step])

            with torch.no_grad():
                run.end_epoch({"train loss": total.item() / count} | validate(model.eval()))
            if checkpoint:
                checkpoints.save(checkpoint, run.epochs, run.state())
    if run.best:
        model.load_state_dict(run.best)
    return model.eval(), {name: np.array(values) for name, values in run.curves.items()}


def fit(
    build: Callable[[], nn.Module],
    train: tuple[np.ndarray, np.ndarray],
    validation: tuple[np.ndarray, np.ndarray],
    recipe: Recipe,
    *,
    augment: Callable[[Tensor], Tensor] | None = None,
    seed: int = 0,
    device: str = "cpu",
    checkpoint: Path | None = None,
) -> tuple[nn.Module, dict[str, np.ndarray]]:
    """Build a classifier and train it on the cross-entropy.

    Parameters
    ----------
    build : callable
        Gives the untrained model, whose output is logits of shape (batch, classes).
    train, validation : tuple of arrays
        Each has inputs of shape (N, ...) in float32, and their classes of shape (N,) in int64.
    recipe : Recipe
        The epochs, the optimiser and its schedule.
    augment : callable, optional
        Turns each training batch into the model's input, drawing on torch's random numbers.
    seed : int
        Decides all that is random, the first weights included.
    device : str
        Where to train, such as "cpu" or "cuda".
    checkpoint : pathlib.Path, optional
        A folder for this run alone. An interrupted run goes on from its last epoch there.

    Returns
    -------
    model : torch.nn.Module
        In eval mode.
    curves : dict
        "train loss", "validation loss", "validation accuracy" and "learning rate", each of shape
        (epochs,).

    Examples
    --------
    >>> import numpy as np
    >>> from torch import nn
    >>> x = np.float32([[-2], [-1], [1], [2]])
    >>> y = np.array([0, 0, 1, 1])
    >>> model, curves = fit(lambda: nn.Linear(1, 2), (x, y), (x, y), Recipe(20, learning_rate=0.3))
    >>> predict(model, np.float32([[-3], [3]])).argmax(axis=1).tolist()
    [0, 1]
    """
    x = _as_tensor(train[0], device)
    y = _as_tensor(train[1], device)
    truth = _as_tensor(validation[1])

    def loss(model: nn.Module, batch: Tensor) -> Tensor:
        inputs = augment(x[batch]) if augment else x[batch]
        return nn.functional.cross_entropy(model(inputs), y[batch])

    def validate(model: nn.Module) -> dict[str, float]:
        scores = torch.as_tensor(predict(model, validation[0], device=device))
        return {
            "validation loss": nn.functional.cross_entropy(scores, truth).item(),
            "validation accuracy": (scores.argmax(1) == truth).float().mean().item(),
        }

    return optimise(
        build, len(x), loss, validate, recipe, seed=seed, device=device, checkpoint=checkpoint
    )


@torch.no_grad()
def predict(model: Callable[[Tensor], Tensor], x: np.ndarray, *, device: str = "cpu") -> np.ndarray:
    """Apply a model to an array, a batch at a time and without gradients.

    Parameters
    ----------
    model : torch.nn.Module, or a function of a tensor
        It must be in eval mode and on the device already.
    x : array of shape (N, ...)
        The inputs, in the model's number type.
    device : str
        Where each batch is sent.

    Returns
    -------
    array of shape (N, ...)
        The outputs. For a classifier, they are logits of shape (N, classes).

    Examples
    --------
    >>> import numpy as np
    >>> from torch import nn
    >>> predict(nn.ReLU(), np.float32([[-1, 2], [3, -4]])).tolist()
    [[0.0, 2.0], [3.0, 0.0]]
    """
    batches = _as_tensor(x).split(64)
    return torch.cat([model(batch.to(device)).cpu() for batch in batches]).numpy()


class _Run:
    """All that changes during a training."""

    def __init__(self, model: nn.Module, recipe: Recipe) -> None:
        if not any(weight.ndim == 5 for weight in model.parameters()):  # a third faster on a CPU
            model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.model = model
        self.recipe = recipe
        self.optimisers = _optimisers(model, recipe)
        first = self.optimisers[0]
        self.plateau = ReduceLROnPlateau(first, factor=recipe.factor, patience=recipe.patience)
        self.parts: list[Any] = [model, self.plateau, *self.optimisers]
        self.curves: dict[str, list[Any]] = {"train loss": []}
        self.best: dict[str, Tensor] = {}

    @property
    def epochs(self) -> int:
        return len(self.curves["train loss"])

    @property
    def stalled(self) -> int:
        """Epochs since the best validation loss, if the recipe stops on that."""
        if not self.recipe.stop_after or not self.epochs:
            return 0
        return int(self.epochs - 1 - np.argmin(self.curves["validation loss"]))

    @property
    def finished(self) -> bool:
        if self.recipe.stop_after and self.stalled >= self.recipe.stop_after:
            return True
        return self.epochs >= self.recipe.epochs

    def step(self, part_of_epoch: float) -> None:
        for optimiser in self.optimisers:
            if self.recipe.schedule != "plateau":
                share = _share(self.recipe, self.epochs + part_of_epoch)
                optimiser.param_groups[0]["lr"] = share * optimiser.defaults["lr"]
            optimiser.step()

    def end_epoch(self, figures: dict[str, Any]) -> None:
        for name, value in figures.items():
            if not np.isfinite(value).all():
                raise FloatingPointError(f"training diverged in epoch {self.epochs + 1} ({name})")
        rate = self.optimisers[0].param_groups[0]["lr"]
        for name, value in (figures | {"learning rate": rate}).items():
            self.curves.setdefault(name, []).append(value)
        if self.recipe.schedule == "plateau":
            self.plateau.step(figures["validation loss"])
        if self.recipe.stop_after and not self.stalled:
            self.best = copy.deepcopy(self.model.state_dict())

    def state(self) -> dict[str, Any]:
        return {
            "parts": [part.state_dict() for part in self.parts],
            "curves": {name: torch.from_numpy(np.array(v)) for name, v in self.curves.items()},
            "best": self.best,
            "random": torch.get_rng_state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        for part, stored in zip(self.parts, state["parts"], strict=True):
            part.load_state_dict(stored)
        self.curves = {name: list(values.numpy()) for name, values in state["curves"].items()}
        self.best = state["best"]
        torch.set_rng_state(state["random"])


def _as_tensor(x: np.ndarray, device: str | None = None) -> Tensor:
    """Share the array's memory, unless it is read-only: torch has no read-only tensors."""
    if isinstance(x, np.ndarray) and not x.flags.writeable:
        return torch.tensor(x, device=device)
    return torch.as_tensor(x, device=device)


def _optimisers(model: nn.Module, recipe: Recipe) -> list[torch.optim.Optimizer]:
    weights = list(model.parameters())
    if recipe.momentum is not None:
        return [torch.optim.SGD(weights, recipe.learning_rate, momentum=recipe.momentum)]
    if recipe.muon is None:
        return [torch.optim.Adam(weights, recipe.learning_rate, fused=True)]
    matrices = [w for w in weights if w.ndim > 1]
    inner = [w for w in matrices[1:-1] if w.shape[1] > 1]  # not the first, the last or depthwise
    rest = [w for w in weights if not any(w is other for other in inner)]
    adam = torch.optim.Adam(rest, recipe.learning_rate, betas=(0.9, 0.99), fused=True)
    return [adam, Muon(inner, recipe.muon)]


def _share(recipe: Recipe, epoch: float) -> float:
    """The learning rate as a share of the recipe's."""
    if recipe.schedule == "steps":
        return recipe.factor ** (epoch // recipe.patience)
    done = epoch / recipe.epochs
    return min(done / 0.05, (1 - done) / 0.95)


def _ahead(load: Callable[[Tensor], Any], batches: Sequence[Tensor]) -> Iterator[Any]:
    """Each loaded batch, while another thread loads the next."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(load, batches[0])
        for batch in batches[1:]:
            ready = coming
            coming = thread.submit(load, batch)
            yield ready.result()
        yield coming.result()
