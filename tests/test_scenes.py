"""The range-angle simulator."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from radarxai.rangeangle import CLASSES, Scene, random_scene, sensor
from radarxai.rangeangle.scoring import in_view
from radarxai.rangeangle.simulation.calibration import calibration_table, peaks
from radarxai.rangeangle.simulation.scenes import PROPERTIES, circling_scene


def placed(label, **changes):
    return Scene((replace(random_scene([label]).movers[0], x_m=0, y_m=10, **changes),), 36, 0)


def echo_of(scene, frame=0):
    return scene.maps(frame) - replace(scene, movers=()).maps(frame)


def test_levels_agree_with_the_measured_ones():
    table = calibration_table()
    off = np.maximum(table["ratio"], 1 / table["ratio"]).groupby(table["kind"]).max()
    assert off["floor"] < 1.5 and off["peak"] < 2
    assert peaks("cyclist", 13, 200).max() > 1.0 / 2  # one measured frame has such a flash


def test_the_texture_is_that_of_measured_maps(measured):
    def texture(magnitude):
        """How alike neighbours in the floor are, along range and along angle."""
        floor = np.log(np.clip(np.nan_to_num(magnitude, nan=0.025), 0.005, 0.08))[10:115]
        pairs = [(floor[1:], floor[:-1]), (floor[:, 8:], floor[:, :-8])]
        return [np.corrcoef(a.ravel(), b.ravel())[0, 1] for a, b in pairs]

    real = [texture(np.load(p)) for p in measured.glob("rod2021/magnitude_from_plots/*.npy")]
    ours = [texture(np.abs(random_scene(seed=seed).maps(0)[0])) for seed in range(12)]
    np.testing.assert_allclose(np.mean(ours, axis=0), np.mean(real, axis=0), atol=0.1)


def test_classes_overlap_in_range_and_brightness():
    for near, far in [("pedestrian", "car"), ("car", "pedestrian")]:
        assert 0.1 < np.mean(peaks(near, 10, 40)[:, None] > peaks(far, 10, 40)) < 0.9
    ranges = [
        [random_scene([c], seed=s).labels()["range_m"][0] for s in range(60)] for c in CLASSES
    ]
    assert max(map(min, ranges)) < 7 and min(map(max, ranges)) > 21


@given(st.integers(0, 10**6))
def test_a_scene_is_its_seed_and_stays_in_view(seed):
    scene, again = random_scene(seed=seed), random_scene(seed=seed)
    again.maps(3)  # the order of reading must not matter
    assert np.array_equal(scene.maps(7), again.maps(7))
    assert len(in_view(scene.labels())) == 36 * len(scene.movers) > 0


@pytest.mark.parametrize("label", CLASSES)
def test_the_echo_is_where_the_label_is(label):
    scene = circling_scene(label)
    labels = scene.labels()
    assert len(in_view(labels)) == 532
    for _, at in labels[::100].iterrows():
        power = (np.abs(echo_of(scene, at["frame"])) ** 2).mean(axis=0)
        row, column = np.unravel_index(power.argmax(), power.shape)
        here = sensor.RANGES_M[row] * np.exp(1j * sensor.ANGLES_RAD[column])
        miss = abs(here - at["range_m"] * np.exp(1j * at["angle_rad"]))
        assert miss < scene.movers[0].length_m / 2 + 0.15 * at["range_m"]


def test_doppler_shows_the_speed_and_the_limbs():
    scene = placed("pedestrian", heading_rad=0, turn_rad_s=0, speed_m_s=1.5)
    power = 0
    for frame in range(0, 24, 4):
        adc = scene.adc(frame, range(255)) - replace(scene, movers=()).adc(frame, range(255))
        power += (np.abs(np.fft.fft(adc * np.hanning(255)[:, None, None], axis=0)) ** 2).sum((1, 2))
    speeds = np.fft.fftfreq(255, sensor.CHIRP_S) * sensor.WAVELENGTH_M / 2
    assert speeds[power.argmax()] == pytest.approx(1.5, abs=0.07)
    assert 0.03 < power[abs(speeds - 1.5) > 0.3].sum() / power.sum() < 0.6


def test_four_times_the_cross_section_doubles_the_echo_and_nothing_else():
    scene = random_scene(seed=3)
    np.testing.assert_allclose(
        echo_of(scene.vary("cross_section", 4)), 2 * echo_of(scene), atol=1e-4
    )


@pytest.mark.parametrize("name", PROPERTIES)
def test_a_varied_scene_differs_only_near_its_mover(name):
    scene = placed("car")
    change = np.abs(scene.vary(name, 1.3).maps(1) - scene.maps(1)).max(axis=(0, 2))
    assert change.max() > 0.01 > 20 * change[abs(sensor.RANGES_M - 10) > 6].max()


def test_a_longer_car_is_deeper_and_a_car_depends_on_its_aspect():
    def depth(scene):
        _, y, _ = scene.movers[0].scatterers(0.0)
        return np.ptp(y)

    along, across = placed("car", heading_rad=0), placed("car", heading_rad=np.pi / 2)
    assert depth(along.vary("length_m", 1.5)) == pytest.approx(1.5 * along.movers[0].length_m, 0.02)
    assert depth(across) == pytest.approx(across.movers[0].width_m, 0.02)
    _, y, strength = along.movers[0].scatterers(0.0)
    assert strength[y < 10].mean() > 2 * strength[y > 10].mean()  # it hides its far end
