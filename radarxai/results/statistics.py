"""Intervals that count both the luck of training and the luck of the test set."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

MIN_GROUPS = 5  # a bootstrap over fewer says next to nothing


class Estimate(NamedTuple):
    """A `value` with its 95% interval, from `low` to `high`.

    Examples
    --------
    >>> print(Estimate(0.75, 0.5, 1.0).less(0.5))
    0.250 (95% interval 0.000 to 0.500)
    """

    value: float
    low: float
    high: float

    def less(self, amount: float) -> "Estimate":
        """The same, less a constant."""
        return Estimate(*(part - amount for part in self))

    def __str__(self) -> str:
        span = f"95% interval {self.low:z.3f} to {self.high:z.3f}"
        text = (
            f"{self.value:z.3f} ({'too few data for an interval' if np.isnan(self.low) else span})"
        )
        return text.replace("-", "−")


def mean(values: np.ndarray, groups: np.ndarray | None = None) -> Estimate:
    """The mean of (seeds, recordings), such as the paired differences of two formats."""
    value, variance, quantile = _moments(values, groups)
    margin = quantile * np.sqrt(variance)
    return Estimate(value, float(value - margin), float(value + margin))


def over_runs(values: ArrayLike, least: float = -np.inf, most: float = np.inf) -> Estimate:
    """The mean of independent runs, with Student's interval cut to the possible values.

    Parameters
    ----------
    values : array of shape (runs,)
        If one is NaN, or there is only one, the result is NaN.
    least, most : float
        The range that the mean can lie in.

    Examples
    --------
    >>> print(over_runs([0.8, 0.9, 1.0], most=1))
    0.900 (95% interval 0.652 to 1.000)
    """
    values = np.asarray(values, float)
    if len(values) < 2:
        return Estimate(np.nan, np.nan, np.nan)
    margin = stats.t.ppf(0.975, len(values) - 1) * values.std(ddof=1) / np.sqrt(len(values))
    return Estimate(*np.clip(values.mean() + np.array([0, -margin, margin]), least, most).tolist())


def proportion(hits: np.ndarray, groups: np.ndarray | None = None) -> Estimate:
    """A share, such as an accuracy. Its interval counts the luck of the seeds and the recordings.

    Parameters
    ----------
    hits : bool array of shape (seeds, recordings)
        Which recordings each seed's network gets right.
    groups : array of shape (recordings,), optional
        The person or series of each recording, if the interval is to speak of new ones.

    Examples
    --------
    >>> print(proportion(np.arange(438)[None] < 403))
    0.920 (95% interval 0.891 to 0.942)
    """
    p, variance, quantile = _moments(hits, groups)
    units = hits.shape[1] if groups is None else len(set(groups))
    worth = p * (1 - p) / variance if 0 < p < 1 else units  # in independent recordings
    return wilson(p, worth, quantile)


def gain(better: np.ndarray, worse: np.ndarray, groups: np.ndarray | None = None) -> Estimate:
    """The paired difference between two methods on one test set.

    Parameters
    ----------
    better, worse : array of shape (seeds, recordings)
        Each method's right answers, or any other result for each recording.
    groups : array of shape (recordings,), optional
        As for `proportion`.

    Examples
    --------
    >>> recording = np.arange(438)[None]
    >>> print(gain(recording < 411, recording < 403))
    0.018 (95% interval 0.006 to 0.031)
    """
    difference = mean(better.astype(float) - worse, groups)
    if better.dtype == worse.dtype == bool:  # two shares differ by 1 at most
        return Estimate(*np.clip(difference, -1, 1).tolist())
    return difference


def balanced(hits: np.ndarray, side: np.ndarray) -> Estimate:
    """The mean of the accuracies where `side` is true and where it is false."""
    a = proportion(hits[:, side])
    b = proportion(hits[:, ~side])
    value = (a.value + b.value) / 2  # the two margins are added in squares, on each side
    below = np.hypot(a.value - a.low, b.value - b.low)
    above = np.hypot(a.high - a.value, b.high - b.value)
    return Estimate(value, float(value - below / 2), float(value + above / 2))


def wilson(p: float, n: float, z: float = 1.959964) -> Estimate:
    """Wilson's interval for a share p of n independent trials.

    Examples
    --------
    >>> print(wilson(0.5, 100))
    0.500 (95% interval 0.404 to 0.596)
    """
    centre = (p + z**2 / (2 * n)) / (1 + z**2 / n)
    margin = z * np.sqrt(p * (1 - p) / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
    low, high = np.clip([centre - margin, centre + margin], [0, p], [p, 1])
    return Estimate(float(p), float(low), float(high))


def bootstrap(
    statistic: Callable[[np.ndarray], np.ndarray], groups: np.ndarray, times: int = 1000
) -> Estimate:
    """Draw whole groups with replacement. With too few groups, the interval is NaN.

    `statistic` maps weights, (resamples, items), to a value for each resample. An item's weight
    is the number of times that its group was drawn. `groups` is (items,).

    Examples
    --------
    >>> x = np.arange(10)
    >>> bootstrap(lambda weights: weights @ x / weights.sum(axis=1), groups=x // 2).value
    4.5
    """
    group = np.unique(groups, return_inverse=True)[1]
    m = int(group.max()) + 1
    counts = np.random.default_rng(0).multinomial(m, np.full(m, 1 / m), times)
    with np.errstate(invalid="ignore", divide="ignore"):  # a resample may lack a class
        value, *others = statistic(np.vstack([np.ones(m), counts])[:, group])
    if m < MIN_GROUPS or np.isnan(value):
        return Estimate(float(value), np.nan, np.nan)
    low, high = np.nanpercentile(others, [2.5, 97.5])
    return Estimate(float(value), float(min(low, value)), float(max(high, value)))


def rank_agreement(hits: np.ndarray, published: ArrayLike, times: int = 1000) -> Estimate:
    """Spearman's correlation of our accuracies with published ones: 1 if their order is the same.

    The interval draws both the seeds and the recordings with replacement.

    Parameters
    ----------
    hits : bool array of shape (methods, seeds, recordings)
        Which recordings each method's networks get right.
    published : array of shape (methods,)
        The published accuracy of each method.
    times : int
        The number of draws.

    Examples
    --------
    >>> hits = np.arange(100) < np.array([20, 90, 60])[:, None, None]
    >>> rank_agreement(hits, [0.1, 0.8, 0.9]).value
    0.5
    """
    rng = np.random.default_rng(0)
    seeds, recordings = (  # how often each is drawn; the first row takes each once
        np.vstack([np.ones(n), rng.multinomial(n, np.full(n, 1 / n), times)])
        for n in hits.shape[1:]
    )
    right = np.einsum("msr,ts,tr->tm", hits.astype(float), seeds, recordings, optimize=True)
    ours = stats.rankdata(right, axis=1) - (len(hits) + 1) / 2
    theirs = stats.rankdata(published) - (len(hits) + 1) / 2
    spread = np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs)
    value, *others = ours @ theirs / np.maximum(spread, 1e-12)  # all ties count as no agreement
    low, high = np.percentile(others, [2.5, 97.5])
    return Estimate(round(float(value), 12), float(min(low, value)), float(max(high, value)))


def mcnemar(won: int, lost: int) -> float:
    """The exact two-sided p-value for recordings that only one of two classifiers gets right.

    Examples
    --------
    >>> mcnemar(won=8, lost=0) == 2 / 2**8
    True
    """
    return float(stats.binomtest(won, won + lost).pvalue) if won + lost else 1.0


def tabulate(cells: Mapping[tuple[str, str], Estimate | None]) -> pd.DataFrame:
    """Estimates by (row, column) as a long table. None stands for what the data cannot test.

    Examples
    --------
    >>> tabulate({("Real", "clean"): Estimate(0.8, 0.7, 0.9)})
        row column  ours  low  high
    0  Real  clean   0.8  0.7   0.9
    """
    rows = [(*at, *(estimate or [np.nan] * 3)) for at, estimate in cells.items()]
    return pd.DataFrame(rows, columns=["row", "column", "ours", "low", "high"])


def _moments(values: np.ndarray, groups: np.ndarray | None) -> tuple[float, float, float]:
    """The mean, its variance, and the t quantile for that variance.

    Seeds and test units (recordings, or whole groups) are two crossed random effects. The spread
    of the units' means and that of the seeds' means both hold the residual, so it is taken out of
    the second. The degrees of freedom are Satterthwaite's. One seed shows no luck of training.
    """
    k, n = values.shape
    unit = np.arange(n) if groups is None else np.unique(groups, return_inverse=True)[1]
    m = int(unit.max()) + 1
    value = float(np.mean(values))
    if m < 2:  # one unit says nothing about the next
        return value, 1.0, float(stats.norm.ppf(0.975))
    cells = np.array([np.bincount(unit, row - value) for row in values]) * m / n  # (k, m)
    by_unit = cells.mean(axis=0)
    by_seed = cells.mean(axis=1)
    units = by_unit.var(ddof=1) / m
    if units < 1e-12:  # the next recording could still differ from all of these
        units = 1 / n**2
    if k == 1:
        return value, float(units), float(stats.t.ppf(0.975, m - 1))
    residual = np.sum((cells - by_unit - by_seed[:, None]) ** 2) / ((k - 1) * (m - 1) * k * m)
    seeds = by_seed.var(ddof=1) / k
    variance = units + max(seeds - residual, 0)
    freedom = variance**2 / (units**2 / (m - 1) + (seeds > residual) * seeds**2 / (k - 1))
    return value, float(variance), float(stats.t.ppf(0.975, max(freedom, 1)))
