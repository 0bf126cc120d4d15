"""The permutation test: equal to refitting, calibrated, and able to find a true concept."""

import itertools

import numpy as np
import pytest
import torch
from scipy import stats
from sklearn.linear_model import RidgeClassifier
from torch.overrides import TorchFunctionMode

from benchmarks.tcav_calibration import toy_model, trial
from radarxai.concepts import tcav
from radarxai.concepts.cav import Contrast, Pool
from radarxai.concepts.significance import holm, permutation_test, shift


@pytest.mark.parametrize("width", [8, 40])  # fewer values than examples, and more
@pytest.mark.parametrize("kind", ["linear", "means"])
def test_it_equals_refitting_for_every_permutation_of_the_groups(kind, width):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(10), [2, 3] * 5)
    x = rng.normal(size=(25, width)) * np.linspace(1, 8, width)
    gradients = rng.normal(size=(4, width))
    statistics = []
    for chosen in itertools.combinations(range(10), 5):  # the first is the truth
        y = np.isin(groups, chosen)
        cav = x[y].mean(axis=0) - x[~y].mean(axis=0)
        if kind == "linear":
            cav = RidgeClassifier(x.var(axis=0).sum()).fit(x, y).coef_.ravel()
        statistics.append(np.abs(gradients @ cav) / np.linalg.norm(cav))
    exact = (np.array(statistics) >= statistics[0] - 1e-9).mean(axis=0)
    x = torch.tensor(x).float()
    gradients = torch.tensor(gradients).float()
    contrast = Contrast(x[:12], Pool(x[12:]), kind)
    ours = permutation_test(
        contrast,
        contrast.project(gradients),
        groups,
        permutations=40_000,
        smallest=0.05,
        rng=rng,
        statistic="direction",
    )
    np.testing.assert_allclose(ours, exact, atol=0.008)


def rate(trials, column="p_value", **options):
    return np.mean([trial(seed, **options)[column] <= 0.05 for seed in range(trials)])


def test_a_random_set_passes_at_most_75_times_in_1000():
    tables = [trial(seed, statistic="shift") for seed in range(1000)]
    assert 0.025 < np.mean([row["p_value"] <= 0.05 for row in tables]) <= 0.075


def test_correlated_groups_fool_the_ungrouped_test_only():
    assert rate(1000, correlated=True, grouped=True, statistic="shift") <= 0.075
    assert rate(100, correlated=True, statistic="shift") > 0.2


def test_a_true_concept_is_found():
    assert rate(100, effect=1.5) >= 0.9


def test_the_default_passes_over_a_shift_within_its_margin():
    assert rate(200, effect=0.5) <= 0.06 and rate(100, effect=0.5, statistic="shift") > 0.6


def test_the_margin_is_a_test_of_the_means_half_a_deviation_apart():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 1)) + 0.75 * (np.arange(300) < 100)[:, None]
    peer = stats.ttest_ind(x[:100] - 0.5 * x[100:].std(ddof=1), x[100:], equal_var=False).pvalue
    for sign in (1, -1):
        values = torch.tensor(sign * x).float()
        contrast = Contrast(values[:100], Pool(values[100:]), "linear")
        options = {"permutations": 20_000, "smallest": 0.05, "rng": rng}
        ours = permutation_test(
            contrast, contrast.project(torch.ones(1, 1)), np.arange(300), **options
        )
        assert 0.001 < peer < 0.5 and ours == pytest.approx(peer, abs=0.01)


@pytest.mark.parametrize("statistic", ["margin", "direction", "strength"])
def test_no_tensor_grows_with_the_square_of_the_examples(statistic):
    class Largest(TorchFunctionMode):
        values = 0

        def __torch_function__(self, function, types, args=(), kwargs=None):
            result = function(*args, **kwargs or {})
            self.values = max(self.values, result.numel() if torch.is_tensor(result) else 0)
            return result

    x = torch.randn(4000, 20)
    with Largest() as largest:
        options = {"statistic": statistic, "runs": 2, "batch_size": 1000}
        tcav(toy_model(), "0", {"a": x[:3000]}, x[3000:], {1: x[:9]}, **options)
    assert 3000 * 20 <= largest.values <= 2**20


def test_the_papers_t_test_passes_random_sets():
    assert rate(100, "p_ttest", runs=30) > 0.25


