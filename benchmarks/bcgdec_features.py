"""BCG-DEC on a pretrained ResNet's features, beside k-means. It needs the `pretrained` extra.

python benchmarks/bcgdec_features.py
"""

import numpy as np
import pandas as pd
import torch
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score
from torch.nn.functional import interpolate

from benchmarks import zebras
from radarxai.concepts import BCGDEC
from radarxai.concepts.features import encoded


def compare(pictures: torch.Tensor, classes: np.ndarray) -> pd.Series:
    """Each way's adjusted Rand index, as the mean of three seeds."""
    features = encoded(zebras.resnet().resnet, zebras.standardised(pictures), "cpu")
    k = len(set(classes))
    rows = []
    for seed in range(3):
        as_row = BCGDEC(k, seed=seed).fit(features[:, None]).history_.labels
        as_vector = BCGDEC(k, seed=seed).fit(features).history_.labels
        ways = {
            "k-means": KMeans(k, n_init=20, random_state=seed).fit_predict(features),
            "convolutional autoencoder, before tuning": as_row[0],
            "convolutional autoencoder, tuned": as_row[-1],
            "principal components, before tuning": as_vector[0],
            "principal components, tuned": as_vector[-1],
        }
        rows.append({way: adjusted_rand_score(classes, found) for way, found in ways.items()})
    return pd.DataFrame(rows).mean()


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    kinds = [zebras.stripes(60, rng), *(zebras.photographs(60, rng, only=k) for k in (0, 1))]
    kinds += [zebras.animals(60, rng, striped=striped) for striped in (True, False)]
    digits = load_digits()
    grey = torch.tensor(digits.images[:600, None] * 255 / 16).float()
    scores = {
        "five kinds of picture": compare(torch.cat(kinds), np.repeat(range(5), 60)),
        "digits": compare(interpolate(grey, 64, mode="bilinear"), digits.target[:600]),
    }
    print(pd.DataFrame(scores).round(2))
