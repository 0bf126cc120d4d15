"""Relative TCAV, and where and for whom a concept acts."""

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from torch import nn

from radarxai.concepts import BCGDEC, Experiment, tcav


class Corner(nn.Module):
    """Its logit is the square of channel 0 in one corner, less channel 1 there."""

    def __init__(self, tokens=False):
        super().__init__()
        self.layer = nn.Identity()
        self.tokens = tokens

    def forward(self, x):
        a = self.layer(x.flatten(2).transpose(1, 2) if self.tokens else x)
        corner = a[:, 0] if self.tokens else a[:, :, 0, 0]
        return corner[:, 0] ** 2 - corner[:, 1]


def pictures(count, channel=None):
    x = 0.1 * torch.randn(count, 3, 4, 5, generator=torch.Generator().manual_seed(count))
    return x + (torch.arange(3) == channel)[:, None, None] if channel is not None else x


@pytest.mark.parametrize("grouped", [False, True])
def test_relative_tcav_is_each_concept_against_the_others(grouped):
    concepts = {"a": pictures(30, 0), "b": pictures(31, 1), "c": pictures(32, 2)}
    groups = {name: [f"{name}{i // 2}" for i in range(len(x))] for name, x in concepts.items()}
    inputs = {1: pictures(9, 0)}
    table = tcav(Corner(), "layer", concepts, "others", inputs, groups=groups if grouped else None)
    assert table["score"].tolist()[:2] == [1, 0] and table["significant"][:2].all()
    others = torch.cat([concepts["b"], concepts["c"]])
    by_hand = {"a": groups["a"], "random": groups["b"] + groups["c"]} if grouped else None
    alone = tcav(Corner(), "layer", {"a": concepts["a"]}, others, inputs, groups=by_hand)
    columns = ["score", "sensitivity", "shift", "shift_error", "cav_accuracy"]
    pd.testing.assert_frame_equal(table[columns][:1], alone[columns], atol=1e-4)


@pytest.mark.parametrize(("random", "cause"), [("others", "two concepts"), ("pool", "or .others")])
def test_relative_tcav_says_what_it_needs(random, cause):
    with pytest.raises(ValueError, match=cause):
        tcav(Corner(), "layer", {"a": pictures(30)}, random, {1: pictures(9)})


@pytest.mark.parametrize("tokens", [False, True])
@pytest.mark.parametrize("pooling", [None, "mean"])
def test_a_concept_acts_where_and_on_whom_the_formula_says(pooling, tokens):
    inputs = pictures(5) * 0
    inputs[:, 0, 0, 0] = torch.arange(-2, 3)
    options = {"pooling": pooling, "feature_axis": -1 if tokens else 1, "batch_size": 2}
    concepts = {"a": pictures(200, 0)}
    experiment = Experiment(
        Corner(tokens), "layer", concepts, pictures(400), {1: inputs}, **options
    )
    [result] = experiment
    table = result.by_input()
    slope = 2 * np.arange(-2, 3) / (1 if pooling else 20**0.5)  # along the unit CAV
    np.testing.assert_allclose(table["sensitivity"], slope, atol=0.06)

    maps = experiment.where(result, "a", 1)
    assert maps.shape == ((5, 20) if tokens else (5, 4, 5))
    np.testing.assert_allclose(maps.reshape(5, 20)[:, 0], table["sensitivity"], atol=1e-5)
    assert not maps.reshape(5, 20)[:, 1:].any()

    amounts = torch.tensor([0.0, 3, -1, 1, 2])
    examples = amounts[:, None, None, None] * pictures(5, 0)
    assert experiment.furthest(result, "a", examples).tolist() == [1, 4, 3, 0, 2]


def test_feature_vectors_cluster_as_well_as_under_k_means():
    x, y = make_blobs(300, 256, centers=6, cluster_std=14, random_state=0)
    assert adjusted_rand_score(y, KMeans(6, n_init=20, random_state=0).fit_predict(x)) > 0.97
    assert adjusted_rand_score(y, BCGDEC(6, epochs=10).fit_predict(x)) > 0.97


def test_an_encoder_decides_what_is_alike_and_is_left_alone():
    x = torch.cat([pictures(20, 0), pictures(21, 1)])
    x[::2, 2] += 5  # the largest difference, which this encoder cannot see
    encoder = nn.Sequential(nn.Conv2d(3, 2, 1, bias=False), nn.Dropout(1.0))
    encoder[0].weight.data = torch.eye(2, 3)[..., None, None]
    found = BCGDEC(2, encoder=encoder, epochs=3).fit(x, concepts={"first": x[:5]})
    assert adjusted_rand_score(np.arange(41) < 20, found.labels_) == 1
    assert found.predict(x).tolist() == found.labels_.tolist()
    assert encoder.training and encoder[0].weight.flatten().tolist() == [1, 0, 0, 0, 1, 0]
