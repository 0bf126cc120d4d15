"""Is a concept's sensitivity more than a random set of examples would show?"""

import math
import warnings
from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
import torch
from scipy import stats
from torch import Tensor

from radarxai.concepts.cav import Contrast

Statistic = Literal["margin", "shift", "direction", "strength"]
MIN_GROUPS = 5  # on each side
MARGIN = 0.5  # of a shift, in standard deviations of the pool
CELLS = 2**20  # permutations times groups that are tried at once


def permutation_test(
    contrast: Contrast,
    along: Tensor,
    groups: np.ndarray,
    *,
    permutations: int,
    smallest: float,
    rng: np.random.Generator,
    statistic: Statistic = "margin",
) -> np.ndarray:
    """A two-sided p-value for each target: how often random groups do as well as the concept.

    Each permutation labels as many groups "concept" as the concept has, chosen at random, and
    measures how far those groups differ from the others along the gradient.

    Parameters
    ----------
    contrast : Contrast
        The concept's activations and the pool's.
    along : tensor of shape (targets, contrast.total)
        Each example's inner product with each target's mean gradient.
    groups : array of shape (contrast.total,)
        The group of each example. Pool examples in one of the concept's groups are left out.
    permutations : int
        The number of random labellings.
    smallest : float
        The p-values are NaN if the groups are too few to give one as small as this.
    rng : numpy.random.Generator
        Draws the labellings.
    statistic : "margin", "shift", "direction" or "strength"
        "shift" is the difference of the two means. "margin" is what is left of that beyond half a
        standard deviation of the pool. "direction" is the sensitivity along the unit CAV, and
        "strength" along the CAV as it is fitted. All but "direction" count each group once, and are
        divided by their standard error.

    Returns
    -------
    array of shape (targets,)
    """
    apart = _apart(groups, contrast.n)
    _, renumbered = np.unique(groups[apart], return_inverse=True)
    group = torch.tensor(renumbered)
    total = int(group.max()) + 1
    concept_groups = group[: contrast.n].unique()
    count = len(concept_groups)
    if min(count, total - count) < MIN_GROUPS or math.comb(total, count) < 2 / smallest:
        return np.full(len(along), np.nan)

    along = along.T[apart].double()  # (examples, targets)
    along -= along.mean(dim=0)
    if statistic in ("direction", "strength"):
        rows = contrast.centred(torch.from_numpy(np.flatnonzero(apart)))
        along = contrast.weigh(rows, along)  # for labels y, the CAV's sensitivity is y @ along
    sums = _by_group(along, group)
    means = sums / group.bincount()[:, None]
    truth = torch.zeros(1, total).index_fill_(1, concept_groups, 1)
    if statistic == "margin":
        inside = truth[0].bool()
        gap = means[inside].mean(dim=0) - means[~inside].mean(dim=0)
        limit = MARGIN * along[contrast.n :].std(dim=0)
        means[inside] -= gap.clamp(-limit, limit)

    if statistic == "direction":
        measure = _along_unit_cav(contrast, rows, group, sums)
    else:
        measure = partial(_welch, values=means)
    observed = measure(truth).abs() * (1 - 1e-4) - 1e-9  # a tie counts, whatever the rounding
    as_large = torch.ones(along.shape[1])  # the truth counts as one
    step = max(CELLS // total, 1)
    for start in range(0, permutations, step):
        draws = rng.random((min(step, permutations - start), total), np.float32)
        chosen = torch.from_numpy(draws.argpartition(-count)[:, -count:])
        y = torch.zeros(draws.shape).scatter_(1, chosen, 1.0)
        as_large += (measure(y).abs() >= observed).sum(dim=0)
    return as_large.double().numpy() / (permutations + 1)


def shift(along: np.ndarray, groups: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """How far a concept's examples lie beyond the pool's along a direction, and the standard error.

    `along` is (directions, examples), and its first `n` examples are the concept's. Each of the
    `groups`, (examples,), counts once. The unit is the standard deviation of the pool's examples.

    Examples
    --------
    >>> along = np.array([[3.0, 4.0, 5.0, -1.0, 0.0, 1.0]])
    >>> np.round(shift(along, np.arange(6), n=3), 3).tolist()
    [[4.0], [0.816]]
    """
    table = pd.DataFrame(along.T, index=groups)[_apart(groups, n)]
    concept = table.iloc[:n].groupby(level=0).mean()
    pool = table.iloc[n:].groupby(level=0).mean()
    unit = table.iloc[n:].std().replace(0, np.nan)
    difference = concept.mean() - pool.mean()
    error = np.hypot(concept.sem(), pool.sem())
    return (difference / unit).to_numpy(), (error / unit).to_numpy()


def _apart(groups: np.ndarray, n: int) -> np.ndarray:
    """The first `n` examples, and those of the others that share no group with them."""
    return (np.arange(len(groups)) < n) | ~np.isin(groups, groups[:n])


def _by_group(values: Tensor, group: Tensor) -> Tensor:
    """Add up the rows of each group: (examples, columns) -> (groups, columns)."""
    return values.new_zeros(int(group.max()) + 1, values.shape[1]).index_add_(0, group, values)


def _along_unit_cav(
    contrast: Contrast, rows: Tensor, group: Tensor, sums: Tensor
) -> Callable[[Tensor], Tensor]:
    """From labels y, (labellings, groups), to the mean sensitivities along their unit CAVs."""
    left = right = _by_group(contrast.weigh(rows, rows), group).float()
    if not contrast.narrow:
        each_label = torch.eye(len(rows)).double() - 1 / len(rows)
        right = _by_group(contrast.weigh(rows, each_label), group).float()

    def measure(y: Tensor) -> Tensor:
        squared_length = ((y @ left) * (y @ right)).sum(dim=1, keepdim=True)
        return y @ sums.float() / squared_length.clamp(min=1e-30).sqrt()

    return measure


def _welch(y: Tensor, values: Tensor) -> Tensor:
    """The difference of the two sides' means over its standard error, for each row of labels."""
    both = torch.cat([values, values**2], dim=1)
    inside = y.double() @ both
    count = float(y[0].sum())
    means = []
    variances = []
    for sums, n in [(inside, count), (both.sum(dim=0) - inside, len(values) - count)]:
        mean, mean_square = (sums / n).chunk(2, dim=1)
        means.append(mean)
        variances.append((mean_square - mean**2) / (n - 1))
    return (means[0] - means[1]) / (variances[0] + variances[1]).clamp(min=1e-300).sqrt()


def paper_t_test(scores: np.ndarray, random_scores: np.ndarray) -> float:
    """Kim et al.'s two-sided test of a concept's scores, (runs,), against those of random CAVs.

    It takes the runs to be independent, but all share the concept's examples.
    """
    if np.ptp(scores) == np.ptp(random_scores) == 0:
        return float(scores[0] == random_scores[0])
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of equal scores
        return float(stats.ttest_ind(scores, random_scores).pvalue)


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's adjusted p-values, which bound the chance of even one false finding.

    `p` and the result are (tests,). A NaN stays, and does not count as a test.
    """
    tests = np.isfinite(p).sum()
    order = np.argsort(p)[:tests]  # NaN sorts last
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(tests, 0, -1)).clip(max=1)
    return adjusted
