import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.metrics import balanced_accuracy_score

from radarxai.results.statistics import (
    Estimate,
    balanced,
    bootstrap,
    gain,
    mcnemar,
    mean,
    over_runs,
    proportion,
    wilson,
)


@pytest.mark.parametrize("right", [0, 403, 411, 415, 438])
def test_wilson_equals_scipy_s(right):
    peer = stats.binomtest(right, 438).proportion_ci(method="wilson")
    np.testing.assert_allclose(wilson(right / 438, 438)[1:], peer, atol=1e-6)


def test_a_net_gain_of_eight_needs_at_most_two_losses():
    assert mcnemar(8, 0) == pytest.approx(2 / 2**8)
    assert mcnemar(10, 2) < 0.05 < mcnemar(11, 3)
    assert mcnemar(0, 0) == 1


def test_balanced_accuracy_equals_scikit_learn_s():
    rng = np.random.default_rng(0)
    truth = rng.random(200) < 0.2
    said = truth ^ (rng.random((3, 200)) < 0.3)
    ours = balanced(said == truth, truth)
    assert ours.value == pytest.approx(np.mean([balanced_accuracy_score(truth, s) for s in said]))
    assert ours.low < 0.7 < ours.high < ours.low + 0.2


def test_identical_seeds_add_no_certainty():
    hits = np.tile(np.arange(438) < 403, (3, 1))
    np.testing.assert_allclose(proportion(hits), (0.920, 0.891, 0.942), atol=1e-3)
    values = np.random.default_rng(0).normal(size=30)
    peer = stats.ttest_1samp(values, 0).confidence_interval()
    np.testing.assert_allclose(mean(np.tile(values, (3, 1)))[1:], peer)


def test_with_identical_recordings_it_is_the_t_interval_over_seeds():
    seeds = np.array([0.2, 0.5, 0.4])
    peer = stats.ttest_1samp(seeds, 0).confidence_interval()
    np.testing.assert_allclose(mean(np.tile(seeds[:, None], 1000))[1:], peer, atol=1e-3)


def test_perfect_agreement_is_not_certainty():
    hits = np.ones((3, 100), bool)
    assert proportion(hits).low < 0.97
    assert gain(hits, hits).high > 0.01


@pytest.mark.parametrize(("seed_spread", "person_spread"), [(0, 0), (0.3, 0), (0.1, 1.0)])
def test_intervals_hold_the_truth_about_95_times_in_100(seed_spread, person_spread):
    rng, person = np.random.default_rng(0), np.arange(432) // 16
    groups = person if person_spread else None

    def experiment():
        ease = rng.normal(0, 1.5, 432) + rng.normal(0, person_spread, 27)[person]
        skill = rng.normal(2, seed_spread, (2, 3, 1))
        return rng.random((2, 3, 432)) < expit(skill + ease)

    runs = [experiment() for _ in range(1000)]
    truth = np.mean(runs)
    accuracy = np.mean([e.low <= truth <= e.high for e in (proportion(a, groups) for a, _ in runs)])
    no_gain = np.mean([e.low <= 0 <= e.high for e in (gain(a, b, groups) for a, b in runs)])
    assert 0.91 <= accuracy <= 0.99
    assert 0.90 <= no_gain <= 0.99


def test_the_bootstrap_holds_the_truth_when_groups_are_correlated():
    rng, groups, held = np.random.default_rng(0), np.arange(400) // 10, 0
    for _ in range(200):
        values = rng.normal(size=40)[groups] + 0.3 * rng.normal(size=400)
        _, low, high = bootstrap(lambda w, v=values: w @ v / w.sum(axis=1), groups, times=200)
        held += low < 0 < high
    assert 178 <= held < 200
    assert np.isnan(bootstrap(lambda w: w.sum(axis=1), groups[:40]).low)


