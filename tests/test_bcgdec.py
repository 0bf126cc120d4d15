"""BCG-DEC: each equation against a worked case, and the estimator on known clusters."""

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import adjusted_rand_score, mutual_info_score

from radarxai.concepts import (
    BCGDEC,
    Autoencoder,
    category_association,
    clustering_entropy,
    concept_centroid,
    dec,
    train_autoencoder,
)
from radarxai.concepts.clusters import concept_samples, cut_off
from radarxai.rangeangle import CLASSES
from tests.chapter import take


def test_table_1_of_the_paper():
    paper = take("concepts/08_clustering", "TABLE_1", "CAI", pd=pd, CLASSES=CLASSES)
    counts = paper.TABLE_1.stack()
    clusters, classes = (counts.index.get_level_values(i).repeat(counts) for i in (0, 1))
    assert len(clusters) == 6384 and clustering_entropy(clusters, classes) == pytest.approx(
        0.122602, abs=1e-6
    )
    assert category_association(clusters, classes).tolist() == paper.CAI
    assert np.flatnonzero(paper.TABLE_1.sum(axis=1) < cut_off(6384)).tolist() == [11]  # the last
    assert (cut_off(638), cut_off(10), cut_off(10**6)) == (10, 1, 100)


@given(st.integers(0, 1000))
def test_entropy_is_what_mutual_information_leaves(seed):
    clusters, classes = np.random.default_rng(seed).integers(0, [[7], [3]], (2, 60))
    left = entropy(np.bincount(classes)) - mutual_info_score(clusters, classes)
    assert clustering_entropy(clusters, classes) == pytest.approx(left)


def test_equation_3_by_hand_and_far_apart():
    weights = np.exp(-(np.array([20.0, 15, 25]) ** 2) / 200)  # the mean distances of 0, 10 and 30
    assert concept_centroid([[0], [10], [30]]) == pytest.approx(
        weights @ [0, 10, 30] / weights.sum()
    )
    assert concept_centroid(np.float32([[0], [1e4], [3e4]])) == pytest.approx([1e4])
    assert concept_centroid([[3, 4]]).tolist() == [3, 4]


def test_equations_4_to_6_by_hand():
    guided = dec.guide(np.array([[0.0], [2], [9]]), np.array([[1.0], [11]]))
    assert guided.tolist() == [[0.5], [1.5], [10]]
    q = dec.soft_assignment(torch.tensor([[0.0], [1]]), torch.tensor([[0.0], [2]]))
    np.testing.assert_allclose(q, [[5 / 6, 1 / 6], [0.5, 0.5]], 1e-6)
    np.testing.assert_allclose(
        p := dec.target_distribution(q), [[25 / 27, 2 / 27], [1 / 3, 2 / 3]], 1e-6
    )
    assert dec.kl_loss(p, q) == pytest.approx(entropy(p, q, axis=1).mean(), 1e-5)


@given(st.lists(st.integers(0, 400), min_size=3, max_size=3).filter(sum))
def test_a_sample_keeps_its_clusters_mix(counts):
    classes = np.r_[np.repeat([0, 1, 2], counts), [0] * 9]
    clusters = np.r_[[4] * sum(counts), [1] * 9]
    [sample] = concept_samples(clusters, classes, np.array([4])).values()
    assert len(set(sample)) == len(sample) == min(100, sum(counts)) and set(clusters[sample]) == {4}
    share = np.array(counts) / sum(counts) * len(sample)
    assert np.abs(np.bincount(classes[sample], minlength=3) - share).max() <= 1


@given(st.integers(1, 3), st.integers(1, 40), st.integers(1, 40))
def test_the_autoencoder_takes_any_shape(c, h, w):
    assert Autoencoder((c, h, w))(torch.zeros(2, c, h, w)).shape == (2, c, h, w)


def bars(n, seed):
    classes, x = np.arange(n) % 3, np.random.default_rng(seed).normal(0, 0.2, (n, 12, 12))
    x[np.arange(n), 4 * classes + 1] += 1
    return x, classes


@pytest.fixture(scope="module")
def autoencoder():
    return train_autoencoder(bars(240, 0)[0], epochs=10)[0]


def test_it_finds_known_clusters_and_one_seed_gives_one_result():
    (x, y), (new, truth) = bars(240, 0), bars(60, 1)
    model = BCGDEC(3, epochs=5, pretrain_epochs=10)
    with pytest.raises(NotFittedError):
        model.predict(x)
    model.fit(x, concepts={str(k): x[y == k][:10] for k in range(3)}, classes=y)
    assert model.passed_ and model.entropies_ == [0] and sorted(model.cai_) == [0, 1, 2]
    assert np.array_equal(model.predict(x), model.labels_)
    assert np.array_equal(model.cai_[model.predict(new)], truth)
    assert model.history_.confidence[-1] > model.history_.confidence[0]
    assert [len(sample) for sample in model.concept_sets(50).values()] == [50] * 3
    again = clone(model).fit(x, y, concepts={str(k): x[y == k][:10] for k in range(3)})
    assert np.array_equal(again.cluster_centers_, model.cluster_centers_)


