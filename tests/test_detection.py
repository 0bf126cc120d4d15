"""Targets, peaks and scores."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from radarxai import InputError
from radarxai.rangeangle import CLASSES, random_scene, score_detections
from radarxai.rangeangle.baseline import baseline
from radarxai.rangeangle.detection import confidence_maps, detect, find_peaks, ols, suppress
from radarxai.rangeangle.detector import collect, truths
from radarxai.rangeangle.scoring import Matches, confusion
from radarxai.rangeangle.sensor import ANGLES_RAD, RANGES_M


def table(*rows):
    columns = ["frame", "range_m", "angle_rad", "label", "score"][: len(rows[0])]
    return pd.DataFrame(rows, columns=columns).assign(sequence="a")


def test_the_official_scorers_figures(measured):
    folder = measured / "rod2021"
    score = score_detections(folder / "scoring_example", folder / "TRAIN_RAD_H_ANNO")
    assert (round(100 * score.ap, 4), round(100 * score.ar, 4)) == (30.8231, 49.4498)


@pytest.mark.parametrize(
    ("label", "row", "sigma"),
    [("pedestrian", 100, 5), ("pedestrian", 0, 15), ("car", 20, 60 * np.arctan(1.5 / 4.900262))],
)
def test_a_blob_has_its_width(label, row, sigma):
    blob = confidence_maps(table((0, RANGES_M[row], ANGLES_RAD[60], label)))[CLASSES.index(label)]
    assert blob[row, 60] == 1
    assert blob[row, 64] == blob[row + 2, 60] == pytest.approx(np.exp(-8 / sigma**2), 1e-5)


def test_ols_uses_the_truths_range():
    assert ols((10, 0), (11, 0), "car") == pytest.approx(np.exp(-1 / (2 * 100 * 0.03)))
    assert ols((11, 0), (10, 0), "car") == pytest.approx(np.exp(-1 / (2 * 121 * 0.03)))


def test_a_peak_is_strict_in_three_by_five():
    plane = np.zeros((20, 20))
    plane[3, [3, 5]], plane[8, [3, 6]], plane[13, [3, 4]], plane[17, 9] = (0.9, 0.8), 0.7, 0.6, 0.3
    assert find_peaks(plane).tolist() == [[3, 3], [8, 3], [8, 6]]


def test_of_three_overlapping_peaks_one_is_left():
    positions = np.array([[10, 0], [10.1, 0], [10.2, 0], [20, 0]])
    assert suppress(positions, np.array([0.7, 0.9, 0.8, 0.5]), "pedestrian") == [1, 3]


def test_a_frame_has_at_most_twenty_detections():
    found = detect(np.random.default_rng(0).random((3, 128, 128)))
    assert len(found) == 20 and found["score"].is_monotonic_decreasing


@given(st.integers(0, 10**6), st.sampled_from(CLASSES))
def test_the_target_decodes_to_its_object(seed, label):
    objects = random_scene([label], seed=seed).sequence("a").objects(0)
    [found] = detect(confidence_maps(objects)).itertuples()
    assert found.label == label
    assert ols(objects[["range_m", "angle_rad"]], (found.range_m, found.angle_rad), label) > 0.7


def test_a_score_worked_by_hand():
    truth = table(
        *[(f, 10, 0, "car") for f in range(4)], (0, 10, 0.5, "cyclist"), (0, 26, 0, "car")
    )
    found = table(
        (0, 10, 0, "car", 0.9),
        (1, 10, 0, "car", 0.8),
        (1, 10, 0, "car", 0.7),  # its truth is taken
        (2, 10, 0, "car", 0.6),
        (3, 10, 1.1, "car", 0.95),  # out of view, so not counted
        (0, 10, 0.5, "pedestrian", 0.5),
    )
    score = Matches(found, truth).score()
    cars = (51 + 25 * 0.75) / 101
    np.testing.assert_allclose(score.class_ap, [np.nan, 0, cars])
    assert (score.ap, score.ar) == pytest.approx((0.8 * cars, 0.6))
    assert confusion(found, truth).to_numpy().tolist() == [
        [0] * 4,
        [1, 0, 0, 0],
        [0, 0, 3, 1],
        [0, 0, 1, 0],
    ]


def test_a_weight_of_two_is_the_sequence_twice():
    moments = [(random_scene(seed=seed).sequence(f"s{seed}"), 5) for seed in range(10)]
    found, truth = collect(baseline, moments), truths(moments)
    twice = [pd.concat([t, t[t["sequence"] == "s0"].assign(sequence="z")]) for t in (found, truth)]
    weighted = Matches(found, truth).score(np.array([2] + [1] * 9))
    assert 0.1 < weighted.ap == pytest.approx(Matches(*twice).score().ap)


def test_no_detections_score_zero_and_a_missing_file_is_an_error(tmp_path):
    for name, text in [("found/a.txt", ""), ("labels/A.txt", "0 5 0 car\n")]:
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    assert score_detections(tmp_path / "found", tmp_path / "labels").ap == 0
    (tmp_path / "labels/b.txt").write_text("0 5 0 car\n")
    with pytest.raises(InputError, match=r"found: b\.txt is missing"):
        score_detections(tmp_path / "found", tmp_path / "labels")
