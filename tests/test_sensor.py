"""The range-angle signal chain, against closed forms and one measured frame."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import loadmat
from scipy.ndimage import maximum_filter

from radarxai.rangeangle import adc_to_map, open_rod2021, read_labels
from radarxai.rangeangle.sensor import ANGLES_RAD, CHIRPS, RANGES_M, echo, to_bin


@pytest.fixture(scope="module")
def raw_maps(measured):
    adc = loadmat(measured / "rod2021/raw/000012.mat")["adcData"]  # samples, chirps, RX, TX
    return adc_to_map(adc.transpose(1, 0, 3, 2).reshape(255, 128, 8))


def test_the_grid_is_the_data_sets():
    assert to_bin(5.0, np.radians(30)) == (20, 95)
    assert RANGES_M[20] == pytest.approx(4.900262, abs=1e-6)
    assert np.degrees(ANGLES_RAD[95]) == pytest.approx(29.739870, abs=1e-6)


@given(st.integers(2, 125), st.integers(5, 122), st.floats(0.01, 10))
def test_a_point_peaks_in_its_cell_at_its_amplitude(row, column, amplitude):
    magnitude = np.abs(adc_to_map(echo(RANGES_M[row], np.arcsin(column / 64 - 1), amplitude)))
    assert np.unravel_index(magnitude.argmax(), magnitude.shape) == (row, column)
    assert magnitude.max() == pytest.approx(amplitude, rel=1e-3)
    assert (magnitude[row] > amplitude / np.sqrt(2)).sum() == 19  # as measured


def test_speed_turns_the_second_transmitters_phase():
    adc = echo(10.0, 0.0, 1.0, speed_m_s=2.0)
    assert np.angle(adc[0, 4] / adc[0, 3]) == pytest.approx(4 * np.pi * 2 * 60e-6 / 3.8934e-3, 1e-3)


def test_a_transposed_input_is_refused():
    with pytest.raises(ValueError, match=r"\(8, 128\)"):
        adc_to_map(np.zeros((8, 128), complex))


def test_the_raw_frame_gives_the_converted_files(measured, raw_maps):
    [sequence] = open_rod2021(measured / "rod2021").sequences
    np.testing.assert_allclose(raw_maps[list(CHIRPS)], sequence.read(12), atol=1e-6)


def test_each_labelled_object_has_a_moving_peak_within_two_bins(measured, raw_maps):
    doppler = np.fft.fft((raw_maps - raw_maps.mean(0)) * np.hanning(255)[:, None, None], axis=0)
    moving = np.abs(doppler).max(axis=0)
    peaks = np.argwhere((moving == maximum_filter(moving, 3)) & (moving > 5 * np.median(moving)))
    labels = read_labels(measured / "rod2021/TRAIN_RAD_H_ANNO/2019_04_30_MLMS001.txt")
    objects = labels[labels["frame"] == 12]
    assert len(objects) == 3 and len(peaks) < 30
    for cell in np.transpose(to_bin(objects["range_m"], objects["angle_rad"])):
        assert np.abs(peaks - cell).max(axis=1).min() <= 2
