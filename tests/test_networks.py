from collections import Counter
from functools import partial

import numpy as np
import pytest
import torch
from torch import nn

from radarxai.doppler.networks import MultiDomain, SingleDomain, meta_classifier
from radarxai.doppler.saliency import class_average, outer_share, saliency
from radarxai.training import Recipe, fit, predict

SMALL = {"size": 32, "widths": (2, 2, 4, 4, 4)}


def test_the_sizes_of_figure_2():
    network, x = SingleDomain(4, 6), torch.zeros(2, 4, 128, 128)
    assert network.encoder[:-1](x).shape == (2, 8192)
    assert (network.encoder(x).shape, network(x).shape) == ((2, 128), (2, 6))


def test_each_step_trains_two_encoders_drawn_evenly():
    torch.manual_seed(0)
    network, x, pairs = MultiDomain(5, 3, **SMALL), torch.randn(4, 5, 32, 32), Counter()
    for _ in range(300):
        network.zero_grad()
        network(x).sum().backward()
        pairs[tuple(i for i, e in enumerate(network.encoders) if e[-1].bias.grad is not None)] += 1
    assert len(pairs) == 10
    assert all(len(pair) == 2 and 15 < count < 50 for pair, count in pairs.items())


def test_the_scores_of_a_sum_are_the_sum_of_the_scores():
    network = MultiDomain(5, 3, **SMALL).eval()
    embedded = network.embed(torch.randn(4, 5, 32, 32), [2, 4])
    torch.testing.assert_close(network.head(embedded.sum(1)), network.head(embedded).sum(1))


@pytest.mark.parametrize("leaky", [False, True])
def test_only_the_linear_meta_classifier_is_affine(leaky):
    meta, (a, b) = meta_classifier(30, 6, leaky=leaky), torch.randn(2, 8, 5, 6)
    assert torch.allclose(meta(a) + meta(b), 2 * meta((a + b) / 2), atol=1e-5) != leaky


def blobs(n, seed):
    y = np.arange(n) % 2
    return (np.random.default_rng(seed).normal(size=(n, 2)) + 4 * y[:, None]).astype("f4"), y


def test_fit_learns_and_one_seed_gives_one_model():
    state = torch.get_rng_state()
    run = partial(fit, partial(nn.Linear, 2, 2), blobs(97, 0), blobs(50, 1), Recipe(20, 0.1))
    (first, curves), (again, _), (other, _) = run(seed=1), run(seed=1), run(seed=2)
    assert curves["validation accuracy"][-1] > 0.95
    assert torch.equal(first.weight, again.weight) and not torch.equal(first.weight, other.weight)
    assert torch.equal(state, torch.get_rng_state())


def test_the_rate_halves_after_four_idle_epochs_more():
    x, y = blobs(64, 0)
    _, curves = fit(partial(nn.Linear, 2, 2), (x, y), (x, y), Recipe(12, 1e-7))
    np.testing.assert_allclose(curves["learning rate"][:11], [1e-7] * 6 + [5e-8] * 5)


def test_a_last_batch_of_one_does_not_break_batch_normalisation():
    data = np.random.default_rng(0).normal(size=(33, 1, 32, 32)).astype("f4"), np.arange(33) % 2
    model, _ = fit(partial(SingleDomain, 1, 2, **SMALL), data, data, Recipe(1))
    assert np.isfinite(predict(model, data[0])).all()


def test_saliency_equals_finite_differences():
    torch.manual_seed(0)
    network = SingleDomain(1, 3, **SMALL).double().eval()
    x, target = np.random.default_rng(0).normal(size=(2, 1, 32, 32)), np.array([2, 0])
    step = np.zeros_like(x)
    step[:, 0, 9, 20] = 1e-6
    slope = (predict(network, x + step) - predict(network, x - step))[[0, 1], target] / 2e-6
    np.testing.assert_allclose(saliency(network, x, target)[:, 0, 9, 20], np.abs(slope), rtol=1e-3)


def test_class_averages_are_cut_at_a_quarter_of_their_own_maximum():
    maps = np.array([[[8.0, 1, 0]], [[0, 1, 1]], [[1, 0.24, 0.5]]])
    assert class_average(maps, np.array([0, 0, 1])).tolist() == [[[1, 0.25, 0]], [[1, 0, 0.5]]]


def test_outer_share():
    middle = np.zeros((8, 3))
    middle[2:6] = 1
    assert outer_share(np.stack([np.ones((8, 3)), middle, 1 - middle])).tolist() == [0.5, 0, 1]


def test_steps_shrink_the_rate_and_an_early_stop_keeps_the_best_weights():
    x, y = blobs(97, 0)
    recipe = Recipe(30, 0.1, factor=0.9, patience=2, schedule="steps", stop_after=4)
    model, curves = fit(partial(nn.Linear, 2, 2), (x, y), (x, 1 - y), recipe)  # it only gets worse
    np.testing.assert_allclose(curves["learning rate"], [0.1, 0.1, 0.09, 0.09, 0.081])
    loss = nn.functional.cross_entropy(model(torch.tensor(x)), torch.tensor(1 - y))
    assert loss.item() == pytest.approx(curves["validation loss"][0])


def test_training_that_a_cached_step_starts_inside_no_grad_still_learns():
    x = np.linspace(-1, 1, 64, dtype=np.float32)[:, None]
    data = x, (x[:, 0] > 0).astype(np.int64)
    with torch.no_grad():
        _, curves = fit(lambda: torch.nn.Linear(1, 2), data, data, Recipe(20, 0.1))
    assert curves["validation accuracy"][-1] > 0.9