def test_one_seed_gets_students_interval_over_the_recordings():
    values = np.random.default_rng(0).normal(size=(1, 40))
    np.testing.assert_allclose(
        mean(values)[1:], stats.ttest_1samp(values[0], 0).confidence_interval()
    )


def test_over_runs_is_students_interval_cut_to_what_is_possible():
    values = [0.9, 1.0, 0.7, 1.0]
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert over_runs(values) == pytest.approx((0.9, low, high)) and high > 1
    assert over_runs(values, 0.7, 1) == pytest.approx((0.9, 0.7, 1))
    assert np.isnan([over_runs([0.5]), over_runs([0.5, np.nan, 0.7])]).all()


def test_less_moves_the_whole_interval():
    shifted = Estimate(0.75, 0.25, 1.0).less(0.5)
    assert isinstance(shifted, Estimate) and shifted == (0.25, -0.25, 0.5)


def test_a_gain_is_the_paired_t_interval():
    better, worse = np.random.default_rng(0).random((2, 1, 60)) < [[[0.8]], [[0.5]]]
    peer = stats.ttest_rel(1.0 * better[0], 1.0 * worse[0]).confidence_interval()
    assert gain(better, worse) == pytest.approx((better.mean() - worse.mean(), *peer))
    by_group = (1.0 * hits.reshape(10, 6).mean(axis=1) for hits in (better, worse))
    peer = stats.ttest_rel(*by_group).confidence_interval()
    assert gain(better, worse, np.arange(60) // 6)[1:] == pytest.approx(peer)


def test_with_equal_groups_it_is_the_t_interval_of_their_means():
    values = np.random.default_rng(0).normal(size=(8, 5))
    peer = stats.ttest_1samp(values.mean(axis=0), 0).confidence_interval()
    groups = np.tile(list("edcba"), 8)
    assert mean(values.reshape(1, -1), groups) == pytest.approx((values.mean(), *peer))


def test_with_unequal_groups_it_is_the_cluster_robust_interval():
    values, groups = np.array([[1.0, 3, 2, 6, 0, 0]]), np.array([7, 7, 7, 8, 9, 9])
    sums = np.array([0, 4, -4])  # of each group's distances from the mean of 2
    margin = stats.t.ppf(0.975, 2) * np.sqrt(3 / 2 * (sums**2).sum()) / 6
    assert mean(values, groups) == pytest.approx((2, 2 - margin, 2 + margin))


def test_groups_that_agree_within_themselves_count_as_one_trial_each():
    groups = np.arange(200) // 10
    hits = np.tile(groups < 15, (3, 1))
    t, n = stats.t.ppf(0.975, 19), 19  # as a sample's variance divides by 20 - 1
    # Wilson's limits are the shares q for which (0.75 - q)² = t² q (1 - q) / n.
    limits = np.sort(np.roots([1 + t**2 / n, -1.5 - t**2 / n, 0.75**2]))
    assert proportion(hits, groups) == pytest.approx((0.75, *limits))
    assert proportion(hits | True, groups) == pytest.approx((1, 20 / (20 + t**2), 1))


def test_the_bootstrap_equals_scipy_s_over_the_groups():
    sums = np.random.default_rng(0).exponential(size=30)
    values, groups = np.tile(sums / 4, 4), np.tile(np.arange(30), 4)
    ours = bootstrap(lambda weights: weights @ values, groups, times=20_000)
    peer = stats.bootstrap([sums], np.sum, method="percentile", random_state=1)
    assert ours.value == pytest.approx(sums.sum())
    assert ours[1:] == pytest.approx(peer.confidence_interval, rel=0.02)


def test_the_bootstrap_passes_over_resamples_that_lack_a_class():
    first = np.arange(6) == 0
    assert bootstrap(lambda w: 3 * (w @ first) / (w @ first), np.arange(6)) == (3, 3, 3)
    assert np.isnan(bootstrap(lambda w: 0 * w[:, 0] / (0 * w[:, 0]), np.arange(6))).all()
