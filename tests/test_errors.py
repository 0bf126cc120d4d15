"""The error analysis, with the paper's own tables as the oracle."""

from itertools import combinations

import numpy as np
import pytest
from scipy.stats import binomtest

from radarxai.doppler.errors import any_correct, only_correct, shared_errors
from radarxai.doppler.formats import REPRESENTATIONS
from radarxai.experiments.doppler_claims import TABLE_2
from radarxai.experiments.doppler_runs import Runs
from radarxai.experiments.doppler_tables import accuracies, repeated_errors, right_alone
from radarxai.results.statistics import proportion
from tests.chapter import take

paper = take("doppler/05_errors", "TABLE_3", "TABLE_3_ERRORS", np=np)
TEST_SIZE = 438
PAIRS = dict(zip(combinations(range(5), 2), [22, 15, 11, 15, 18, 9, 11, 5, 10, 6], strict=True))


def test_table_3_s_counts_give_table_2_s_accuracies():
    implied = np.round(1 - paper.TABLE_3_ERRORS / TEST_SIZE, 3)
    assert implied.tolist() == [TABLE_2[name][0] for name in REPRESENTATIONS]


def test_predictions_with_the_paper_s_overlaps_give_table_3():
    """Each group lists the representations that one recording fools."""
    groups = [(0, 1, 2)] * 12 + [(0, 2, 4)] * 3 + [(0, 1, 4)] * 5 + [(1, 2, 4)] * 4
    for pair, count in PAIRS.items():
        groups += [pair] * (count - sum(set(pair) <= set(group) for group in groups))
    for r, count in enumerate(paper.TABLE_3_ERRORS):
        groups += [(r,)] * (count - sum(r in group for group in groups))
    predicted = np.zeros((5, TEST_SIZE), int)
    for i, group in enumerate(groups):
        predicted[group, i] = 1
    counts = shared_errors(predicted, np.zeros(TEST_SIZE, int))
    np.testing.assert_allclose(counts / counts.diagonal(), paper.TABLE_3, atol=5e-4)

    cells = repeated_errors(np.stack([predicted] * 3), np.zeros(TEST_SIZE, int))
    shares = [[cells[row, column].value for column in REPRESENTATIONS] for row in REPRESENTATIONS]
    np.testing.assert_allclose(shares, paper.TABLE_3, atol=5e-4)
    peer = binomtest(22, 46).proportion_ci(method="wilson")  # of one network's errors, not three
    assert cells[REPRESENTATIONS[:2]][1:] == pytest.approx(peer, abs=1e-6)


def test_wrong_in_different_ways_is_not_shared():
    predicted, target = np.array([[1, 1, 0, 0], [2, 1, 1, 0]]), np.zeros(4, int)
    assert shared_errors(predicted, target).tolist() == [[2, 1], [1, 3]]
    assert any_correct(predicted, target).tolist() == [False, False, True, True]
    assert only_correct(predicted, target).tolist() == [[False, False, True, False], [False] * 4]


def test_repeated_errors_pool_the_seeds_and_give_no_interval_that_they_cannot():
    first, second, flawless = REPRESENTATIONS[:3]
    predicted, target = np.zeros((2, 5, 6), int), np.zeros(6, int)
    predicted[0, :2] = [[1, 1, 1, 0, 0, 0], [1, 2, 0, 0, 0, 0]]
    predicted[1, :2] = [[0, 0, 0, 0, 0, 1], [0, 0, 0, 1, 1, 1]]
    cells = repeated_errors(predicted, target)
    assert (cells[second, first].value, cells[first, second].value) == (2 / 4, 2 / 5)
    assert cells[flawless, first].value == 0 and cells[first, flawless] is None
    grouped = repeated_errors(predicted, target, groups=np.arange(6) // 2)
    np.testing.assert_equal(tuple(grouped[second, first]), (0.5, np.nan, np.nan))


def test_predictions_with_the_paper_s_lone_answers_give_table_4():
    published = take("doppler/05_errors", "TABLE_4", REPRESENTATIONS=REPRESENTATIONS).TABLE_4
    alone = np.repeat(np.arange(5), [published[name] for name in REPRESENTATIONS])
    predicted, target = np.zeros((2, 5, TEST_SIZE), int), np.zeros(TEST_SIZE, int)
    predicted[:, :, :18] = np.arange(5)[:, None] != alone
    predicted[:, 2:, 20:30] = 1  # two are right
    predicted[:, :, 30:40] = 1  # none is
    cells = right_alone(predicted, target)
    assert {row: cell.value * TEST_SIZE for (row, _), cell in cells.items()} == pytest.approx(
        published
    )
    total, groups = cells["Total", "share"], np.arange(TEST_SIZE) // 18  # all 18 in one group
    assert right_alone(predicted, target, groups)["Total", "share"].high > 2 * total.high


def test_accuracies_by_experiment_and_condition():
    target = np.arange(400) % 3

    def scores(right):
        return np.eye(3)[np.where(np.arange(400) < right, target, (target + 1) % 3)]

    runs = {
        "a": Runs([{"clean": scores(n), "0 dB": scores(100)} for n in (340, 380)], target),
        "b": Runs([{"clean": scores(400), "0 dB": scores(0)}], target),
    }
    cells = accuracies(runs)
    assert {at: cell.value for at, cell in cells.items()} == pytest.approx(
        {("a", "clean"): 0.9, ("a", "0 dB"): 0.25, ("b", "clean"): 1, ("b", "0 dB"): 0}
    )
    peer = binomtest(100, 400).proportion_ci(method="wilson")
    assert cells["a", "0 dB"][1:] == pytest.approx(peer, abs=1e-3)
    groups = np.arange(400) // 20
    grouped = accuracies(runs, ("0 dB",), groups)
    assert list(grouped) == [("a", "0 dB"), ("b", "0 dB")]
    assert grouped["a", "0 dB"] == proportion(runs["a"].correct("0 dB"), groups)
    assert grouped["a", "0 dB"].high > peer.high + 0.1