def test_without_training_it_is_k_means_and_guidance_moves_half_way(autoencoder):
    x, _ = bars(240, 0)
    plain = BCGDEC(3, epochs=0, autoencoder=autoencoder).fit(x)
    theirs = KMeans(3, n_init=5, random_state=0).fit_predict(plain.transform(x))
    assert adjusted_rand_score(theirs, plain.labels_) == 1 and plain.passed_ is None
    guided = clone(plain).fit(x, concepts={"one": x[:1]})
    half_way = (plain.cluster_centers_ + plain.transform(x[:1])) / 2
    np.testing.assert_allclose(guided.cluster_centers_, half_way, atol=1e-4)


def test_when_no_try_passes_it_says_so_and_keeps_the_best(autoencoder):
    x, classes = bars(240, 0)[0], np.random.default_rng(0).integers(3, size=240)
    before = [w.clone() for w in autoencoder.parameters()]
    with pytest.warns(ConvergenceWarning, match="none of 3 tries"):
        model = BCGDEC(9, epochs=1, tries=3, min_size=30, autoencoder=autoencoder).fit(x, classes)
    assert model.passed_ is False and len(set(model.entropies_)) > 1
    assert clustering_entropy(model.labels_, classes) == min(model.entropies_) == model.entropy_
    sizes = np.bincount(model.labels_)
    assert list(model.concept_sets()) == np.flatnonzero(sizes >= 30).tolist() != list(range(9))
    assert all(map(torch.equal, before, autoencoder.parameters()))


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"x": np.zeros((5, 4, 4))}, "n_clusters must be 2 to the 5"),
        ({"x": np.full((50, 4, 4), np.nan)}, "x has NaN"),
        ({"x": np.zeros((50, 4, 4), complex)}, "must be real"),
        ({"classes": [0, 1]}, "must both be"),
        ({"concepts": {"a": np.zeros((5, 3, 4))}}, "concept 'a' has pictures of"),
        ({"concepts": {"a": np.zeros((0, 4, 4))}}, "concept 'a' must be"),
    ],
)
def test_mistakes_get_a_clear_error(given, cause):
    with pytest.raises(ValueError, match=cause):
        BCGDEC().fit(**{"x": np.zeros((50, 4, 4))} | given)


def test_fit_predict_passes_its_arguments_on(autoencoder, tmp_path):
    x, y = bars(60, 0)
    model = BCGDEC(3, epochs=1, autoencoder=autoencoder)
    labels = model.fit_predict(x, concepts={"one": x[:1]}, classes=y, checkpoint=tmp_path)
    assert labels is model.labels_
    assert model.passed_ and list(model.concept_centroids_) == ["one"]
    assert list(tmp_path.rglob("1.epoch"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last], ids=str)
@pytest.mark.parametrize(("epochs", "labelled"), [(0, True), (2, True), (2, False)])
def test_a_fit_comes_back_from_plain_arrays(autoencoder, layout, epochs, labelled, tmp_path):
    x, _ = bars(90, 0)
    model = clone(BCGDEC(4, epochs=epochs, tries=2, min_size=20, autoencoder=autoencoder))
    model.autoencoder.to(memory_format=layout)
    fresh = clone(model)
    if labelled:
        classes = np.random.default_rng(0).choice(["car", "cyclist"], 90).astype(object)
        with pytest.warns(ConvergenceWarning):
            model.fit(x, classes, concepts={"top": x[::3], "middle": x[1::3]})
    else:
        model.fit(x)
    np.savez(tmp_path / "fit.npz", allow_pickle=False, **model.fitted_arrays())

    state = torch.get_rng_state()
    with np.load(tmp_path / "fit.npz") as arrays:
        assert fresh.restore(arrays) is fresh
    assert torch.equal(torch.get_rng_state(), state)
    assert all(map(torch.equal, fresh.autoencoder.parameters(), autoencoder.parameters()))

    for name in ("labels_", "history_", "kept_", "cluster_centers_", "concept_centroids_"):
        np.testing.assert_equal(getattr(fresh, name), getattr(model, name), err_msg=name)
    assert fresh.entropies_ == model.entropies_ and fresh.entropy_ == model.entropy_
    assert fresh.passed_ is model.passed_
    assert fresh.cai_.equals(model.cai_) if labelled else fresh.cai_ is None
    new, _ = bars(70, 1)
    np.testing.assert_array_equal(fresh.transform(new), model.transform(new), strict=True)
    np.testing.assert_array_equal(fresh.predict(new), model.predict(new), strict=True)
    np.testing.assert_equal(fresh.concept_sets(10), model.concept_sets(10))


def test_plain_arrays_need_a_fit_and_restoring_needs_an_autoencoder():
    with pytest.raises(NotFittedError):
        BCGDEC().fitted_arrays()
    with pytest.raises(ValueError, match="needs the `autoencoder`"):
        BCGDEC().restore({})
