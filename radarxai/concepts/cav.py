"""Concept activation vectors, each as a weighted sum of examples' activations.

In that form a fit needs only the examples' inner products, their Gram matrix. It is then as cheap
for a layer of half a million values as for one of ten, and all runs share it.
"""

from functools import cached_property
from typing import Literal

import numpy as np
import torch
from torch import Tensor

Kind = Literal["linear", "means"]
FOLDS = 3


class Pool:
    """The random examples' activations at one layer, (examples, values), less their mean."""

    def __init__(self, activations: Tensor) -> None:
        self.mean = activations.mean(dim=0)
        self.values = activations.sub_(self.mean)  # or float32 would lose the differences

    @cached_property
    def gram(self) -> Tensor:
        n = len(self.values)
        lower = torch.zeros(n, n)
        for start in range(0, n, 256):  # it is symmetric, so about half is enough
            stop = start + 256
            lower[start:stop, :stop] = self.values[start:stop] @ self.values[:stop].T
        return lower.tril() + lower.tril(-1).T


class Contrast:
    """A concept's examples, numbered from 0, and then the pool's."""

    def __init__(self, activations: Tensor, pool: Pool, kind: Kind) -> None:
        self.concept, self.pool, self.kind = activations.sub_(pool.mean), pool, kind
        self.n, self.total = len(activations), len(activations) + len(pool.values)

    @cached_property
    def gram(self) -> Tensor:
        top = self.project(self.concept)
        return torch.cat([top, torch.cat([top[:, self.n :].T, self.pool.gram], dim=1)]).double()

    def project(self, vectors: Tensor) -> Tensor:
        """(vectors, values) -> (vectors, examples)."""
        return torch.cat([vectors @ self.concept.T, vectors @ self.pool.values.T], dim=1)

    def fit(self, pairs: list[tuple[np.ndarray, np.ndarray]]) -> Tensor:
        """A unit CAV for each (with, without) pair of example numbers: (pairs, values)."""
        weights = torch.zeros(len(pairs), self.total)
        for row, (present, absent) in zip(weights, pairs, strict=True):
            index = torch.from_numpy(np.concatenate([present, absent]))
            y = (torch.arange(len(index)) < len(present)).double()
            y -= y.mean()  # as weights, these alone give the difference of the two means
            if self.kind == "linear":
                factor, _ = ridge_factor(centred(self.gram[index][:, index]))
                y = torch.cholesky_solve(y[:, None], factor)[:, 0]
            row[index] = (y / y.abs().max()).float()
        vectors = torch.addmm(
            weights[:, : self.n] @ self.concept, weights[:, self.n :], self.pool.values
        )
        return vectors.div_(vectors.norm(dim=1, keepdim=True).clamp(min=1e-30))

    def accuracy(self, groups: np.ndarray, rng: np.random.Generator) -> float:
        """Balanced accuracy on examples whose groups a CAV was not fitted on, over three folds."""
        is_concept = np.arange(self.total) < self.n
        mine = rng.permutation(np.unique(groups[is_concept]))
        others = rng.permutation(np.setdiff1d(groups, mine))
        if min(len(mine), len(others)) < FOLDS:
            return np.nan
        fold_of = {group: i % FOLDS for side in (mine, others) for i, group in enumerate(side)}
        fold, pairs = np.array([fold_of[group] for group in groups]), []
        for f in range(FOLDS):
            sides = [
                rng.permutation(np.flatnonzero((fold != f) & (is_concept == s))) for s in (1, 0)
            ]
            size = min(map(len, sides))
            pairs.append((sides[0][:size], sides[1][:size]))
        along = self.project(self.fit(pairs)).numpy()
        border = np.array([along[f, np.concatenate(pairs[f])].mean() for f in range(FOLDS)])
        said = along[fold, np.arange(self.total)] > border[fold]
        return float(said[is_concept].mean() + 1 - said[~is_concept].mean()) / 2


def centred(gram: Tensor) -> Tensor:
    """The Gram matrix that the examples would have if their mean were taken out."""
    return gram - gram.mean(dim=0) - gram.mean(dim=1, keepdim=True) + gram.mean()


def ridge_factor(gram: Tensor) -> tuple[Tensor, float]:
    """Cholesky factor of a centred Gram matrix plus the ridge penalty, and that penalty.

    It is an example's mean squared distance from the mean, so a layer's units do not matter.
    """
    penalty = float(gram.diagonal().mean().clamp(min=1e-30))
    return torch.linalg.cholesky(gram + penalty * torch.eye(len(gram), dtype=gram.dtype)), penalty
