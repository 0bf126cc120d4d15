"""Is a concept's sensitivity more than a random set of examples would show?"""

import math
import warnings

import numpy as np
import torch
from scipy import stats
from torch import Tensor

from radarxai.concepts.cav import Contrast, centred, ridge_factor

MIN_GROUPS = 5  # on each side


def permutation_test(
    contrast: Contrast,
    gradients: Tensor,
    groups: np.ndarray,
    *,
    permutations: int,
    smallest: float,
    rng: np.random.Generator,
    unit: bool = True,
) -> np.ndarray:
    """A two-sided p-value for each mean gradient of (targets, values).

    The statistic is the mean sensitivity along the CAV of the concept against the pool: the `unit`
    one, or else the one that the fit gives, which is longer where the sets differ more. That one
    counts each group once and is divided by its standard error, so groups may differ in size.
    We deal the word "concept" to as many groups at random, and count how often it is as large.
    The p-values are NaN if the groups are too few to give one as small as `smallest`.
    """
    is_concept = np.arange(contrast.total) < contrast.n
    apart = is_concept | ~np.isin(groups, groups[is_concept])  # no group may lie on both sides
    used, group = (
        torch.tensor(apart),
        torch.tensor(np.unique(groups[apart], return_inverse=True)[1]),
    )
    total, mine = int(group.max()) + 1, group[: contrast.n].unique()
    if min(len(mine), total - len(mine)) < MIN_GROUPS or math.comb(total, len(mine)) < 2 / smallest:
        return np.full(len(gradients), np.nan)

    # For 0/1 labels y, the CAV w has gradient . w = along @ y and |w|^2 = y @ length @ y.
    length = centred(contrast.gram[used][:, used])
    along = contrast.project(gradients)[:, used].double()
    along -= along.mean(dim=1, keepdim=True)
    if contrast.kind == "linear":
        factor, penalty = ridge_factor(length)
        inverse = torch.cholesky_inverse(factor) * penalty
        along, length = along @ inverse, centred(inverse - inverse @ inverse)

    def by_group(values: Tensor) -> Tensor:
        return values.new_zeros(total, values.shape[1]).index_add_(0, group, values)

    draws = torch.from_numpy(rng.random((permutations, total), np.float32))
    chosen = torch.cat([mine[None], draws.topk(len(mine), sorted=False).indices])
    y = torch.zeros(permutations + 1, total).scatter_(1, chosen, 1.0)  # row 0 is the truth
    if unit:
        squared = ((y @ by_group(by_group(length).T).float()) * y).sum(dim=1, keepdim=True)
        statistic = (y @ by_group(along.T).float()).abs() / squared.clamp(min=1e-30).sqrt()
    else:
        statistic = _welch(y.double(), by_group(along.T) / group.bincount()[:, None]).abs()
    return (statistic >= statistic[0] * (1 - 1e-4)).double().mean(dim=0).numpy()


def _welch(y: Tensor, values: Tensor) -> Tensor:
    """The difference of the two sides' means over its standard error, for each row of labels."""
    means, variances = [], []
    for side in (y, 1 - y):
        n = side[0].sum()
        means.append(side @ values / n)
        variances.append((side @ values**2 / n - means[-1] ** 2) / (n - 1))
    return (means[0] - means[1]) / (variances[0] + variances[1]).clamp(min=1e-300).sqrt()


def paper_t_test(scores: np.ndarray, random_scores: np.ndarray) -> float:
    """Kim et al.'s two-sided test of a concept's scores against those of random CAVs.

    It takes the runs to be independent, but all share the concept's examples.
    """
    if np.ptp(scores) == np.ptp(random_scores) == 0:
        return float(scores[0] == random_scores[0])
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of equal scores
        return float(stats.ttest_ind(scores, random_scores).pvalue)


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's adjusted p-values, which bound the chance of even one false finding. NaN stays."""
    order, adjusted = np.argsort(p)[: np.isfinite(p).sum()], np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted
