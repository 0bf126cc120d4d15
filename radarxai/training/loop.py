"""The one training loop, and its use for a classifier."""

import copy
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

    The rate shrinks by `factor` when the validation loss has stalled for more than `patience`
    epochs ("plateau") or every `patience` epochs ("steps"). Or it climbs for the first twentieth
    of the run and then falls to zero ("triangle").
    """

    epochs: int = 50
    learning_rate: float = 1e-4
    batch_size: int = 32
    factor: float = 0.5
    patience: int = 4
    schedule: Literal["plateau", "steps", "triangle"] = "plateau"
    stop_after: int | None = None  # epochs without a better validation loss; keeps the best weights
    momentum: float | None = None  # SGD with this momentum in place of Adam
    muon: float | None = None  # Muon's rate for the inner layers; the others stay with Adam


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
    """Build a model and train it. The seed decides all that is random.

    An epoch shuffles the numbers of the `examples`, keeps `per_epoch` of them if that is given,
    and asks `loss(model, numbers)` for each batch's mean loss. Then `validate(model)` gives named
    figures, among them "validation loss" if the recipe watches it.
    With `load`, the loss gets `load(numbers)`, which another thread works out one batch ahead.
    With `checkpoint`, a folder that belongs to this run alone, the state is stored there after each
    epoch and a later call goes on from it. So `loss` and `load` must keep no state of their own.
    Returns the model in eval mode, and the learning curves.
    """
    count = min(examples, per_epoch or examples)
    steps = -(-count // recipe.batch_size)
    # The caller's random numbers go on as if we were never here, and its no_grad is not for us.
    with seeded(seed, device), torch.enable_grad():
        run = _Run(build().to(device), recipe)
        if checkpoint and (state := checkpoints.load(checkpoint)):
            run.restore(state)
        model = run.model
        while run.epochs < recipe.epochs and run.stalled < (recipe.stop_after or 1):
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
    device: str = "cpu",
    **options: Any,
) -> tuple[nn.Module, dict[str, np.ndarray]]:
    """Build a classifier and train it on (inputs, classes). `options` go to `optimise`."""
    x, y = (torch.as_tensor(part, device=device) for part in train)
    truth = torch.as_tensor(validation[1])

    def loss(model: nn.Module, batch: Tensor) -> Tensor:
        return nn.functional.cross_entropy(model(x[batch]), y[batch])

    def validate(model: nn.Module) -> dict[str, float]:
        scores = torch.as_tensor(predict(model, validation[0], device=device))
        return {
            "validation loss": nn.functional.cross_entropy(scores, truth).item(),
            "validation accuracy": (scores.argmax(1) == truth).float().mean().item(),
        }

    return optimise(build, len(x), loss, validate, recipe, device=device, **options)


@torch.no_grad()
def predict(model: Callable[[Tensor], Tensor], x: np.ndarray, *, device: str = "cpu") -> np.ndarray:
    """Apply a model that is in eval mode, a batch at a time."""
    return torch.cat(
        [model(batch.to(device)).cpu() for batch in torch.as_tensor(x).split(64)]
    ).numpy()


class _Run:
    """All that changes during a training."""

    def __init__(self, model: nn.Module, recipe: Recipe) -> None:
        if not any(weight.ndim == 5 for weight in model.parameters()):  # a third faster on a CPU
            model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.model, self.recipe, self.optimisers = model, recipe, _optimisers(model, recipe)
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
        watched = self.recipe.stop_after and self.epochs
        return int(self.epochs - 1 - np.argmin(self.curves["validation loss"])) if watched else 0

    def step(self, part_of_epoch: float) -> None:
        for optimiser in self.optimisers:
            if self.recipe.schedule != "plateau":
                share = _share(self.recipe, self.epochs + part_of_epoch)
                optimiser.param_groups[0]["lr"] = share * optimiser.defaults["lr"]
            optimiser.step()

    def end_epoch(self, figures: dict[str, Any]) -> None:
        if bad := [name for name, value in figures.items() if not np.isfinite(value).all()]:
            raise FloatingPointError(f"training diverged in epoch {self.epochs + 1} ({bad[0]})")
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


def _optimisers(model: nn.Module, recipe: Recipe) -> list[torch.optim.Optimizer]:
    weights = list(model.parameters())
    if recipe.momentum is not None:
        return [torch.optim.SGD(weights, recipe.learning_rate, momentum=recipe.momentum)]
    if recipe.muon is None:
        return [torch.optim.Adam(weights, recipe.learning_rate, fused=True)]
    inner = [w for w in [w for w in weights if w.ndim > 1][1:-1] if w.shape[1] > 1]  # not depthwise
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
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(load, batches[0])
        for batch in batches[1:]:
            ready, coming = coming, thread.submit(load, batch)
            yield ready.result()
        yield coming.result()
