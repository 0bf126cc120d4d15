from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from benchmarks.calibration import hum_levels, like_the_archive, signal_statistics
from radarxai.doppler import (
    ACTIVITIES,
    Transform,
    doppler_time,
    load_recordings,
    simulate,
    simulate_scene,
)
from radarxai.doppler.radar import slow_time, sum_all_bins
from radarxai.doppler.simulation.activities import Person
from radarxai.doppler.simulation.dataset import plan, record, write_simulated
from radarxai.doppler.transform import doppler_axis, remove_clutter, stft


def mean_doppler(signal):
    """Power-weighted Doppler of each frame, and the frame's power."""
    rows = doppler_axis(200, 128)
    moving = remove_clutter(signal, sample_rate_hz=1000)
    power = np.abs(stft(moving, sample_rate_hz=1000, doppler_hz=rows, window=200, hop=10)) ** 2
    return rows @ power / power.sum(0), power.sum(0)


def test_the_plan_has_the_size_and_proportions_of_the_download():
    takes = plan()
    assert len({take.name for take in takes}) == len(takes) == 1752
    counts = Counter(take.activity for take in takes)
    assert counts.pop("falling") == 197
    assert all(309 <= count <= 312 for count in counts.values())


def test_one_seed_gives_one_data_set():
    first, again, other = simulate(1), simulate(1), simulate(1, seed=1)
    assert all(np.array_equal(a, b) for a, b in zip(first.data, again.data, strict=True))
    assert not np.array_equal(first.data[-1], other.data[-1])


def test_only_walking_is_long(simulated):
    walking = simulated.label == "walking"
    assert set(simulated.duration_s[walking]) <= {10, 20}
    assert set(simulated.duration_s[~walking]) == {5}


@pytest.mark.parametrize("activity", ACTIVITIES)
def test_bones_keep_their_length_and_stay_above_the_floor(activity):
    at = simulate_scene(activity, seed=3).joints
    for first, last in [*pairwise(["left hip", "left knee", "left ankle"]), ("pelvis", "neck")]:
        assert np.ptp(np.linalg.norm(at[first] - at[last], axis=1)) < 1e-9
    assert min(at[joint][:, 2].min() for joint in ("left ankle", "pelvis", "crown")) > -0.01


def test_a_walker_s_doppler_follows_the_pelvis():
    scene = simulate_scene("walking", seed=1)
    doppler, _ = mean_doppler(scene.slow_time())
    expected = -2 / 0.0517 * np.gradient(scene.joints["pelvis"][:-1:2, 0], 0.01)
    assert np.corrcoef(doppler, expected)[0, 1] > 0.9
    assert 0.7 < np.polyfit(expected, doppler, 1)[0] < 1.2


@pytest.mark.parametrize(("aspect", "sign"), [(0, 1), (np.pi, -1)])
def test_a_fall_towards_the_radar_is_positive(aspect, sign):
    doppler, power = mean_doppler(simulate_scene("falling", Person(aspect=aspect)).slow_time())
    assert sign * np.average(doppler, weights=power) > 15


@pytest.mark.parametrize("bandwidth_hz", [100e6, 400e6])
def test_the_shortcut_equals_the_whole_chain(bandwidth_hz):
    scene = simulate_scene("falling", bandwidth_hz=bandwidth_hz)
    whole = slow_time(scene.samples(), radar=scene.radar)
    assert np.abs(whole - scene.slow_time()).max() < 2e-3 * np.abs(whole).max()
    every_bin = np.fft.fft(scene.samples()).mean(axis=1).conj()
    np.testing.assert_allclose(sum_all_bins(scene.samples()), every_bin, rtol=1e-6)
    np.testing.assert_allclose(scene.slow_time(all_bins=True), every_bin, atol=0.2)  # noise is 6


@pytest.mark.parametrize("all_bins", [False, True])
def test_without_hum_a_recording_lacks_three_tones_and_nothing_else(all_bins):
    [loud], [quiet] = (record(plan(1)[-1:], all_bins=all_bins, hum=h).data for h in (True, False))
    power = np.abs(np.fft.fft(loud - quiet)) ** 2
    strongest = np.argsort(power)[-3:]
    assert sorted(np.fft.fftfreq(5000, 1e-3)[strongest]) == pytest.approx([-158, -100, 100])
    assert power[strongest].sum() > 0.999 * power.sum()


@pytest.mark.parametrize("all_bins", [False, True])
def test_written_files_read_back_to_the_same_spectrograms(tmp_path, all_bins):
    chosen = [0, 10]  # a walk and a pick-up
    write_simulated(tmp_path / "set", [plan(1)[i] for i in chosen])
    read = load_recordings(tmp_path / "set", all_bins=all_bins)
    direct = simulate(1, all_bins=all_bins).take(chosen)
    assert read.simulated
    assert (list(read.label), list(read.group)) == (list(direct.label), list(direct.group))
    a, b = (doppler_time(r, Transform()).values for r in (read, direct))
    assert np.abs(a - b).max() < 3e-3 * np.abs(b).max()


def test_levels_speeds_and_durations_are_near_the_measured_ones(simulated, measured):
    glasgow = load_recordings(measured / "glasgow" / "magnitude.npz")
    theirs = signal_statistics(np.stack(glasgow.data), glasgow.label)
    ours = signal_statistics(like_the_archive(simulated), simulated.label)
    assert (ours - theirs)["peak (dB)"].abs().max() < 6
    for column in ("fastest (Hz)", "moving (s)"):
        assert (ours / theirs)[column].between(0.55, 1.5).all()
    louder = hum_levels(like_the_archive(simulated), simulated.label, sign=1) - hum_levels(
        np.stack(glasgow.data), glasgow.label, sign=-1
    )
    assert louder.abs().max() < 7
