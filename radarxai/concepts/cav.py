"""Concept activation vectors, each as a weighted sum of examples' activations.

In that form a fit needs only the examples' inner products, their Gram matrix. It is then as cheap
for a layer of half a million values as for one of ten, and all runs share it.
"""

import copy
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
        """The inner products of all pairs of examples, (examples, examples)."""
        n = len(self.values)
        lower = torch.zeros(n, n)
        for start in range(0, n, 256):  # it is symmetric, so about half is enough
            stop = start + 256
            lower[start:stop, :stop] = self.values[start:stop] @ self.values[:stop].T
        return lower.tril() + lower.tril(-1).T

    def part(self, examples: np.ndarray) -> "Pool":
        """The pool of only these examples, given by their rising numbers."""
        if len(examples) == len(self.values):
            return self
        part = copy.copy(self)
        part.values = self.values[examples]
        part.gram = self.gram[examples][:, examples]
        return part


class Contrast:
    """A concept's activations, (examples, values), against the pool's, at one layer.

    The concept's `n` examples are numbered from 0, and the pool's follow, up to `total`.
    Like `Pool`, it subtracts the pool's mean from the activations in place.
    """

    def __init__(self, activations: Tensor, pool: Pool, kind: Kind) -> None:
        self.concept = activations.sub_(pool.mean)
        self.pool = pool
        self.kind = kind
        self.n = len(activations)
        self.total = len(activations) + len(pool.values)

    @cached_property
    def gram(self) -> Tensor:
        """The inner products of all pairs of examples, (total, total)."""
        top = self.project(self.concept)
        bottom = torch.cat([top[:, self.n :].T, self.pool.gram], dim=1)
        return torch.cat([top, bottom]).double()

    def project(self, vectors: Tensor) -> Tensor:
        """The inner products of (vectors, values) with every example: (vectors, total)."""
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
        from_concept = weights[:, : self.n] @ self.concept
        vectors = torch.addmm(from_concept, weights[:, self.n :], self.pool.values)  # a + b @ c
        return vectors.div_(vectors.norm(dim=1, keepdim=True).clamp(min=1e-30))

    def accuracy(self, groups: np.ndarray, rng: np.random.Generator) -> float:
        """Balanced accuracy on examples whose groups a CAV was not fitted on, over three folds.

        `groups` is (total,). With fewer than three groups on a side, the accuracy is NaN.
        """
        is_concept = np.arange(self.total) < self.n
        concept_groups = rng.permutation(np.unique(groups[is_concept]))
        pool_groups = rng.permutation(np.setdiff1d(groups, concept_groups))
        if min(len(concept_groups), len(pool_groups)) < FOLDS:
            return np.nan
        fold_of = {}
        for side in (concept_groups, pool_groups):
            for i, group in enumerate(side):
                fold_of[group] = i % FOLDS
        fold = np.array([fold_of[group] for group in groups])

        pairs = []  # for each fold, two sets of equal size from the other folds
        for f in range(FOLDS):
            present = rng.permutation(np.flatnonzero((fold != f) & is_concept))
            absent = rng.permutation(np.flatnonzero((fold != f) & ~is_concept))
            size = min(len(present), len(absent))
            pairs.append((present[:size], absent[:size]))
        along = self.project(self.fit(pairs)).numpy()  # (folds, total)
        threshold = np.array([along[f, np.concatenate(pairs[f])].mean() for f in range(FOLDS)])
        predicted = along[fold, np.arange(self.total)] > threshold[fold]
        return float(predicted[is_concept].mean() + 1 - predicted[~is_concept].mean()) / 2


def centred(gram: Tensor) -> Tensor:
    """The Gram matrix that the examples would have if their mean were taken out."""
    return gram - gram.mean(dim=0) - gram.mean(dim=1, keepdim=True) + gram.mean()


def ridge_factor(gram: Tensor) -> tuple[Tensor, float]:
    """Cholesky factor of a centred Gram matrix plus the ridge penalty, and that penalty.

    The penalty is an example's mean squared distance from the mean, so units do not matter.
    """
    penalty = float(gram.diagonal().mean().clamp(min=1e-30))
    identity = torch.eye(len(gram), dtype=gram.dtype)
    return torch.linalg.cholesky(gram + penalty * identity), penalty
