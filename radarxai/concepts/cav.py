"""Concept activation vectors, each as a weighted sum of examples' activations.

In that form a fit needs only the examples' inner products, their Gram matrix. It is then as cheap
for a layer of half a million values as for one of ten, and all runs share it. Where a layer has
fewer values than there are examples, the activations themselves are smaller, and are used instead.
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
        for start in range(0, n, 128):  # it is symmetric, so about half is enough
            stop = start + 128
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
        self.narrow = len(pool.mean) < self.total

    @cached_property
    def rows(self) -> Tensor:
        """A row for each example: its activations if `narrow`, and else its inner products."""
        if self.narrow:
            return torch.cat([self.concept, self.pool.values])
        top = self.project(self.concept)
        bottom = torch.cat([top[:, self.n :].T, self.pool.gram], dim=1)
        return torch.cat([top, bottom])

    def project(self, vectors: Tensor) -> Tensor:
        """The inner products of (vectors, values) with every example: (vectors, total)."""
        return torch.cat([self.concept @ vectors.T, self.pool.values @ vectors.T]).T

    def centred(self, index: Tensor) -> Tensor:
        """The `rows` that these examples would have by themselves, with their mean taken out."""
        rows = self.rows[index] if self.narrow else self.rows[index[:, None], index]
        rows = rows.double()
        rows -= rows.mean(dim=0)
        return rows if self.narrow else rows.sub_(rows.mean(dim=1, keepdim=True))

    def weigh(self, rows: Tensor, labels: Tensor) -> Tensor:
        """The weight of each example in the CAV, for centred `rows` and (examples, labellings).

        Centred labels alone give the difference of the two means. A ridge classifier weighs each
        example by what is left of its label after the fit. Its penalty is an example's mean squared
        distance from the mean, so units do not matter.
        """
        if self.kind == "means":
            return labels
        square = rows.T @ rows if self.narrow else rows.clone()
        penalty = max(float(square.trace()) / len(rows), 1e-30)
        square.diagonal().add_(penalty)
        factor = torch.linalg.cholesky(square)
        if self.narrow:
            return labels - rows @ torch.cholesky_solve(rows.T @ labels, factor)
        return penalty * torch.cholesky_solve(labels, factor)

    def fit(self, pairs: list[tuple[np.ndarray, np.ndarray]]) -> Tensor:
        """A unit CAV for each (with, without) pair of example numbers: (pairs, values)."""
        vectors = self._summed(self._weights(pairs))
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
        weights = self._weights(pairs)
        if self.kind == "linear" and not self.narrow:  # the inner products are at hand
            along = (weights @ self.rows).numpy()  # (folds, total)
        else:
            along = self.project(self._summed(weights)).numpy()
        threshold = np.array([along[f, np.concatenate(pairs[f])].mean() for f in range(FOLDS)])
        predicted = along[fold, np.arange(self.total)] > threshold[fold]
        return float(predicted[is_concept].mean() + 1 - predicted[~is_concept].mean()) / 2

    def _weights(self, pairs: list[tuple[np.ndarray, np.ndarray]]) -> Tensor:
        """The weight of each example in each pair's CAV: (pairs, total)."""
        weights = torch.zeros(len(pairs), self.total)
        for row, (present, absent) in zip(weights, pairs, strict=True):
            index = torch.from_numpy(np.concatenate([present, absent]))
            y = (torch.arange(len(index)) < len(present)).double()[:, None]
            y -= y.mean()
            if self.kind == "linear":
                y = self.weigh(self.centred(index), y)
            row[index] = (y / y.abs().max()).float().ravel()
        return weights

    def _summed(self, weights: Tensor) -> Tensor:
        of_pool = weights[:, self.n :]
        if of_pool.count_nonzero() < 4 * of_pool.shape[1]:  # a run uses few of the pool
            of_pool = of_pool.to_sparse()
        return (weights[:, : self.n] @ self.concept).add_(of_pool @ self.pool.values)