@pytest.mark.parametrize("pool_groups", [np.arange(80) // 20 + 50, np.arange(80) % 10])
def test_too_few_or_shared_groups_give_no_test(pool_groups):
    x = torch.randn(140, 20)
    groups = {"a": np.arange(40) % 10, "random": pool_groups}
    with pytest.warns(UserWarning, match="no test for 'a'"):
        table = tcav(toy_model(), ["0"], {"a": x[:40] + 5}, x[40:120], {0: x[120:]}, groups=groups)
    assert table[["p_value", "p_adjusted"]].isna().all(axis=None) and not table["significant"].any()


def test_held_out_accuracy_is_not_fooled_by_groups():
    rng = np.random.default_rng(0)
    x = (rng.normal(size=(60, 1, 200)) + 0.1 * rng.normal(size=(60, 8, 200))).reshape(480, 200)
    x = torch.tensor(x).float()
    contrast = Contrast(x[:240], Pool(x[240:]), "linear")
    assert (
        contrast.accuracy(np.arange(480) // 8, rng)
        < 0.7
        < 0.95
        < contrast.accuracy(np.arange(480), rng)
    )


def test_holm_worked_by_hand():
    adjusted = holm(np.array([0.01, np.nan, 0.04, 0.03, 0.005]))
    np.testing.assert_allclose(adjusted, [0.03, np.nan, 0.06, 0.06, 0.02])


@pytest.mark.parametrize(("kind", "statistic"), [("means", "strength"), ("linear", "shift")])
def test_strength_is_a_permuted_welch_test_of_the_groups_means(kind, statistic):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(12), [2, 3] * 6)
    x = torch.tensor(rng.normal(size=(30, 8))).float()
    gradient = torch.ones(1, 8)
    means = np.bincount(groups, x.sum(dim=1)) / np.bincount(groups)
    sides = [np.isin(range(12), chosen) for chosen in itertools.combinations(range(12), 5)]
    t = np.abs([stats.ttest_ind(means[y], means[~y], equal_var=False).statistic for y in sides])
    contrast = Contrast(x[:12], Pool(x[12:]), kind)
    options = {"smallest": 0.05, "statistic": statistic}
    ours = permutation_test(
        contrast, contrast.project(gradient), groups, permutations=40_000, rng=rng, **options
    )
    assert ours == pytest.approx(np.mean(t >= t[0]), abs=0.008)


@pytest.mark.parametrize("statistic", ["margin", "direction", "strength"])
@pytest.mark.parametrize("shared", [0, 2])
@pytest.mark.parametrize("sizes", [[6] * 8 + [1] * 100, [1] * 48 + [5] * 20])
def test_groups_may_differ_in_size_between_the_sides(statistic, shared, sizes):
    rng = np.random.default_rng(0)
    groups = np.repeat(range(len(sizes)), sizes)
    p = []
    for _ in range(300):
        x = rng.normal(size=(148, 20)) + shared * rng.normal(size=(len(sizes), 20))[groups]
        x = torch.tensor(x).float()
        options = {"permutations": 99, "smallest": 0.05, "statistic": statistic}
        contrast = Contrast(x[:48], Pool(x[48:]), "means")
        p += [
            *permutation_test(
                contrast, contrast.project(torch.eye(4, 20)), groups, rng=rng, **options
            )
        ]
    assert np.mean(np.array(p) <= 0.05) < 0.09


def test_a_group_is_the_same_whatever_its_number_type():
    x = torch.randn(140, 20)
    groups = {"a": np.arange(40) % 10, "random": np.arange(80.0) % 10}
    with pytest.warns(UserWarning, match="no test"):
        tcav(toy_model(), ["0"], {"a": x[:40]}, x[40:120], {0: x[120:]}, groups=groups)


def test_the_shift_over_its_error_is_welch_s_t_of_the_groups_means():
    rng = np.random.default_rng(0)
    groups = np.append(np.repeat(np.arange(12), [2, 3] * 6), 0)  # the last is the concept's too
    along = rng.normal(size=(2, 31)) + 3 * (np.arange(31) < 12)
    means = np.array([np.bincount(groups[:30], row[:30]) for row in along]) / ([2, 3] * 6)
    value, error = shift(along, groups, n=12)
    peer = stats.ttest_ind(means[:, :5], means[:, 5:], axis=1, equal_var=False)
    np.testing.assert_allclose(value / error, peer.statistic)
    gap = means[:, :5].mean(axis=1) - means[:, 5:].mean(axis=1)
    np.testing.assert_allclose(value, gap / along[:, 12:30].std(axis=1, ddof=1))


@pytest.mark.parametrize("cav", ["linear", "means"])
def test_lacks_is_the_same_as_a_pool_of_those_examples(cav):
    torch.manual_seed(0)
    model = toy_model()
    x = torch.randn(160, 20)
    lacking = np.arange(100) % 3 > 0
    groups = np.arange(100) // 2 + 100

    def run(pool, groups, **options):
        groups = {"a": np.arange(40), "random": groups}
        return tcav(
            model, ["0"], {"a": x[:40] + 1}, pool, {0: x[140:]}, groups=groups, cav=cav, **options
        )

    columns = ["score", "sensitivity", "cav_accuracy", "p_value", "shift", "shift_error"]
    marked = run(x[40:140], groups, lacks={"a": lacking})[columns]
    np.testing.assert_allclose(marked, run(x[40:140][lacking], groups[lacking])[columns], atol=2e-3)
    assert not np.allclose(marked, run(x[40:140], groups)[columns], atol=2e-3)
    for lacks, cause in [
        ({"b": lacking}, "not among the concepts"),
        ({"a": lacking.astype(int)}, "100 bools"),
        ({"a": np.arange(100) < 9}, "without 'a' has 9 examples"),
    ]:
        with pytest.raises(ValueError, match=cause):
            run(x[40:140], groups, lacks=lacks)
