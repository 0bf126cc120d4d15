import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from radarxai.doppler.simulation.dataset import plan
from radarxai.doppler.splits import group_split, random_split

LABEL = np.array([take.activity for take in plan()])
PERSON = np.array([take.number for take in plan()])


def test_the_paper_s_sizes():
    assert [len(part) for part in random_split(LABEL)] == [876, 438, 438]


@given(st.lists(st.integers(4, 30), min_size=2, max_size=6), st.integers(0, 99))
def test_every_class_is_in_every_part_and_no_recording_in_two(sizes, seed):
    label = np.repeat(np.arange(len(sizes)), sizes)
    split = random_split(label, seed=seed)
    assert sorted(np.concatenate(split)) == list(range(len(label)))
    assert all(set(label[part]) == set(label) for part in split)


@pytest.mark.parametrize("seed", range(3))
def test_nobody_is_in_two_parts(seed):
    split = group_split(LABEL, PERSON, seed=seed)
    assert sum(len(set(PERSON[part])) for part in split) == len(set(PERSON))
    np.testing.assert_allclose([len(part) for part in split], [876, 438, 438], atol=30)


@pytest.mark.parametrize(
    ("group", "cause"),
    [
        (None, "no groups"),
        (PERSON % 3, "takes 8 groups"),
        (np.where(LABEL == "falling", 0, PERSON), "'falling'"),
    ],
)
def test_groups_that_cannot_be_split(group, cause):
    with pytest.raises(ValueError, match=cause):
        group_split(LABEL, group)
