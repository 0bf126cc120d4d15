"""The checks of the chapters on concepts."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy.special import softmax
from scipy.stats import entropy, linregress

from radarxai.coursework.parts import Part

_rng = np.random.default_rng(0)
_antennas = _rng.normal(size=(3, 8)) + 1j * _rng.normal(size=(3, 8))
_row = np.fft.fftshift(np.fft.fft(_antennas, 128), axes=1)
_layer = _rng.normal(size=(3, 40, 5)) + np.array([0.3, 0.8, 0])[:, None, None]
_range_m = pd.Series(_rng.uniform(3, 25, 50), index=range(7, 57))
_codes = 300 * np.eye(9) + _rng.normal(size=(9, 9))  # all far apart, and yet several count
_q = _rng.dirichlet([3, 1, 1], 10)
_clusters = np.repeat([0, 1, 2, 3], [2, 20, 10, 8])
_classes = np.r_[0, 0, _rng.integers(3, size=38)]


def _along(gradients: Any, concept: Any, random: Any) -> np.ndarray:
    return gradients @ (concept.mean(axis=0) - random.mean(axis=0))


def _slope(x: Any, y: Any) -> float:
    return linregress(x, y).slope


def _shares(values: Any, axis: int) -> np.ndarray:
    return values / values.sum(axis=axis, keepdims=True)


def _entropy(clusters: Any, classes: Any, base: float = np.e, weighted: bool = True) -> float:
    counts = np.histogram2d(clusters, classes, [clusters.max() + 1, classes.max() + 1])[0]
    weights = counts.sum(axis=1) if weighted else None
    return np.average(entropy(counts, base=base, axis=1), weights=weights)


def _centroid(z: Any, sigma: float, left_out: int = 1) -> np.ndarray:
    distance = np.linalg.norm(z[:, None] - z, axis=2).sum(axis=1) / (len(z) - left_out)
    return softmax(-((distance / sigma) ** 2) / 2) @ z


IN_THE_SINE = "The 128 columns divide the sine evenly, and not the 180 degrees."
NATS = "The logarithm has the wrong base: the book's entropies are in nats."

CHECKS = {
    "maps-width": [
        Part("ahead_deg", 17.2, {"That is in radians.": 0.3003, IN_THE_SINE: 26.8}, tolerance=0.02),
        Part(
            "aside_deg",
            22.6,
            {IN_THE_SINE: 26.8, "Equal steps in the sine are not equal angles.": 17.2},
            tolerance=0.03,
        ),
    ],
    "maps-columns": [
        Part(
            "all_columns",
            lambda kept: np.fft.fft(np.fft.ifft(kept), 128),
            {
                "Its halves are swapped. Shift before and after, or not at all.": lambda kept: (
                    np.fft.fft(np.fft.ifft(np.fft.ifftshift(kept, axes=1)), 128)
                )
            },
            [(_row[:, ::8],), (_row[:2, 4::8],)],
        )
    ],
    "maps-blind": [
        Part("blind_speed", 0.2535, {"The wave travels there and back.": 0.507}, tolerance=0.02)
    ],
    "detector-tolerance": [
        Part(
            "pedestrian_deg",
            1.860,
            {"That is in radians.": 0.03246, "It takes the natural logarithm to undo exp.": 1.226},
            tolerance=0.03,
        )
    ],
    "tcav-means": [
        Part(
            "means_score",
            lambda *sets: np.mean(_along(*sets) > 0),
            {
                "The CAV points the wrong way.": lambda *sets: np.mean(_along(*sets) < 0),
                "The score counts signs, and does not average sizes.": lambda *sets: _along(
                    *sets
                ).mean(),
            },
            [tuple(_layer), (_layer[0, :25], _layer[2, :9], _layer[1])],
        )
    ],
    "basic-compensate": [
        Part(
            "falloff",
            lambda r, brightness: _slope(np.log(r), np.log(brightness)),
            {
                "Brightness depends on range, and not the other way round.": lambda r, b: _slope(
                    np.log(b), np.log(r)
                ),
                "A power law is straight only if both axes are logarithmic.": lambda r, b: _slope(
                    r, np.log(b)
                ),
            },
            [(_range_m, _rng.lognormal(0, 0.3, 50) / _range_m**power) for power in (1.5, 2.5)],
        )
    ],
    "basic-tcav-many": [
        Part(
            "shuffles", 2879.5, {"That is enough for one score. There are 144.": 19}, tolerance=2e-4
        ),
        Part(
            "bursts", 8, {"A permutation and its mirror image give the same two-sided result.": 7}
        ),
    ],
    "autoencoder-loud": [
        Part(
            "near_share",
            0.568,
            {
                "That weighs each echo by its height, and the loss squares it.": 0.327,
                "That counts objects.": 0.136,
            },
            tolerance=0.02,
        )
    ],
    "centroids-underflow": [
        Part(
            "safe_centroid",
            _centroid,
            {"That is the plain mean.": lambda z, _: z.mean(axis=0)},
            [(_codes, 10.0), (_codes[:5] / 100 + _layer[0, :5, :1], 2.0)],
            also=[partial(_centroid, left_out=0)],  # a mean that counts the point's own distance
        )
    ],
    "clustering-batch": [
        Part(
            "sharpened",
            lambda q: _shares(q * _shares(q, 0), 1),
            {
                "P is normalised over the wrong axis: each map's row must add up to 1.": lambda q: (
                    _shares(q**2, 0)
                ),
                "The clusters' totals are missing, or are summed over the wrong axis.": lambda q: (
                    _shares(q**2, 1)
                ),
                "The rows do not add up to 1 yet.": lambda q: q * _shares(q, 0),
            },
            [(_q,), (_rng.dirichlet([1, 2, 3, 4, 5], 5),)],
        )
    ],
    "entropy-many": [
        Part(
            "mixed",
            _entropy,
            {
                NATS: partial(_entropy, base=2),
                f"{NATS} Yours is to base 10.": partial(_entropy, base=10),
                "A large cluster should count for more than a small one.": partial(
                    _entropy, weighted=False
                ),
                "That is how far each class is spread over the clusters.": lambda a, b: _entropy(
                    b, a
                ),
            },
            [(_clusters, _classes), (np.minimum(np.arange(40) % 7, 3), _classes)],
        )
    ],
    "entropy-threshold": [Part("purity", 0.911, {NATS: 0.9468}, tolerance=0.005)],
    "ablation-luck": [
        Part(
            "ahead", 0.371, {"A tie is not a lead.": 0.629, "Ties are common.": 0.5}, tolerance=0.02
        )
    ],
    "trust-slope": [
        Part(
            "slope_and_bend",
            lambda up, down: np.array([up - down, up + down]) / 2,
            {"Each of the two is half of that.": lambda up, down: [up - down, up + down]},
            [(-2.0, -0.5), (1.5, -3.0)],
        )
    ],
    "own-output": [
        Part(
            "margin",
            lambda logits, target, _: (
                logits[:, target] - logits[:, np.arange(logits.shape[1]) != target].mean(axis=1)
            ),
            {
                "The target is not one of its own rivals.": lambda logits, target, _: (
                    logits[:, target] - logits.mean(axis=1)
                )
            },
            [(torch.tensor(_layer[0, :, :k], requires_grad=True), k - 2, None) for k in (3, 5)],
        )
    ],
}
