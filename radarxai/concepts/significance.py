"""Is a concept's sensitivity more than a random set of examples would show?"""

import math
import warnings
from typing import Literal

import numpy as np
import pandas as pd
import torch
from scipy import stats
from torch import Tensor

from radarxai.concepts.cav import Contrast, centred, ridge_factor

Statistic = Literal["direction", "strength", "shift"]
MIN_GROUPS = 5  # on each side


def permutation_test(
    contrast: Contrast,
    gradients: Tensor,
    groups: np.ndarray,
    *,
    permutations: int,
    smallest: float,
    rng: np.random.Generator,
    statistic: Statistic = "direction",
) -> np.ndarray:
    """A two-sided p-value for each target: how often random groups do as well as the concept.

    Each permutation labels as many groups "concept" as the concept has, chosen at random. The
    statistic is the mean sensitivity along the CAV of those groups against the others.

    Parameters
    ----------
    contrast : Contrast
        The concept's activations and the pool's.
    gradients : tensor of shape (targets, values)
        Each target's mean gradient.
    groups : array of shape (contrast.total,)
        The group of each example. Pool examples in one of the concept's groups are left out.
    permutations : int
        The number of random labellings.
    smallest : float
        The p-values are NaN if the groups are too few to give one as small as this.
    rng : numpy.random.Generator
        Draws the labellings.
    statistic : "direction", "strength" or "shift"
        Use the unit CAV; or the one that the fit gives, which is longer where the sets differ more;
        or the plain difference of the two means, whatever the CAV. The last two count each group
        once and are divided by their standard error, so groups may differ in size.

    Returns
    -------
    array of shape (targets,)
    """
    apart = _apart(groups, contrast.n)
    _, renumbered = np.unique(groups[apart], return_inverse=True)
    used = torch.tensor(apart)
    group = torch.tensor(renumbered)
    total = int(group.max()) + 1
    concept_groups = group[: contrast.n].unique()
    count = len(concept_groups)
    if min(count, total - count) < MIN_GROUPS or math.comb(total, count) < 2 / smallest:
        return np.full(len(gradients), np.nan)

    # For 0/1 labels y, the CAV w has gradient . w = along @ y and |w|^2 = y @ length @ y.
    length = centred(contrast.gram[used][:, used])
    along = contrast.project(gradients)[:, used].double()
    along -= along.mean(dim=1, keepdim=True)
    if contrast.kind == "linear" and statistic != "shift":
        factor, penalty = ridge_factor(length)
        inverse = torch.cholesky_inverse(factor) * penalty
        along = along @ inverse
        length = centred(inverse - inverse @ inverse)

    def by_group(values: Tensor) -> Tensor:
        """Add up the rows of each group: (examples, columns) -> (groups, columns)."""
        return values.new_zeros(total, values.shape[1]).index_add_(0, group, values)

    draws = torch.from_numpy(rng.random((permutations, total), np.float32))
    chosen = torch.cat([concept_groups[None], draws.topk(count, sorted=False).indices])
    y = torch.zeros(permutations + 1, total).scatter_(1, chosen, 1.0)  # row 0 is the truth
    if statistic == "direction":
        squared = ((y @ by_group(by_group(length).T).float()) * y).sum(dim=1, keepdim=True)
        values = (y @ by_group(along.T).float()).abs() / squared.clamp(min=1e-30).sqrt()
    else:
        values = _welch(y.double(), by_group(along.T) / group.bincount()[:, None]).abs()
    as_large = values >= values[0] * (1 - 1e-4)  # a tie counts, whatever the rounding
    return as_large.double().mean(dim=0).numpy()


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


def _welch(y: Tensor, values: Tensor) -> Tensor:
    """The difference of the two sides' means over its standard error, for each row of labels."""
    means = []
    variances = []
    for side in (y, 1 - y):
        n = side[0].sum()
        mean = side @ values / n
        means.append(mean)
        variances.append((side @ values**2 / n - mean**2) / (n - 1))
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
