"""The error analysis, with the paper's own tables as the oracle."""

from itertools import combinations

import numpy as np

from radarxai.doppler.errors import any_correct, only_correct, shared_errors
from radarxai.doppler.formats import REPRESENTATIONS
from radarxai.study.doppler_claims import TABLE_2, TABLE_3, TABLE_3_ERRORS, TEST_SIZE

PAIRS = dict(zip(combinations(range(5), 2), [22, 15, 11, 15, 18, 9, 11, 5, 10, 6], strict=True))


def test_table_3_s_counts_give_table_2_s_accuracies():
    accuracies = np.round(1 - TABLE_3_ERRORS / TEST_SIZE, 3)
    assert accuracies.tolist() == [TABLE_2[name][0] for name in REPRESENTATIONS]


def test_predictions_with_the_paper_s_overlaps_give_table_3():
    """Each group lists the representations that one recording fools."""
    groups = [(0, 1, 2)] * 12 + [(0, 2, 4)] * 3 + [(0, 1, 4)] * 5 + [(1, 2, 4)] * 4
    for pair, count in PAIRS.items():
        groups += [pair] * (count - sum(set(pair) <= set(group) for group in groups))
    for r, count in enumerate(TABLE_3_ERRORS):
        groups += [(r,)] * (count - sum(r in group for group in groups))
    predicted = np.zeros((5, TEST_SIZE), int)
    for i, group in enumerate(groups):
        predicted[group, i] = 1
    counts = shared_errors(predicted, np.zeros(TEST_SIZE, int))
    np.testing.assert_allclose(counts / counts.diagonal(), TABLE_3, atol=5e-4)


def test_wrong_in_different_ways_is_not_shared():
    predicted, target = np.array([[1, 1, 0, 0], [2, 1, 1, 0]]), np.zeros(4, int)
    assert shared_errors(predicted, target).tolist() == [[2, 1], [1, 3]]
    assert any_correct(predicted, target).tolist() == [False, False, True, True]
    assert only_correct(predicted, target).tolist() == [[False, False, True, False], [False] * 4]
