"""The readings of the Doppler paper, and the rules for its claims."""

import numpy as np
import pytest
import torch
from scipy.stats import spearmanr

from radarxai.doppler import Recordings
from radarxai.doppler.formats import REPRESENTATIONS, representations, stack
from radarxai.doppler.reading import Reading
from radarxai.doppler.training import shift_and_turn
from radarxai.experiments.doppler_claims import (
    SAME_PATTERN,
    TABLE_1,
    TABLE_2,
    beside,
    ordering,
    pattern_claims,
)
from radarxai.experiments.doppler_runs import Runs
from radarxai.results.statistics import gain, rank_agreement

TARGET = np.arange(438) % 6


def scoring(clean, noisy=None):
    """Three seeds, each right on these shares of the recordings."""

    def scores(share):
        return np.eye(6)[np.where(np.arange(438) < round(438 * share), TARGET, TARGET - 1)]

    return Runs([{"clean": scores(clean), "0 dB": scores(noisy or clean)}] * 3, TARGET)


def test_peak_scaling_ignores_a_recording_s_gain_and_every_other_recording(simulated):
    some = simulated.take([0, 50, -1])
    louder = Recordings(**vars(some) | {"data": [1024 * some.data[0], *some.data[1:]]})
    a, b = (Reading().maps(r, 32) for r in (some, louder))
    np.testing.assert_allclose(a.values, b.values, atol=1e-6)
    np.testing.assert_allclose(np.abs(a.values).max(axis=(1, 2)), 1, rtol=1e-6)


def test_clutter_sets_neither_the_scale_nor_the_noise_of_a_finished_map():
    person = np.zeros((64, 64), np.float32)
    person[40:44] = 1
    cluttered = person.copy()
    cluttered[31:34] = 100
    label = np.array(["a"])
    for snr_db in (None, 0):
        a, b = (
            Reading().maps(Recordings([m], "magnitude", label, None, label), 64, snr_db=snr_db)
            for m in (person, cluttered)
        )
        assert np.array_equal(a.values, b.values)


def test_noise_on_the_map_has_the_map_s_power_and_keeps_the_two_phases_in_step(simulated):
    reading = Reading(noise="map", scale="rms")
    clean, noisy = (reading.maps(simulated, 64, index=[0], snr_db=db) for db in (None, 0))
    added = np.mean(np.abs(noisy.values - clean.values) ** 2)
    assert added == pytest.approx(np.mean(np.abs(clean.values) ** 2), rel=0.05)
    np.testing.assert_allclose(np.angle(noisy.values / np.exp(1j * noisy.unwrapped)), 0, atol=1e-3)


def test_an_augmented_map_is_the_same_map_shifted_and_turned(simulated):
    maps = Reading().maps(simulated, 64, index=[-1] * 40)
    torch.manual_seed(0)
    x = torch.tensor(stack(representations(maps), REPRESENTATIONS))
    shifts, turns = [], []
    for real, imaginary, magnitude, wrapped, unwrapped in shift_and_turn(x).numpy():
        z = real + 1j * imaginary
        for phase in (wrapped, unwrapped):
            np.testing.assert_allclose(magnitude * np.exp(1j * phase), z, atol=1e-4)
        shifts.append(np.abs(z).max(axis=0).argmax() - np.abs(maps.values[0]).max(axis=0).argmax())
        ratio = z / np.roll(maps.values[0], shifts[-1], axis=1)
        np.testing.assert_allclose(ratio, ratio[0, 0], atol=1e-4)
        turns.append(ratio[0, 0])
    assert (min(shifts), max(shifts)) == (-6, 6) and abs(np.mean(turns)) < 0.3


def test_the_rank_agreement_is_scipy_s_and_its_interval_counts_the_seeds():
    rng = np.random.default_rng(0)
    published = [0.2, 0.4, 0.4, 0.7, 0.9]
    hits = rng.random((5, 3, 400)) < rng.random((5, 1, 1))
    expected = spearmanr(hits.mean(axis=(1, 2)), published).statistic
    assert rank_agreement(hits, published).value == pytest.approx(expected)
    steady = np.tile(np.arange(400) < 400 * np.array(published)[:, None, None], (1, 3, 1))
    fickle = np.concatenate([steady[:, :2], ~steady[:, :1]], axis=1)
    assert (
        rank_agreement(steady, published).low > 0.99 and rank_agreement(fickle, published).low < 0
    )


def test_a_random_order_seldom_passes_for_the_pattern():
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(10), (100_000, 1)), axis=1)
    rho = 1 - 6 * np.sum((orders - np.arange(10)) ** 2, axis=1) / (10 * 99)
    assert 0.02 < np.mean(rho > SAME_PATTERN) < 0.05


@pytest.mark.parametrize("published", [TABLE_1, TABLE_2])
def test_the_published_table_has_its_own_pattern_and_its_reverse_has_not(published):
    same = {name: scoring(*values) for name, values in published.items()}
    table = beside(same, published)
    np.testing.assert_allclose(table["ours"], table["published"], atol=0.0006)  # shares of 438
    reverse = {name: scoring(*(1 - np.array(values))) for name, values in published.items()}
    partial = {"Magnitude": same["Magnitude"]}
    for runs, verdict in [(same, "seen"), (reverse, "not seen"), (partial, "not testable")]:
        assert [c.verdict for c in pattern_claims(runs, published, "Table")] == [verdict] * 2


@pytest.mark.parametrize(
    ("better", "worse", "verdict"),
    [(0.199, 0.178, "not testable"), (0.3, 0.178, "seen"), (0.178, 0.3, "not seen")],
)
def test_an_ordering_of_two_guessers_is_not_testable(better, worse, verdict):
    claim = ordering("a", "A", scoring(better), scoring(worse), published=0.1, source="")
    assert claim.verdict == verdict and claim.ours.value == pytest.approx(better - worse, abs=0.003)


def test_an_accuracy_never_changes_by_more_than_one():
    right = np.arange(100) < np.array([[5], [99], [100]])
    assert gain(right, np.zeros_like(right)).high == 1 and gain(~right, right).low == -1
